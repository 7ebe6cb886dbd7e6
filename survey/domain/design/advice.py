"""Copying a trained model's output into a study's advice, so that it never changes afterwards."""

from survey import hooks
from survey.models import CaseSet, Researcher
from survey.rules.advice import MAX_SCORES, Advice
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal
from survey.rules.sampling import draw_cases


def with_model_scores(instrument: Instrument, case_set: CaseSet, user: Researcher) -> Instrument:
    """Advice that names a model gains its score for each case of the study that has none."""
    given = [instrument.advice, *(arm.advice for arm in instrument.conditions)]
    if not any(advice and advice.model for advice in given):
        return instrument
    drawn = draw_cases(
        instrument, list(case_set.cases.order_by("pk").values_list("key", flat=True))
    )
    keys = [*drawn.sample, *drawn.practice]

    def filled(advice: Advice | None) -> Advice | None:
        if not (advice and advice.model) or advice.scores.keys() >= set(keys):
            return advice
        if len(keys) > MAX_SCORES:
            raise Refusal(
                f"A model can advise on up to {MAX_SCORES:,} cases. Take a sample.",
                code="unsuited_cases",
                field="definition",
            )
        scores = hooks.model_scores(user=user, case_set=case_set, model=advice.model)
        return advice.changed(scores={key: round(scores[key], 6) for key in keys if key in scores})

    conditions = [arm.changed(advice=filled(arm.advice)) for arm in instrument.conditions]
    return instrument.changed(advice=filled(instrument.advice), conditions=conditions)
