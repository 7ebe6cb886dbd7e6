"""Cases as participants read them, for showing in a result."""

from collections.abc import Collection
from typing import Any

from django.utils.safestring import mark_safe

from analysis.models import Job
from survey.rules.columns import as_text
from survey.rules.vignette import listing_vignette, placeholders, render


def describe_cases(
    job: Job, keys: Collection[str], features: Collection[str]
) -> dict[str, dict[str, Any]]:
    """Each case's `vignette`, and as `extras` those of `features` that the vignette leaves out."""
    case_set, instrument = job.case_set, job.study.protocol.instrument
    vignette = instrument.vignette_for(job.parameters["condition"])
    vignette = vignette or listing_vignette(case_set.columns)
    unshown = set(features) - set(placeholders(vignette))
    return {
        key: {
            "vignette": mark_safe(render(vignette, values, instrument.phrasing)),
            "extras": [
                (column.title, as_text(values.get(column.name)) or "not known")
                for column in case_set.columns
                if column.name in unshown
            ],
        }
        for key, values in case_set.cases.filter(key__in=keys).values_list("key", "values")
    }
