"""Two drawn profiles to choose between, stored as two judgments of one task."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

from survey.blocks.cases.pages import ShowsCases
from survey.models import Progress
from survey.rules.case_answers import CaseAnswers, PageAnswers, Record
from survey.rules.factorial import Levels, profile_key
from survey.rules.questions import Option, Question
from survey.rules.raters import Rater

PLACES = ("1", "2")


class ProfilesPage(ShowsCases):
    """Its slot has `levels` and `other_levels`, a showing of each, and the number of the `task`.

    The decision is the choice: yes for the chosen profile, and no for the other. The confidence
    and any text are asked once and stored with both. Every other question is asked about each.
    """

    @cached_property
    def profiles(self) -> list[Levels]:
        return [self.unpack(self.slot["levels"]), self.unpack(self.slot["other_levels"])]

    @property
    def questions(self) -> tuple[Question, ...]:
        return _as_asked(self.instrument.questions, self.instrument.wording.profiles)

    def vignette(self) -> str:
        return self.html([*self.profiles], self.instrument.wording.profiles)

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        if self.is_practice:
            return [PageAnswers("practice", answers)]
        showings = (self.slot["showing"], self.slot["other_showing"])
        return [
            CaseAnswers(
                profile_key(levels),
                self._about(place, answers),
                showing,
                task=self.slot["task"],
                profile=int(place),
                shown=self.shown_with(levels),
            )
            for place, levels, showing in zip(PLACES, self.profiles, showings, strict=True)
        ]

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        if self.is_practice:
            return progress
        return progress._replace(cases_judged=progress.cases_judged + len(PLACES))

    def simulate(self, rater: Rater) -> dict[str, str]:
        questions, answers, felt = self.instrument.questions, dict[str, str](), {}
        for place, levels in zip(PLACES, self.profiles, strict=True):
            felt[place], fields = rater.look_at(None, levels), _fields(questions, place)
            answers |= {fields[key]: given for key, given in rater.judge(questions).items()}
        if choice := self.instrument.with_role("decision"):
            answers[choice.key] = max(PLACES, key=felt.__getitem__)
        return answers

    def _about(self, place: str, answers: Mapping[str, str]) -> dict[str, str]:
        fields = _fields(self.instrument.questions, place)
        own = {key: answers[field] for key, field in fields.items() if field in answers}
        if (choice := self.instrument.with_role("decision")) and choice.key in own:
            own[choice.key] = "yes" if own[choice.key] == place else "no"
        return own


def _at(question: Question, place: str) -> Question:
    """As it is asked of one profile. No question's own key can have a hyphen."""
    is_asked_once = question.role in ("decision", "confidence") or question.is_free_text
    return question if is_asked_once else question.with_suffix(f"-{place}")


@lru_cache(maxsize=64)
def _fields(questions: tuple[Question, ...], place: str) -> dict[str, str]:
    """Each stored answer's key, and its name in the form."""
    pairs = (zip(one.parts, _at(one, place).parts, strict=True) for one in questions)
    return {part.key: asked.key for own in pairs for part, asked in own}


@lru_cache(maxsize=32)
def _as_asked(questions: tuple[Question, ...], headings: tuple[str, str]) -> tuple[Question, ...]:
    places = dict(zip(PLACES, headings, strict=True))
    asked = []
    for question in questions:
        if question.role == "decision":
            options = tuple(Option(key=place, label=name) for place, name in places.items())
            asked.append(question.model_copy(update={"options": options}))
        elif _at(question, PLACES[0]) is question:
            asked.append(question)
        else:
            asked += [
                _at(question, place).model_copy(update={"text": f"{name}: {question.text}"})
                for place, name in places.items()
            ]
    return tuple(asked)
