from datetime import datetime
from functools import lru_cache

from survey.domain.pages.page import Page
from survey.domain.taking_part.respondents import Respondent
from survey.models import Case, Judgment, Progress
from survey.rules.case_answers import CaseAnswers
from survey.rules.questions import Question
from survey.rules.raters import Rater
from survey.rules.vignette import render


class CasePage(Page):
    """One case to judge. Its slot has the `case`, and which `showing` of it this is."""

    template = "pages/case"

    @property
    def questions(self) -> tuple[Question, ...]:
        return self.instrument.questions

    @property
    def case(self) -> Case:
        """It is shared between requests: do not change it."""
        case_set = self.protocol.case_set
        return _case(case_set.pk, case_set.created_at, self.slot["case"])

    def vignette(self) -> str:
        # Outcomes and scores are dropped here, whatever the vignette asks for.
        values, columns = self.case.values, self.protocol.case_set.columns
        shown = {column.name: values[column.name] for column in columns if not column.is_hidden}
        return render(self.instrument.vignette_for(self.condition), shown, self.instrument.phrasing)

    def row(self, answers: dict[str, str]) -> Judgment:
        return Judgment(case_id=self.case.pk, showing=self.slot["showing"], answers=answers)

    def advance(self, progress: Progress, answers: dict[str, str]) -> Progress:
        return progress._replace(cases_judged=progress.cases_judged + 1)

    def simulate(self, rater: Rater, respondent: Respondent, seconds: float) -> None:
        case, showing = self.slot["case"], self.slot["showing"]
        answers = rater.judge(case, self.instrument)
        respondent.judgments.append(CaseAnswers(case, answers, showing, self.position, seconds))


# A case never changes. Its set's time is part of the key in case a row's number is used again.
@lru_cache(maxsize=10_000)
def _case(case_set: int, made: datetime, key: str) -> Case:
    return Case.objects.get(case_set=case_set, key=key)
