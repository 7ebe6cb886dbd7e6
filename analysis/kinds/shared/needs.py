"""What an analysis may need of a study. Each says why it cannot run, or else returns ""."""

from analysis.kinds.shared.outcomes import has_binary_outcome
from survey.domain.fieldwork.screening import included_participants
from survey.models import Comparison, Judgment, Study


def participants(study: Study) -> str:
    if included_participants(study).exists():
        return ""
    return "It needs answers. Open the study, import some, or add simulated participants."


def judgments(study: Study) -> str:
    if Judgment.objects.filter(participant__in=study.participants.without_models()).exists():
        return ""
    return "It needs judgments of single cases, and this study has none."


def comparisons(study: Study) -> str:
    if Comparison.objects.filter(participant__in=study.participants.without_models()).exists():
        return ""
    return "It needs answers to pairs or triplets, and this study has none."


def ratings_or_decisions(study: Study) -> str:
    if study.protocol.instrument.measure:
        return judgments(study)
    return "It needs a question whose role is “rating” or “decision”, and this study has none."


def described_cases(study: Study) -> str:
    if any(not column.is_hidden for column in study.case_set.columns):
        return ""
    return "It needs columns that describe the cases, and these have none."


def tabular_cases(study: Study) -> str:
    if any(not column.is_hidden and column.is_tabular for column in study.case_set.columns):
        return ""
    return "It needs numbers or categories that describe the cases, and these have none."


def real_cases(study: Study) -> str:
    if study.case_set.is_drawn:
        return "It needs a fixed set of cases, and this study draws fresh profiles."
    return ""


def a_metric(study: Study) -> str:
    """Answers from which one can be learned."""
    has_comparisons = not comparisons(study)
    unrated = "" if has_comparisons else ratings_or_decisions(study)
    return described_cases(study) or participants(study) or unrated


def binary_outcome(study: Study) -> str:
    if has_binary_outcome(study.case_set):
        return ""
    return "It needs cases with an outcome that has two values, and these have none."
