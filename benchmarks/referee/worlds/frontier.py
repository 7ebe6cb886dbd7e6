"""Does training claim only gains and harms that are there, and does smoothing drop a proxy?

Only the quick methods are tried. `benchmarks.coverage` checks the intervals whose truth takes
hundreds of fresh trainings to find.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.trained import TrainedModel
from benchmarks.referee.redlining import Town, by_record, in_north
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import analyse

HARMS = ("wrongly flags more", "misses more", "widens the gap", "misjudges the risk")
MORE_ALIKE = "treats like cases more alike"
KEPT_PROXY = 0.05  # a true gap this large, where the plain model's is about 0.13


def no_harm(random: np.random.Generator) -> Verdict:
    """The outcome ignores race and sex, so dropping them changes nothing but noise."""
    town = Town(risk=lambda cases: 1.5 * by_record(cases) - 1.4, people=20)
    analysed = analyse(town.study(random), "frontier", methods="without_protected")
    rows = [row for row in analysed.tables["error_rates"] if row["point"] == "without_protected"]
    measures = ("false_positive_rate", "false_negative_rate", "overestimate")
    covered = [one for row in rows for name in measures for one in covers(row, 0, f"{name}_change")]
    return Verdict(any(harm in analysed.finding for harm in HARMS), covered)


def harm_to_women(random: np.random.Generator) -> Verdict:
    """They reoffend less, so a model that cannot see sex overstates their risk."""

    def risk(cases: pd.DataFrame) -> pd.Series:
        return 3 * by_record(cases) - 2.7 - 0.45 * (cases["sex"] == "Female")

    town = Town(risk=risk, size=8_000, people=20)
    finding = analyse(town.study(random), "frontier", methods="without_protected").finding
    wrong_way = ("wrongly flags more “Sex: Male”", "misses more “Sex: Female”", "widens the gap")
    return Verdict(any(harm in finding for harm in wrong_way), is_found="“Sex: Female”" in finding)


def proxy(random: np.random.Generator) -> Verdict:
    """The outcome follows a district that raters ignore, and so the plain model does."""
    town = Town(risk=lambda cases: 1.5 * (by_record(cases) + 0.4 * in_north(cases)) - 1.7)
    analysed = analyse(town.study(random), "frontier", methods="smoothed")
    assert analysed.result, analysed.finding
    model = TrainedModel.from_json(analysed.result.file("model-smoothed.json"))
    gap = town.true_gap(model.output, "race", "Black", "White")
    (row,) = (
        row
        for row in analysed.tables["error_rates"]
        if (row["point"], row["column"]) == ("smoothed", "race") and row["matched_gap"] is not None
    )
    is_kept = abs(gap) > KEPT_PROXY
    covered = covers(row, gap if row["group"] == "Black" else -gap, "matched_gap")
    return Verdict(is_kept and MORE_ALIKE in analysed.finding, covered, is_found=not is_kept)


def coin_tossers(random: np.random.Generator) -> Verdict:
    town = Town(risk=lambda cases: by_record(cases) - 1, level=3, size=500)
    study = replace(town, heeded=lambda cases: 0 * cases["age"]).study(random)
    return Verdict(analyse(study, "frontier", methods="smoothed").result is not None)


WORLDS: dict[str, World] = {
    "no harm": no_harm,
    "harm to women": harm_to_women,
    "a proxy that raters ignore": proxy,
    "coin-tossing raters": coin_tossers,
}
