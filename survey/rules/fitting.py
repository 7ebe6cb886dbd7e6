"""Making a borrowed design work on other cases than it was written for."""

from collections.abc import Collection, Sequence

from survey.rules.columns import Column
from survey.rules.display import columns_of
from survey.rules.instrument import Instrument, Sample
from survey.rules.phrasing import Phrasing, first_formats
from survey.rules.refusal import Refusal
from survey.rules.vignette import listing_vignette, placeholders


def fit_to_cases(
    instrument: Instrument, columns: Sequence[Column], case_keys: Collection[str]
) -> tuple[Instrument, list[str]]:
    """The instrument without what these cases cannot support, and a note on each change.

    A vignette that is empty or needs a missing column becomes a list of the columns. Where it was
    a condition's own, the list leaves out the protected ones, so that the conditions still differ.
    """
    columns = columns_of(instrument, columns)
    names = {column.name for column in columns}
    notes = []

    def misfits(vignette: str) -> bool:
        return not names.issuperset(placeholders(vignette))

    phrasing = phrasing_for(instrument, columns)
    vignette = instrument.vignette
    if not vignette or misfits(vignette):
        # A vignette that stays may have a column's sign written beside it.
        kept = "\n".join(arm.vignette for arm in instrument.conditions if not misfits(arm.vignette))
        phrasing = first_formats(c for c in columns if c.name not in placeholders(kept)) | phrasing
        vignette = listing_vignette(columns, phrasing)
    if misfits(instrument.vignette):
        notes.append(
            "The vignette was written for other columns, so it now lists this case set’s. "
            "Check that the texts and questions suit these cases too."
        )

    conditions = list(instrument.conditions)
    for place, arm in enumerate(conditions):
        if misfits(arm.vignette):
            unprotected = listing_vignette((c for c in columns if not c.protected), phrasing)
            conditions[place] = arm.changed(vignette=unprotected)
            notes.append(f"“{arm.label}” now lists the columns that are not marked as protected.")

    sample = instrument.sample
    if not set(sample.cases).issubset(case_keys):
        sample = Sample(method="random", size=min(len(sample.cases), len(case_keys)))
        notes.append("This case set lacks some of the listed cases, so the sample is now random.")

    practice = instrument.practice
    if not set(practice.cases).issubset(case_keys):
        practice = practice.changed(cases=(), count=practice.size)
        notes.append("This case set lacks some of the practice cases, so they are now drawn.")

    advice, scores = instrument.advice, [c.name for c in columns if c.role == "score"]
    if advice and advice.column and advice.column not in scores and scores:
        advice = advice.changed(column=scores[0], values={}, times=1)
        notes.append(f"The advice is now “{scores[0]}”. Check its words and its scale.")

    fitted = instrument.changed(
        vignette=vignette,
        conditions=conditions,
        sample=sample,
        practice=practice,
        advice=advice,
        phrasing=phrasing,
    )
    return fitted, notes


def phrasing_for(instrument: Instrument, columns: Sequence[Column]) -> dict[str, Phrasing]:
    names = {column.name for column in columns_of(instrument, columns)}
    return {
        name: rules if names.issuperset(placeholders(rules.alt)) else rules.changed(alt="")
        for name, rules in instrument.phrasing.items()
        if name in names
    }


def require_phrased_columns(
    instrument: Instrument, columns: Sequence[Column], excused: Collection[str] = ()
) -> None:
    """Refuse phrasing that could never apply, which is usually a misspelt name."""
    names = [column.name for column in columns_of(instrument, columns)]
    if unknown := [name for name in instrument.phrasing if name not in (*names, *excused)]:
        raise Refusal(
            f"There is phrasing for “{unknown[0]}”, but the cases have no such column. "
            f"They have {', '.join(names[:50])}.",
            code="unsuited_cases",
            field="definition",
        )
