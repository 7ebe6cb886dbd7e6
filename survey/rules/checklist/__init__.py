"""The checklist that a study must pass to open, and to be changed while it is open."""

from survey.rules.checklist import language, pay, plan, stages, texts, vignettes
from survey.rules.checklist.item import Design, Item

__all__ = ["Design", "Item", "run_checklist"]

_CHECKS = (
    texts.check_texts,
    texts.check_wording,
    language.check_language,
    vignettes.check_vignettes,
    plan.check_questions,
    plan.check_sample,
    plan.check_attributes,
    plan.check_size,
    plan.check_comparisons,
    stages.check_stages,
    stages.check_comprehension,
    plan.check_conditions,
    plan.check_screening,
    pay.check_codes,
    pay.check_screen_outs,
    pay.check_hourly_rate,
    pay.check_bonus,
    pay.check_brier_bonus,
    pay.check_cost,
)
_GRAVEST_FIRST = ("fault", "warning", "passed")


def run_checklist(design: Design) -> list[Item]:
    items = (item for check in _CHECKS for item in check(design))
    return sorted(items, key=lambda item: _GRAVEST_FIRST.index(item.level))
