"""The sample studies that `likewise demo` makes, and the analyses that it runs on them."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from django.db import transaction

from analysis.jobs.kinds import find_kind, superseded_notice
from analysis.jobs.launching import launch_job
from likewise.models import Sample
from likewise.tour import OPEN, PUBLISHED, SIMULATED
from survey.datasets import (
    COMPAS_COLUMNS,
    PUBLISHED_CREDIT,
    Unavailable,
    compas_table,
    published_judgments,
)
from survey.datasets.simulated_defendants import (
    SIMULATED_COLUMNS,
    SIMULATED_CREDIT,
    simulated_defendants,
)
from survey.datasets.sources import in_background
from survey.domain.design.case_sets import COMPAS, compas_case_set, store_case_set
from survey.domain.design.lifecycle import open_study
from survey.domain.design.studies import create_study, template_definition
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.domain.taking_part.simulation import simulate
from survey.models import CaseSet, Origin, Researcher, Study
from survey.models.case import SIMULATED_CASES
from survey.rules.definition import StudyDefinition
from survey.rules.questions.choices import USUAL_SCALES
from survey.rules.records import CaseAnswers
from survey.rules.refusal import Refusal

Say = Callable[[str], object]

NOT_REAL = "**The defendants here are simulated.** What follows is written as for real ones."
TOO_SLOW = (
    "The public data is slow to come, so it is being fetched for the next start. If it never "
    "comes, set LIKEWISE_DATA to a folder that holds it, as docs/data.md describes."
)


class Rehearsal(NamedTuple):
    """A template, answered by simulated participants."""

    slug: str
    template: str
    title: str
    participants: int
    changes: Mapping[str, Any] = {}  # to its protocol
    seed: int = 0
    models: Sequence[str] = ()  # the names of further raters, who stand in for language models


STAND_IN = Rehearsal(SIMULATED, "bail", "Simulated bail study", 20)
TRUST = {
    "key": "trust",
    "text": "How far do you trust risk scores?",
    "type": "grid",
    "options": [
        {"key": point, "label": label} for point, label in enumerate(USUAL_SCALES["Agreement"], 1)
    ],
    "rows": [
        {"key": "reliable", "text": "They are reliable"},
        {"key": "fair", "text": "They treat people fairly"},
        {"key": "wary", "text": "I am wary of them", "reversed": True},
        {"key": "useful", "text": "They would help a judge"},
    ],
}
# The analyses that need a design of their own.
OTHER_DESIGNS = {
    "advice": Rehearsal("simulated-advice", "advice", "Simulated study of advice", 30),
    "outcomes": Rehearsal(
        "simulated-trust",
        "advice",
        "Simulated study of trust",
        30,
        {"cases_each": 4, "questions_after": [TRUST]},
        seed=1,  # its conditions do not differ, and seed 0 is one of the 5% in which they seem to
    ),
    "effects": Rehearsal("simulated-conjoint", "conjoint", "Simulated conjoint study", 40),
    "comparisons": Rehearsal("simulated-triplets", "triplets", "Simulated study of triplets", 12),
    "alignment": Rehearsal(
        "simulated-models",
        "bail",
        "Simulated study of language models",
        10,
        {"sample": {"method": "random", "size": 60}},
        models=("Simulated model A", "Simulated model B"),
    ),
}
# Those for the bail judgments. With the three parts of the story, that is every analysis.
ON_BAIL = ("summary", "effects", "consensus", "sensitivity", "moew", "planning", "story")
# With race, which the simulated defendants have only as a detail: weights by group act through it.
FEATURES = [column.name for column in COMPAS_COLUMNS if column.role == "feature"]
# Less than the defaults, so that all are soon done on two cores.
SETTINGS: dict[str, dict[str, Any]] = {
    "comparisons": {"bootstraps": 20},
    "sensitivity": {"repeats": 10},
    "moew": {"budget": "quick", "repeats": 5, "features": FEATURES},
    "frontier": {"budget": "quick", "repeats": 5},
    "planning": {"repeats": 3, "simulations": 100},
}


def make_samples(*, owner: Researcher, say: Say, patience: float | None = None) -> Study:
    """Make whichever bail studies are missing, and return the one that has answers.

    Public data that takes more than `patience` seconds to fetch is left for the next time.
    """
    definition = template_definition("bail")
    if (answered := Study.objects.filter(slug=PUBLISHED).first()) is None:
        cases, judgments, reason = _public_data(patience)
        if cases and judgments:
            create = partial(create_study, case_set=cases, owner=owner)
            answered = _published_study(definition, judgments, create)
        else:
            answered = Study.objects.filter(slug=SIMULATED).first()
            answered = answered or _rehearse(STAND_IN, cases or _simulated_cases(), owner)
            what = "raters and defendants" if answered.case_set.is_simulated else "raters"
            say(f"{reason} Until then, the study “{SIMULATED}” stands in with simulated {what}.")
    if not Study.objects.filter(slug=OPEN).exists():
        cases, definition = answered.case_set, _template_for("bail", answered.case_set)
        same_cases = definition.instrument.changed(sample=answered.protocol.instrument.sample)
        definition = definition.changed(instrument=same_cases)
        with transaction.atomic():
            study = create_study(slug=OPEN, definition=definition, case_set=cases, owner=owner)
            open_study(study=study, user=owner)
    return answered


def analyse_samples(*, answered: Study, owner: Researcher, say: Say) -> None:
    """Launch each analysis that has never run or is superseded, making any study that it needs."""
    for kind, design in OTHER_DESIGNS.items():
        study = Study.objects.filter(slug=design.slug).first()
        name = f"{kind} of {design.slug}"
        if study or not Sample.objects.filter(name=name).exists():
            _launch_once(
                name, study or _rehearse(design, answered.case_set, owner), kind, owner, say
            )
    for kind in ON_BAIL:
        # By its number, since this study is made again if it is deleted, and then needs them all.
        _launch_once(f"{kind} of {answered.pk}", answered, kind, owner, say)


def _launch_once(name: str, study: Study, kind: str, owner: Researcher, say: Say) -> None:
    latest = study.jobs.filter(kind=kind).first()
    is_new = latest is None and not Sample.objects.filter(name=name).exists()
    try:
        if is_new or (latest and superseded_notice(latest)):
            _launch(study, kind, owner)
    except Refusal as refusal:  # the researcher may have changed the study
        say(f"“{find_kind(kind).title}” was not run on “{study.slug}”. {refusal}")
    else:
        Sample.objects.get_or_create(name=name)


def _launch(study: Study, kind: str, owner: Researcher, **given: str) -> str:
    if kind == "story":
        metric = _launch(study, "metrics", owner)
        given = {
            "metric": metric,
            "audit": _launch(study, "audit", owner, metric=metric),
            "training": _launch(study, "frontier", owner, metric=metric),
        }
    parameters = SETTINGS.get(kind, {}) | given
    return launch_job(study=study, kind=kind, user=owner, parameters=parameters).public_id


def _public_data(
    patience: float | None,
) -> tuple[CaseSet | None, dict[str, pd.DataFrame] | None, str]:
    """The defendants and the published judgments, as far as they can be had, and why no further."""
    is_stored = CaseSet.objects.filter(owner=None, name=COMPAS).exists()
    defendants = in_background(lambda: is_stored or compas_table())
    judgments = in_background(published_judgments)
    fetches: list[Future[Any]] = [defendants, judgments]
    wait(fetches, timeout=patience)
    cases = None
    try:
        defendants.result(timeout=0)
        cases = compas_case_set()
        return cases, judgments.result(timeout=0), ""
    except Unavailable as reason:
        return cases, None, str(reason)
    except TimeoutError:
        return cases, None, TOO_SLOW


def _simulated_cases() -> CaseSet:
    return store_case_set(
        name=SIMULATED_CASES,
        owner=None,
        columns=SIMULATED_COLUMNS,
        cases=simulated_defendants(),
        credit=SIMULATED_CREDIT,
    )


def _template_for(name: str, cases: CaseSet) -> StudyDefinition:
    """The templates tell participants that the defendants are real, which must be true."""
    definition = template_definition(name)
    if not cases.is_simulated:
        return definition
    instrument = definition.instrument
    return definition.changed(
        title=f"{definition.title}, on simulated defendants",
        instrument=instrument.changed(
            consent=instrument.consent.replace("real defendants", "simulated defendants"),
            instructions=f"{NOT_REAL}\n\n{instrument.instructions}",
        ),
    )


@transaction.atomic
def _rehearse(design: Rehearsal, cases: CaseSet, owner: Researcher) -> Study:
    template = _template_for(design.template, cases)
    instrument = template.instrument.changed(**design.changes)
    definition = template.changed(title=design.title, instrument=instrument)
    study = create_study(
        slug=design.slug, definition=definition, case_set=cases, owner=owner, closed=True
    )
    raters = simulate(study=study, count=design.participants + len(design.models), seed=design.seed)
    for rater, name in zip(raters[design.participants :], design.models, strict=True):
        study.participants.filter(pk=rater.pk).update(origin=Origin.MODEL, key=name)
    return study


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
            records=[
                CaseAnswers(case, {key: chosen[key][person][case] for key in chosen})
                for case in cases
            ],
        )
        for person in people
    )
    add_respondents(study=study, respondents=respondents)
    return study
