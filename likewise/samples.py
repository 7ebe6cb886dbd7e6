"""The sample studies that `likewise demo` makes."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
from django.db import transaction

from survey.datasets import PUBLISHED_CREDIT, Unavailable, published_judgments
from survey.domain.design.case_sets import compas_case_set
from survey.domain.design.lifecycle import open_study
from survey.domain.design.studies import create_study, template_definition
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import Researcher, Study
from survey.rules.case_answers import CaseAnswers
from survey.rules.definition import StudyDefinition

OPEN, PUBLISHED, SIMULATED = "bail", "wang-2019", "simulated"
SIMULATED_RATERS = 20


def make_samples(*, owner: Researcher, say: Callable[[str], object]) -> Study:
    """Make whichever sample studies are missing, and return the one that has answers."""
    create = partial(create_study, case_set=compas_case_set(), owner=owner)
    definition = template_definition("bail")
    if (answered := Study.objects.filter(slug=PUBLISHED).first()) is None:
        try:
            answered = _published_study(definition, published_judgments(), create)
        except Unavailable as reason:
            say(f"{reason} Until then, the study “{SIMULATED}” stands in with simulated raters.")
            answered = Study.objects.filter(slug=SIMULATED).first()
            answered = answered or _simulated_study(definition, create)
    if not Study.objects.filter(slug=OPEN).exists():
        same_cases = definition.instrument.changed(sample=answered.protocol.instrument.sample)
        with transaction.atomic():
            study = create(slug=OPEN, definition=definition.changed(instrument=same_cases))
            open_study(study=study, user=owner)
    return answered


@transaction.atomic
def _published_study(
    template: StudyDefinition, matrices: Mapping[str, pd.DataFrame], create: Callable[..., Study]
) -> Study:
    cases, people = matrices["likelihood"].index, matrices["likelihood"].columns
    instrument = template.instrument.changed(sample={"method": "listed", "cases": list(cases)})
    definition = template.changed(title="Published study (Wang et al. 2019)", instrument=instrument)
    study = create(slug=PUBLISHED, definition=definition, credit=PUBLISHED_CREDIT, closed=True)
    chosen = {
        question.key: matrices[question.key]
        .replace({option.label: option.key for option in question.options})
        .to_dict()
        for question in instrument.questions
    }
    respondents = (
        Respondent(
            key=person,
            judgments=[
                CaseAnswers(case, {key: chosen[key][person][case] for key in chosen})
                for case in cases
            ],
        )
        for person in people
    )
    add_respondents(study=study, respondents=respondents)
    return study


@transaction.atomic
def _simulated_study(template: StudyDefinition, create: Callable[..., Study]) -> Study:
    definition = template.changed(title="Simulated bail study")
    study = create(slug=SIMULATED, definition=definition, closed=True)
    simulate(study=study, count=SIMULATED_RATERS)
    return study
