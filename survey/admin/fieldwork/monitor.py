from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from survey.admin.access import study_view
from survey.domain.fieldwork.choosing_status import choosing_so_far
from survey.domain.fieldwork.counts import add_up, count_by_condition
from survey.domain.fieldwork.progress import Pace, dropout_places, median_pace
from survey.domain.pay.ledger import cost_so_far
from survey.domain.taking_part.allocation import places_taken
from survey.models import Role, Study
from survey.models.participant import STALE_AFTER
from survey.rules.recruiters import recruiter_of


@study_view(Role.VIEWER)
def monitor(request: HttpRequest, study: Study) -> HttpResponse:
    return TemplateResponse(request, "survey/fieldwork/monitor.html", _context(study))


@study_view(Role.VIEWER)
def figures(request: HttpRequest, study: Study) -> HttpResponse:
    """The part of the page that reloads itself."""
    return TemplateResponse(request, "survey/fieldwork/_figures.html", _context(study))


def _context(study: Study) -> dict[str, Any]:
    instrument, pace = study.protocol.instrument, median_pace(study)
    labels = {condition.key: condition.label for condition in instrument.conditions}
    arms = count_by_condition(study)
    counts = add_up(arms.values())
    # Those who were imported took another study, for other pay.
    is_ours = not counts.imported or counts.started > counts.imported + counts.simulated
    return {
        "title": "Monitor",
        "tab": "monitor",
        "now": timezone.now(),
        "counts": counts,
        "conditions": [(labels.get(key, key), arms[key]) for key in arms] if any(arms) else [],
        "choosing": choosing_so_far(study),
        "dropouts": dropout_places(study),
        "stale_minutes": STALE_AFTER.seconds // 60,
        "pace": pace,
        "places_taken": places_taken(study) if study.quota else None,
        "expected_minutes": instrument.expected_minutes if is_ours else None,
        # Templates call this, and only the owners' part of the page does.
        "pay": lambda: _pay(study, pace if is_ours else None),
    }


def _pay(study: Study, pace: Pace | None) -> dict[str, Any] | None:
    instrument, cost = study.protocol.instrument, cost_so_far(study)
    terms = instrument.pay
    if not (terms.is_paid or cost):
        return None
    rate = pace.hourly_rate(terms.base_minor) if pace else None
    floor = recruiter_of(instrument).hourly_floor.get(terms.currency, 0)
    is_low = rate is not None and rate < floor
    return {
        "currency": terms.currency,
        "cost": cost,
        "rate": rate,
        "missed_floor": floor if is_low else None,
    }
