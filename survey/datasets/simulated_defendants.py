"""Made-up defendants with the columns of ProPublica's, for a demo that cannot fetch those."""

import math
from random import Random

from survey.datasets.compas import COMPAS_COLUMNS
from survey.rules.columns import CaseValues

SIMULATED_CREDIT = (
    "Simulated by Likewise from a fixed seed. No defendant is a real person. Group A is given "
    "more prior offences than Group B, and a higher score for the same record."
)
# No real group is named, so that nothing found here can be quoted about one.
GROUPS = ("Group A", "Group B")
_CHANGES: dict[str, dict[str, object]] = {
    # Simulated raters weigh every feature, and the templates do not show them this one.
    "race": {"levels": GROUPS, "role": "detail"},
    "decile_score": {"label": "Simulated risk decile"},
    "two_year_recid": {"label": "Simulated reoffending"},
}
SIMULATED_COLUMNS = tuple(one.changed(**_CHANGES.get(one.name, {})) for one in COMPAS_COLUMNS)
CHARGES = {
    "F": ("Grand Theft in the 3rd Degree", "Possession of Cocaine", "Burglary"),
    "M": ("Battery", "Petit Theft", "Driving While License Revoked"),
}
SIZE = 2_000


def simulated_defendants() -> dict[str, CaseValues]:
    random = Random(0)
    return {f"simulated-{number}": _defendant(random) for number in range(1, SIZE + 1)}


def _defendant(random: Random) -> CaseValues:
    # Only `random()` is promised to give the same numbers in every version of Python.
    def between(low: int, high: int, skew: float = 1) -> int:
        return low + int(random.random() ** skew * (high - low + 1))

    age, group, degree = between(18, 65, skew=1.8), GROUPS[between(0, 1)], "FFM"[between(0, 2)]
    priors = between(0, min(age - 15, 15), skew=1.8 if group == GROUPS[0] else 4)
    felonies, misdemeanours = between(0, 2, skew=10), between(0, 2, skew=7)
    log_odds = -0.2 + 0.8 * math.log1p(priors) - 0.06 * (age - 20) + 0.3 * felonies
    risk = 1 / (1 + math.exp(-log_odds))
    decile = round(10 * risk) + between(-2, 1) + (group == GROUPS[0])
    return {
        "sex": ("Male", "Female")[between(0, 1, skew=2.5)],
        "age": age,
        "race": group,
        "juv_fel_count": felonies,
        "juv_misd_count": misdemeanours,
        "priors_count": priors,
        "c_charge_degree": degree,
        "c_charge_desc": CHARGES[degree][between(0, 2)],
        "decile_score": min(max(decile, 1), 10),
        "two_year_recid": int(random.random() < risk),
    }
