"""Made-up cases and studies."""

from random import Random

from survey.datasets import COMPAS_COLUMNS
from survey.domain.design.studies import create_study, template_definition
from survey.models import Study

RACES = ["African-American", "African-American", "Caucasian", "Caucasian", "Hispanic"]
CHARGES = ["Battery", "Poss of Cocaine", "Agg Assault W/dead Weap", "Petit Theft", None]
COLUMNS = COMPAS_COLUMNS


def defendants(count, seed=0):
    """Cases with the columns of `compas`, whose outcome depends on age and priors."""
    random = Random(seed)
    cases = {}
    for number in range(1, count + 1):
        age, priors = random.randint(18, 70), int(random.expovariate(1 / 3))
        risk = min(max(0.45 + 0.06 * priors - 0.012 * (age - 30), 0.05), 0.95)
        cases[str(number)] = {
            "sex": random.choice(["Male", "Male", "Female"]),
            "age": age,
            "race": random.choice(RACES),
            "juv_fel_count": random.choice([0, 0, 0, 0, 1]),
            "juv_misd_count": random.choice([0, 0, 0, 1, 2]),
            "priors_count": priors,
            "c_charge_degree": random.choice("FM"),
            "c_charge_desc": random.choice(CHARGES),
            "decile_score": min(max(round(10 * risk + random.gauss(0, 1.5)), 1), 10),
            "two_year_recid": int(random.random() < risk),
        }
    return cases


def bail_study(*, slug, case_set, owner, cases, quota=None, screening=None, **protocol):
    """An open study from the bail template. `protocol` replaces parts of its instrument.

    Tests answer faster than anyone reads, so no flag excludes unless `screening` says so.
    """
    template = template_definition("bail")
    definition = template.changed(
        quota=quota,
        screening={"exclude_flags": []}
        | (dict(template.screening, exclude_flags=[]) if screening is None else screening),
        instrument=template.instrument.changed(
            **{"sample": {"method": "random", "size": cases}, **protocol}
        ),
    )
    study = create_study(slug=slug, definition=definition, case_set=case_set, owner=owner)
    study.state = Study.State.OPEN
    study.save()
    return study
