"""The pages about one case: judging it, judging it again after advice, and learning its outcome."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from survey.domain.taking_part.page import History, Page
from survey.domain.taking_part.queries import read_answers, stored_case
from survey.models import Case, PageAnswer, Progress
from survey.rules import shown
from survey.rules.advice import Advice
from survey.rules.columns import CaseValues, Value
from survey.rules.display import cases_html, visible
from survey.rules.factorial import Levels, profile_key
from survey.rules.questions import Option, Question
from survey.rules.records import AdvisedAnswers, CaseAnswers, PageAnswers, Record
from survey.rules.slots import Slot
from survey.rules.stages import ANSWER, remark_html
from survey.rules.vignette import fill

if TYPE_CHECKING:
    from survey.rules.raters import Rater

CHECK_KEY = "check"


class ShowsCases(Page):
    """What pages of one case and of several share. The slot may order a table's `rows`."""

    template = "pages/case"

    @property
    def is_practice(self) -> bool:
        return self.slot.get("practice", False)

    @property
    def row_order(self) -> list[str]:
        if self.instrument.layout != "table":
            return []
        names = self.instrument.columns_shown(self.condition)
        return (
            [names[int(at)] for at in self.slot["rows"].split()] if "rows" in self.slot else names
        )

    def unpack(self, packed: str | None) -> Levels:
        factorial = self.instrument.factorial
        return factorial.unpack(packed) if factorial and packed else {}

    def html(self, cases: list[CaseValues], headings: tuple[str, ...] = ()) -> str:
        columns = self.protocol.case_set.columns
        return cases_html(self.instrument, self.condition, columns, cases, headings, self.row_order)

    def vignette(self) -> str:
        raise NotImplementedError

    def shown_html(self) -> str:
        return self.vignette()

    def filled(self, question: Question, values: CaseValues) -> Question:
        """With a case's values in its words."""
        instrument = self.instrument

        def reword(text: str) -> str:
            known = visible(instrument, self.protocol.case_set.columns, values)
            return fill(text, known, instrument.wording.language, instrument.phrasing)

        has_values = any("{" in one.text for one in (question, *question.parts))
        return question.reworded(reword) if has_values else question

    def shown_with(self, levels: Levels) -> dict[str, Value]:
        """What to store of how a case was shown."""
        record: dict[str, Value] = {shown.level_name(name): one for name, one in levels.items()}
        if rows := self.row_order:
            record[shown.ROW_ORDER] = shown.ROW_SEPARATOR.join(rows)
        return record


class CasePage(ShowsCases):
    """One case to judge. Its slot has the `case`, or drawn `levels`, or both, and the `showing`."""

    stage = 0
    record_type = CaseAnswers

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.stages_for(self.condition)[self.stage]

    @cached_property
    def levels(self) -> Levels:
        return self.unpack(self.slot.get("levels"))

    @property
    def key(self) -> str:
        return self.slot.get("case") or profile_key(self.levels)

    @property
    def case(self) -> Case:
        return stored_case(self.protocol.case_set, self.key)

    @cached_property
    def values(self) -> CaseValues:
        own = self.case.values if "case" in self.slot else {}
        return {**own, **self.levels, **self.slot.get("changed", {})}

    @property
    def advice(self) -> Advice | None:
        """None until its turn has come, so that it cannot reach the browser early."""
        advice = self.instrument.advice_for(self.condition)
        return advice if advice and (self.stage or advice.shown == "first") else None

    def worded(self, question: Question) -> Question:
        return self.filled(super().worded(question), self.values)

    def earlier_answers(self, history: History) -> Mapping[str, str]:
        return history.unsaved[-1].answers if self.stage else {}

    def settle(self, history: History) -> Slot:
        """It has a case to show, even with no question."""
        slot = super().settle(history) or self.slot
        if self.stage and history.participant is None:  # whose first answers are not stored yet
            return {**slot, "answers": dict(self.earlier_answers(history))}
        return slot

    def vignette(self) -> str:
        return self.html([self.values])

    def shown_html(self) -> str:
        """A later page repeats the case, which need not be read again."""
        return "" if self.stage else self.vignette()

    def foreseen_html(self) -> str:
        """With any advice that comes with the case, but none that follows an answer."""
        return "" if self.stage else self.whole_html()

    def remark(self) -> str:
        """What stands between the case and the questions, as HTML."""
        return self.word(self.advice.text) if self.advice else ""

    def word(self, text: str, *, tells_outcome: bool = False) -> str:
        return remark_html(
            text,
            self.instrument,
            self.protocol.case_set.columns,
            (self.key, self.values),
            advice=self.advice,
            answers=self._stored_answers() if ANSWER in text else {},
            tells_outcome=tells_outcome,
        )

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        seen = self.shown_with(self.levels)
        if (number := self._advised_number()) is not None:
            seen[shown.ADVICE] = number
        if self.is_practice:
            return [PageAnswers("practice", answers, shown={"case": self.key, **seen})]
        return [self.record_type(self.key, answers, self.slot["showing"], shown=seen)]

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        if self.stage or self.is_practice:
            return progress
        return progress._replace(cases_judged=progress.cases_judged + 1)

    def simulate(self, rater: "Rater") -> dict[str, str]:
        if not self.stage:
            rater.look_at(self.slot.get("case"), self.levels)
        return rater.judge(self.questions, self._advised_number())

    def whole_html(self) -> str:
        return self.vignette() + self.remark()

    def changeable(self) -> CaseValues:
        return self.values

    def _advised_number(self) -> float | None:
        if not (self.advice and self.advice.gives_score):
            return None
        columns = self.protocol.case_set.columns
        return self.advice.number(self.advice.score(self.key, self.values, columns))

    def _stored_answers(self) -> dict[str, str]:
        if self.participant is None or not self.stage:
            return self.slot.get("answers", {})
        if self.is_practice:
            first = self.position - min(self.stage, len(self.instrument.stages_for(self.condition)))
            places = {"participant": self.participant, "position__gte": first}
            pages = PageAnswer.objects.filter(**places).values_list("answers", flat=True)
            return {key: answer for answers in pages for key, answer in answers.items()}
        return read_answers(self.participant, self.case.pk, self.slot["showing"])


class AdvicePage(CasePage):
    """The same case again, with advice. Its answers join the judgment of the page before."""

    stage = 1
    record_type = AdvisedAnswers


class FeedbackPage(CasePage):
    """The same case again, with its outcome."""

    stage = 2

    @property
    def questions(self) -> tuple[Question, ...]:
        return ()

    def remark(self) -> str:
        text = self.instrument.feedback_for(self.condition, is_practice=self.is_practice)
        return self.word(text, tells_outcome=True)

    def records(self, answers: Mapping[str, str]) -> list[Record]:
        return [PageAnswers("feedback", {})]

    def simulate(self, rater: "Rater") -> dict[str, str]:
        """Simulated participants learn nothing."""
        return {}


class CheckPage(Page):
    """An attention check. Its slot's `check` is an index into the instrument's."""

    template = "pages/check"

    @property
    def wanted(self) -> Option:
        return self.instrument.attention_check(self.slot["check"])[1]

    @property
    def questions(self) -> tuple[Question, ...]:
        asked, wanted = self.instrument.attention_check(self.slot["check"])
        text = fill(self.instrument.wording.attention_check, {"answer": wanted.label})
        own = {"key": CHECK_KEY, "text": text, "required": True, "show_if": None}
        return (asked.model_copy(update=own),)

    def passes(self, answers: Mapping[str, str]) -> bool:
        return answers.get(CHECK_KEY) == self.wanted.key

    def advance(self, progress: Progress, answers: Mapping[str, str]) -> Progress:
        if self.passes(answers):
            return progress
        return progress._replace(checks_failed=progress.checks_failed + 1)

    def simulate(self, rater: "Rater") -> dict[str, str]:
        return {CHECK_KEY: self.wanted.key}
