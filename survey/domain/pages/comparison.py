"""Pages that ask who is alike. Their slots have a `left` and a `right` case, and a `selection`."""

import json
from functools import cached_property, lru_cache
from random import sample

from survey.domain.pages.case import ShowsCases, stored_case
from survey.domain.taking_part.queries import take_triplet
from survey.domain.taking_part.respondents import Respondent
from survey.models import Answer, Case, Comparison, PageAnswer, Progress
from survey.rules.columns import Value
from survey.rules.comparisons import ALIKE, CHOSEN, SIDES, Compared, Comparisons, Selection
from survey.rules.questions import Option, Question
from survey.rules.raters import Rater
from survey.rules.shown import CHOICE_VERSION

IDENTICAL = "identical"  # the kind of an attention check's row


class ComparisonPage(ShowsCases):
    """Two of its cases are `identical` where it is an attention check."""

    template = "pages/case"

    @property
    def design(self) -> Comparisons:
        assert self.instrument.comparisons, "its slot was drawn from them"
        return self.instrument.comparisons

    @property
    def is_check(self) -> bool:
        return self.slot.get("identical", False)

    @property
    def asked(self) -> tuple[str | None, str, str]:
        """The ids of the anchor, and of the cases on the left and on the right."""
        return self.slot.get("anchor"), self.slot["left"], self.slot["right"]

    @property
    def selection(self) -> Selection:
        return "shared" if self.slot["selection"] == "shared" else "random"

    @cached_property
    def cases(self) -> list[Case]:
        return [stored_case(self.protocol.case_set, key) for key in self.asked if key is not None]

    def vignette(self) -> str:
        wording = self.instrument.wording
        headings = (wording.anchor, *wording.compared)[-len(self.cases) :]
        return self.html([case.values for case in self.cases], headings)

    def record(self) -> dict[str, Value]:
        return self.record_of({})

    def rows(self, answers: dict[str, str]) -> list[Answer]:
        if self.is_check or self.is_practice:
            kind = IDENTICAL if self.is_check else "practice"
            return [PageAnswer(kind=kind, answers=answers, passed=self.passes(answers))]
        *anchor, left, right = (case.pk for case in self.cases)
        row = Comparison(
            anchor_id=anchor[0] if anchor else None,
            left_id=left,
            right_id=right,
            answers=answers,
            selection=self.selection,
            showing=self.slot["showing"],
            shown=self.record() or None,
        )
        return [row]

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        if self.is_check:
            return progress._replace(
                checks_failed=progress.checks_failed + (not self.passes(answers))
            )
        return progress._replace(cases_judged=progress.cases_judged + (not self.is_practice))

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        if not (self.is_check or self.is_practice):
            anchor, left, right = self.asked
            if anchor is None:
                answer = rater.call_alike(left, right, list(self.design.likeness))
            else:
                answer = SIDES[not rater.finds_nearer(anchor, left, right)]
            place = (self.selection, self.slot["showing"], self.position, seconds)
            given = Compared(anchor, left, right, answer, *place, shown=self.record() or None)
            respondent.comparisons.append(given)


class TripletPage(ComparisonPage):
    """An adaptive slot's own cases are random ones, for when the workers have chosen none."""

    @property
    def questions(self) -> tuple[Question, ...]:
        options = tuple(zip(SIDES, self.instrument.wording.compared, strict=True))
        return _question(CHOSEN, self.design.triplet_question, "yes_no", options)

    @property
    def is_filled_late(self) -> bool:
        return self.slot["selection"] == "adaptive"

    def fill(self) -> str:
        if (taken := take_triplet(self.protocol.pk)) is None:
            return ""
        (anchor, *others), version = taken
        return json.dumps([[anchor, *sample(others, 2)], version])

    @property
    def asked(self) -> tuple[str | None, str, str]:
        return tuple(json.loads(self.filling)[0]) if self.selection == "adaptive" else super().asked

    @property
    def selection(self) -> Selection:
        return "adaptive" if self.is_filled_late and self.filling else super().selection

    def record(self) -> dict[str, Value]:
        version = (
            {CHOICE_VERSION: json.loads(self.filling)[1]} if self.selection == "adaptive" else {}
        )
        return super().record() | version

    def passes(self, answers: dict[str, str]) -> bool | None:
        if not self.is_check:
            return None
        # By what they read, since two cases can differ only in what is not shown.
        anchor, *sides = (self.html([case.values]) for case in self.cases)
        return dict(zip(SIDES, sides, strict=True)).get(answers.get(CHOSEN, "")) == anchor


class PairPage(ComparisonPage):
    @property
    def questions(self) -> tuple[Question, ...]:
        design, wording = self.design, self.instrument.wording
        if not design.pair_scale:
            options = (("yes", wording.alike), ("no", wording.not_alike))
            return _question(ALIKE, design.pair_question, "yes_no", options)
        points = tuple(zip(design.likeness, design.pair_scale, strict=True))
        return _question(ALIKE, design.pair_question, "scale", points)

    def passes(self, answers: dict[str, str]) -> bool | None:
        return self.design.likeness.get(answers.get(ALIKE, ""), 0) > 0.5 if self.is_check else None


@lru_cache(maxsize=64)
def _question(
    key: str, text: str, look: str, options: tuple[tuple[str, str], ...]
) -> tuple[Question]:
    chosen = tuple(Option(key=key, label=label) for key, label in options)
    return (Question.model_construct(key=key, text=text, type=look, options=chosen),)
