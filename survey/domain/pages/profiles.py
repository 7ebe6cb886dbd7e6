"""Two drawn profiles to choose between, stored as two judgments of one task."""

from functools import cached_property, lru_cache

from survey.domain.pages.case import ShowsCases
from survey.domain.taking_part.queries import read_cases
from survey.domain.taking_part.respondents import Respondent
from survey.models import Answer, Judgment, PageAnswer, Progress
from survey.rules.case_answers import CaseAnswers
from survey.rules.factorial import Levels, profile_key
from survey.rules.questions import Option, Question
from survey.rules.raters import Rater

PLACES = ("1", "2")


class ProfilesPage(ShowsCases):
    """Its slot has `levels` and `other_levels`, a showing of each, and the number of the `task`.

    The decision is the choice: yes for the chosen profile, and no for the other. The confidence
    and any text are asked once and stored with both. Every other question is asked about each.
    """

    template = "pages/case"

    @cached_property
    def profiles(self) -> list[Levels]:
        return [self.unpack(self.slot["levels"]), self.unpack(self.slot["other_levels"])]

    @property
    def questions(self) -> tuple[Question, ...]:
        return _as_asked(self.instrument.questions, self.instrument.wording.profiles)

    def vignette(self) -> str:
        return self.html([*self.profiles], self.instrument.wording.profiles)

    def rows(self, answers: dict[str, str]) -> list[Answer]:
        if self.is_practice:
            return [PageAnswer(kind="practice", answers=answers)]
        both = self._judgments(answers)
        cases = read_cases(self.protocol.case_set.pk, [one.case for one in both])
        return [
            Judgment(
                case_id=cases[one.case].pk,
                showing=one.showing,
                answers=one.answers,
                task=one.task,
                profile=one.profile,
                shown=one.shown,
            )
            for one in both
        ]

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress._replace(cases_judged=progress.cases_judged + 2 * (not self.is_practice))

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        if self.is_practice:
            return
        questions, answers, felt = self.instrument.questions, dict[str, str](), {}
        for place, levels in zip(PLACES, self.profiles, strict=True):
            felt[place] = rater.look_at(None, levels)
            given = rater.judge(questions)
            answers |= {_field(one, place): given[one.key] for one in questions}
        if choice := self.instrument.with_role("decision"):
            answers[choice.key] = max(PLACES, key=felt.__getitem__)
        for one in self._judgments(answers):
            respondent.judgments.append(one._replace(position=self.position, seconds=seconds))

    def _judgments(self, answers: dict[str, str]) -> list[CaseAnswers]:
        showings = (self.slot["showing"], self.slot["other_showing"])
        return [
            CaseAnswers(
                profile_key(levels),
                _about(place, self.instrument.questions, answers),
                showing,
                task=self.slot["task"],
                profile=int(place),
                shown=self.record_of(levels),
            )
            for place, levels, showing in zip(PLACES, self.profiles, showings, strict=True)
        ]


def _field(question: Question, place: str) -> str:
    """The name in the form, which no question's key can be."""
    is_asked_once = question.role in ("decision", "confidence") or question.type == "text"
    return question.key if is_asked_once else f"{question.key}-{place}"


def _about(place: str, questions: tuple[Question, ...], answers: dict[str, str]) -> dict[str, str]:
    own = {}
    for question in questions:
        if (given := answers.get(_field(question, place))) is not None:
            is_choice = question.role == "decision"
            own[question.key] = ("yes" if given == place else "no") if is_choice else given
    return own


@lru_cache(maxsize=32)
def _as_asked(questions: tuple[Question, ...], headings: tuple[str, str]) -> tuple[Question, ...]:
    places = dict(zip(PLACES, headings, strict=True))
    asked = []
    for question in questions:
        if question.role == "decision":
            options = tuple(Option(key=place, label=name) for place, name in places.items())
            asked.append(question.model_copy(update={"options": options}))
        elif _field(question, PLACES[0]) == question.key:
            asked.append(question)
        else:
            asked += [
                question.model_copy(
                    update={"key": _field(question, place), "text": f"{name}: {question.text}"}
                )
                for place, name in places.items()
            ]
    return tuple(asked)
