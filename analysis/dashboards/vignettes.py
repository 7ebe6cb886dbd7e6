"""Cases as participants read them, for showing in a result."""

from collections.abc import Collection
from typing import Any

from analysis.models import Job
from survey.domain.design.pictures import with_pictures
from survey.rules.columns import CaseValues
from survey.rules.display import visible
from survey.rules.phrasing import first_formats
from survey.rules.vignette import listing_vignette, placeholders, render, show


def describe_cases(
    job: Job, keys: Collection[str], features: Collection[str]
) -> dict[str, dict[str, Any]]:
    """Each case's `vignette`, and as `extras` those of `features` that the vignette leaves out."""
    case_set, instrument = job.case_set, job.study.protocol.instrument
    is_listed = instrument.draws_profiles and instrument.layout == "table"
    vignette = "" if is_listed else instrument.vignette_for(job.parameters["condition"])
    # Each participant saw another level of these.
    overlaid = instrument.factorial if not instrument.draws_profiles else None
    drawn = {one.name: "(drawn at random)" for one in (overlaid.columns if overlaid else ())}
    # A column that the vignette shows may have its sign written beside it.
    others = [column for column in case_set.columns if column.name not in placeholders(vignette)]
    phrasing = {**first_formats(others), **instrument.phrasing}
    vignette = vignette or listing_vignette(case_set.columns, phrasing)
    vignette += "".join(  # a picture that the metric uses is shown, whoever saw it
        f"\n\n{{{column.name}}}"
        for column in others
        if column.type == "picture" and column.name in set(features) - set(placeholders(vignette))
    )
    unshown = set(features) - set(placeholders(vignette)).difference(drawn)
    language = instrument.wording.language

    def extra(name: str, values: CaseValues) -> str:
        return show(values.get(name), phrasing.get(name), language) or "not known"

    def html(values: CaseValues) -> str:
        shown = {**values, **visible(instrument, case_set.columns, values), **drawn}
        return with_pictures(render(vignette, shown, phrasing, language), case_set)

    return {
        key: {
            "vignette": html(values),
            "extras": [
                (column.title, extra(column.name, values))
                for column in case_set.columns
                if column.name in unshown
            ],
        }
        for key, values in case_set.cases.filter(key__in=keys).values_list("key", "values")
    }
