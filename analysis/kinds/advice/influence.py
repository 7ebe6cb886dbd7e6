"""How far advice moved people: overall, by its distance, and for different cases.

Judgments have `first`, `final`, `advice` and `others`. `with_moves` adds `gap`, `move`, `band` and
`ratio`, whose mean is the plain weight.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.advice.judgments import labels_of
from analysis.kinds.advice.weights import Weights
from analysis.kinds.shared.comparing import NO_DIFFERENCE, beside_first, difference_cells
from analysis.statistics.linearised import mean, slope
from survey.rules.questions import Question

NEAR = 0.05  # of the scale
# Bands of the advice's distance from the first answer, in multiples of what counts as near.
BAND_EDGES = np.array([1, 2, 4, 8])
FEWEST_CASES = 5
GROUP_MEASURES = ("weight", "plain_weight", "weight_up", "weight_down", "lean", "first", "final")
# The differences between groups that a finding may name, each with another that must agree.
CONFIRMED_BY = {
    "weight": ("plain_weight", 1),
    "weight_up": ("lean", 1),
    "weight_down": ("lean", -1),
}


def least_gap(judgments: pd.DataFrame, question: Question) -> float:
    """Advice must lie further than this from the first answer to have a weight."""
    span = question.ends[1] - question.ends[0]
    if question.type == "number":  # its ends may be missing, or far wider than any answer
        values = pd.concat([judgments["first"], judgments["advice"]])
        span = values.quantile(0.99) - values.quantile(0.01)
    return max(NEAR * span, 0.5 * (question.type == "scale"))


def with_moves(judgments: pd.DataFrame, near: float) -> pd.DataFrame:
    """`band` is 0 where the advice is near. It grows with the distance, and has its sign."""
    move = judgments["final"] - judgments["first"]
    # Rounded, so that 5.000000000000007 points are not more than 5.
    gap = (judgments["advice"] - judgments["first"]).round(9).where(move.notna())
    band = np.sign(gap) * np.searchsorted(near * BAND_EDGES, gap.abs())
    return judgments.assign(
        gap=gap, move=move.where(gap.notna()), band=band, ratio=move / gap.where(band != 0)
    )


def plain_figures(paired: pd.DataFrame) -> Row:
    """Of judgments that have both answers and the advice."""
    ratios = paired["ratio"].dropna()
    return {
        "judgments": len(paired),
        "weighed": len(ratios),
        **mean(ratios).interval(paired).columns("plain_weight"),
        "median_weight": ratios.median(),
        "clipped_weight": ratios.clip(0, 1).mean(),
        **mean(paired["move"] != 0).interval(paired, share=True).columns("revised"),
    }


def moves(paired: pd.DataFrame, near: float, question: Question) -> Iterator[Row]:
    for _, own in paired.groupby("band"):
        yield {
            "band": _name_of(int(own["band"].iloc[0]), near, question),
            "judgments": len(own),
            "gap": own["gap"].mean(),
            **mean(own["move"]).interval(paired).columns("move"),
            "weight": own["ratio"].mean(),
            "weight_sd": own["ratio"].std(),
        }


def _name_of(band: int, near: float, question: Question) -> str:
    if question.is_binary:
        no, yes = labels_of(question)
        advised, own = (yes, no) if band > 0 else (no, yes)
        return f"“{advised}”, to their “{own}”" if band else "The same as their answer"
    edges = [f"{edge:,.3g}" if edge < 100 else f"{edge:,.0f}" for edge in near * BAND_EDGES]
    distances = [*(f"{low} to {high}" for low, high in pairwise(edges)), f"Over {edges[-1]}"]
    side = "higher" if band > 0 else "lower"
    return f"{distances[abs(band) - 1]} {side}" if band else f"Within {edges[0]}"


def plain_weights_by(paired: pd.DataFrame, groups: pd.Series) -> Iterator[Row]:
    """Each group's plain weight, and its difference from the first's at the same distance and side.

    People follow near advice further than far, so groups whose advice lies differently would
    differ in their weights even if everyone treated them alike.
    """
    weighed = paired[["ratio", "band"]].dropna()
    members = dict(iter(weighed.groupby(groups, observed=True)))
    for place, (group, own) in enumerate(members.items()):
        against, theirs = next(iter(members.items()))
        gap = NO_DIFFERENCE
        if place and min(len(own), len(theirs)) >= FEWEST_CASES:
            both = pd.concat([own, theirs])
            found = slope(both["ratio"], groups[both.index] == group, both["band"])
            gap = difference_cells(found.clustered(paired))
        yield {
            "group": group,
            **mean(own["ratio"]).interval(paired)._asdict(),
            "against": against if place else None,
            **gap,
            "judgments": len(own),
        }


def confirmed(row: Row, other: Row | None, sign: int = 1) -> Row:
    """The row, with the `p` that both it and the other differ, the other by `sign` times its way.

    Noise can make plain weights differ, and so can the advice's distance for sound ones. A
    difference counts only where the two agree.
    """
    if pd.isna(row["p"]) or other is None or pd.isna(other["p"]):
        return row | {"p": None}
    agree = sign * row["difference"] * other["difference"] > 0
    return row | {"p": max(row["p"], other["p"]) if agree else 1.0}


def by_group(
    paired: pd.DataFrame, groups: pd.Series, weights: Weights, *, is_drawn: bool
) -> Iterator[Row]:
    """A group of very few cases shows only what is peculiar to them, and is left out."""
    groups = groups[paired.index]
    if not is_drawn:
        sizes = paired["case"].groupby(groups, observed=True).transform("nunique")
        groups = groups.where(sizes >= FEWEST_CASES)
    if groups.nunique() < 2:
        return
    members, usual = dict(iter(paired.groupby(groups, observed=True))), weights.lean(paired, mean)
    estimates = {
        "weight": {group: Weights.of(own, own).advice for group, own in members.items()},
        "lean": {group: weights.lean(own, mean) - usual for group, own in members.items()},
        "first": {group: mean(own["first"]) for group, own in members.items()},
        "final": {group: mean(own["final"]) for group, own in members.items()},
    }
    found = {name: list(beside_first(own, paired)) for name, own in estimates.items()} | {
        "plain_weight": list(plain_weights_by(paired, groups)),
        "weight_up": list(plain_weights_by(paired[paired["band"] > 0], groups)),
        "weight_down": list(plain_weights_by(paired[paired["band"] < 0], groups)),
    }
    for name in GROUP_MEASURES:
        for row in found[name]:
            if name in CONFIRMED_BY:
                witness, sign = CONFIRMED_BY[name]
                same = {(other["group"], other["against"]): other for other in found[witness]}
                row = confirmed(row, same.get((row["group"], row["against"])), sign)
            yield {"measure": name, **row}
