"""The pages about one case: judging it, judging it again after advice, and learning its outcome."""

from datetime import datetime
from functools import cached_property, lru_cache

from survey.domain.pages.page import Page
from survey.domain.taking_part.queries import read_answers, read_cases
from survey.domain.taking_part.respondents import Respondent
from survey.models import Answer, Case, CaseSet, Judgment, PageAnswer, Progress
from survey.rules import shown
from survey.rules.advice import Advice
from survey.rules.case_answers import CaseAnswers
from survey.rules.columns import CaseValues, Value
from survey.rules.display import cases_html
from survey.rules.factorial import Levels, profile_key
from survey.rules.questions import Question
from survey.rules.raters import Rater
from survey.rules.stages import ANSWER, remark_html


class ShowsCases(Page):
    """What pages of one case and of several share. The slot may order a table's `rows`."""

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

    def record_of(self, levels: Levels) -> dict[str, Value]:
        """What to store of how a case was shown."""
        record: dict[str, Value] = {shown.level_name(name): one for name, one in levels.items()}
        if rows := self.row_order:
            record[shown.ROW_ORDER] = shown.ROW_SEPARATOR.join(rows)
        return record


class CasePage(ShowsCases):
    """One case to judge. Its slot has the `case`, or drawn `levels`, or both, and the `showing`."""

    template = "pages/case"
    stage = 0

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
        return {**self.case.values, **self.levels} if "case" in self.slot else self.levels

    @property
    def advice(self) -> Advice | None:
        """None until its turn has come, so that it cannot reach the browser early."""
        advice = self.instrument.advice_for(self.condition)
        return advice if advice and (self.stage or advice.shown == "first") else None

    def vignette(self) -> str:
        return self.html([self.values])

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
            answers=self._earlier_answers() if ANSWER in text else {},
            tells_outcome=tells_outcome,
        )

    def record(self) -> dict[str, Value] | None:
        record = self.record_of(self.levels)
        if (number := self._advised_number()) is not None:
            record[shown.ADVICE] = number
        return record or None

    def rows(self, answers: dict[str, str]) -> list[Answer]:
        if self.is_practice:
            record = {"case": self.key, **(self.record() or {})}
            return [PageAnswer(kind="practice", answers=answers, shown=record)]
        case, showing = self.case.pk, self.slot["showing"]
        return [Judgment(case_id=case, showing=showing, answers=answers, shown=self.record())]

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress._replace(cases_judged=progress.cases_judged + (not self.is_practice))

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        if not self.is_practice:
            rater.look_at(self.slot.get("case"), self.levels)
            answers = rater.judge(self.questions, self._advised_number())
            place = (self.slot["showing"], self.position, seconds)
            respondent.judgments.append(CaseAnswers(self.key, answers, *place, shown=self.record()))

    def _advised_number(self) -> float | None:
        if not (self.advice and self.advice.gives_score):
            return None
        columns = self.protocol.case_set.columns
        return self.advice.number(self.advice.score(self.key, self.values, columns))

    def _earlier_answers(self) -> dict[str, str]:
        if self.participant is None or self.position == self.first_position:
            return {}
        if self.is_practice:
            places = {"participant": self.participant, "position__gte": self.first_position}
            pages = PageAnswer.objects.filter(**places).values_list("answers", flat=True)
            return {key: answer for answers in pages for key, answer in answers.items()}
        return read_answers(self.participant, self.case.pk, self.slot["showing"])


class AdvicePage(CasePage):
    """The same case again, with advice. Its answers join the judgment of the page before."""

    stage = 1

    @property
    def first_position(self) -> int:
        return self.position - 1

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        if not self.is_practice:
            first = respondent.judgments.pop()
            answers = {**first.answers, **rater.judge(self.questions, self._advised_number())}
            both = first._replace(answers=answers, shown=self.record(), advice_seconds=seconds)
            respondent.judgments.append(both)


class FeedbackPage(CasePage):
    """The same case again, with its outcome."""

    stage = 2

    @property
    def questions(self) -> tuple[Question, ...]:
        return ()

    @property
    def first_position(self) -> int:
        return self.position - len(self.instrument.stages_for(self.condition))

    def remark(self) -> str:
        text = self.instrument.feedback_for(self.condition, is_practice=self.is_practice)
        return self.word(text, tells_outcome=True)

    def rows(self, answers: dict[str, str]) -> list[Answer]:
        return [PageAnswer(kind="feedback", answers={})]

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        """Simulated participants learn nothing."""


def stored_case(case_set: CaseSet, key: str) -> Case:
    """It is shared between requests: do not change it."""
    return _case(case_set.pk, case_set.created_at, key)


# A case never changes. Its set's time is part of the key in case a row's number is used again.
@lru_cache(maxsize=10_000)
def _case(case_set: int, made: datetime, key: str) -> Case:
    return read_cases(case_set, [key])[key]
