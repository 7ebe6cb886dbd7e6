"""The checklist that a study must pass to open, and to be changed while it is open."""

from collections.abc import Callable, Iterable

from survey.rules.checklist import language, pay, pictures, plan, texts, vignettes
from survey.rules.checklist.item import Design, Item

__all__ = ["Design", "Item", "run_checklist"]

_CHECKS = (
    texts.check_texts,
    texts.check_wording,
    language.check_language,
    vignettes.check_vignettes,
    pictures.check_pictures,
    plan.check_questions,
    plan.check_conditions,
    plan.check_screening,
    pay.check_recruiter,
    pay.check_bonus,
    pay.check_brier_bonus,
    pay.check_cost,
)
_GRAVEST_FIRST = ("fault", "warning", "passed")


def run_checklist(design: Design, more: Iterable[Callable[[Design], Iterable[Item]]]) -> list[Item]:
    """What every study needs, and `more`: the checks of its blocks."""
    items = (item for check in (*_CHECKS, *more) for item in check(design))
    return sorted(items, key=lambda item: _GRAVEST_FIRST.index(item.level))
