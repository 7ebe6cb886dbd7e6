"""How far advice moved people: overall, by its distance, and for different cases.

Judgments have `first`, `final` and `advice`, and from `with_weights` also `gap`, `move`, `weight`
and `band`.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.advice.judgments import labels_of
from analysis.kinds.shared.comparing import beside_first
from analysis.statistics.intervals import UNKNOWN
from analysis.statistics.linearised import NOT_ESTIMATED, Estimate, mean, slope
from survey.rules.questions import Question

NEAR = 0.05  # of the scale
# Bands of the advice's distance from the first answer, in multiples of what counts as near.
BAND_EDGES = np.array([1, 2, 4, 8])
FEWEST_CASES = 5


def least_gap(judgments: pd.DataFrame, question: Question) -> float:
    """Advice must lie further than this from the first answer to have a weight."""
    span = question.ends[1] - question.ends[0]
    if question.type == "number":  # its ends may be missing, or far wider than any answer
        values = pd.concat([judgments["first"], judgments["advice"]])
        span = values.quantile(0.99) - values.quantile(0.01)
    return max(NEAR * span, 0.5 * (question.type == "scale"))


def with_weights(judgments: pd.DataFrame, near: float) -> pd.DataFrame:
    """`band` is 0 where the advice is near. It grows with the distance, and has its sign."""
    move = judgments["final"] - judgments["first"]
    # Rounded, so that 5.000000000000007 points are not more than 5.
    gap = (judgments["advice"] - judgments["first"]).round(9).where(move.notna())
    band = np.sign(gap) * np.searchsorted(near * BAND_EDGES, gap.abs())
    return judgments.assign(
        gap=gap, move=move.where(gap.notna()), band=band, weight=move / gap.where(band != 0)
    )


def corrected_weight(
    advised: pd.DataFrame, unaided: pd.DataFrame, everyone: pd.DataFrame
) -> Estimate:
    """The share of the foreseeable gap that `final` answers close, by instrumental variables.

    Noise in a first answer is in both the gap and the move, which gives a weight to advice that
    nobody heeds. It is no part of what can be foreseen without that answer. The two sets of
    judgments may be the same, or by different people.
    """
    unaided = unaided.dropna(subset=["first", "advice"])
    if unaided.empty:
        return NOT_ESTIMATED
    before = slope(unaided["advice"] - unaided["first"], _foreseen_gap(unaided, unaided))
    after = slope(advised["advice"] - advised["final"], _foreseen_gap(advised, unaided))
    return (before - after) / before if before.interval(everyone).low > 0 else NOT_ESTIMATED


def _foreseen_gap(judgments: pd.DataFrame, unaided: pd.DataFrame) -> pd.Series:
    """From the advice, and from what other people said of the case, shrunk if they are few."""
    gap = unaided["advice"] - unaided["first"]
    steepness = np.nan_to_num(slope(gap, unaided["advice"]).value)
    level = (gap - steepness * unaided["advice"]).mean()
    rest = gap - level - steepness * unaided["advice"]
    by_case = rest.groupby(unaided["case"]).agg(["sum", "size"])
    # What two people's gaps on one case have in common, and what they have not.
    pairs = max(by_case["size"] @ (by_case["size"] - 1), 1)
    shared = max((by_case["sum"] @ by_case["sum"] - rest @ rest) / pairs, 0)
    noise = max(rest @ rest / len(rest) - shared, 1e-12)
    own = rest.reindex(judgments.index)
    total = judgments["case"].map(by_case["sum"]).fillna(0) - own.fillna(0)
    others = judgments["case"].map(by_case["size"]).fillna(0) - own.notna()
    foreseen = (shared * total / (shared * others + noise)).where(others > 0, 0)
    return level + steepness * judgments["advice"] + foreseen


def lean(
    paired: pd.DataFrame, statistic: Callable[[pd.Series], Estimate], weight: Estimate
) -> Estimate:
    """A statistic of the moves, less what one corrected weight for every case would give.

    Plain weights differ between cases that people see differently, by regression to the mean alone.
    """
    return statistic(paired["move"]) - weight * statistic(paired["gap"])


def influence(paired: pd.DataFrame) -> Row:
    """Of judgments that have both answers and the advice."""
    weights = paired["weight"].dropna()
    return {
        "judgments": len(paired),
        "weighed": len(weights),
        **mean(weights).interval(paired).columns("weight"),
        "median_weight": weights.median(),
        "clipped_weight": weights.clip(0, 1).mean(),
        **mean(paired["move"] != 0).interval(paired, share=True).columns("revised"),
    }


def moves(paired: pd.DataFrame, near: float, question: Question) -> Iterator[Row]:
    for _, own in paired.groupby("band"):
        yield {
            "band": _name_of(int(own["band"].iloc[0]), near, question),
            "judgments": len(own),
            "gap": own["gap"].mean(),
            **mean(own["move"]).interval(paired).columns("move"),
            "weight": own["weight"].mean(),
            "weight_sd": own["weight"].std(),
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


def weights_by(paired: pd.DataFrame, groups: pd.Series) -> Iterator[Row]:
    """Each group's weight, and its difference from the first's at the same distance and side.

    People follow near advice further than far, so groups whose advice lies differently would
    differ in their plain weights even if everyone treated them alike.
    """
    weighed = paired.dropna(subset="weight")
    members = dict(iter(weighed.groupby(groups, observed=True)))
    for place, (group, own) in enumerate(members.items()):
        against, theirs = next(iter(members.items()))
        gap = UNKNOWN
        if place and min(len(own), len(theirs)) >= FEWEST_CASES:
            both = pd.concat([own, theirs])
            gap = slope(both["weight"], groups[both.index] == group, both["band"]).interval(paired)
        yield {
            "group": group,
            **mean(own["weight"]).interval(paired)._asdict(),
            "against": against if place else None,
            **gap.columns("difference"),
            "judgments": len(own),
        }


def by_group(
    paired: pd.DataFrame, groups: pd.Series, weight: Estimate, *, is_drawn: bool
) -> Iterator[Row]:
    """A group of very few cases shows only what is peculiar to them, and is left out."""
    groups = groups[paired.index]
    if not is_drawn:
        sizes = paired["case"].groupby(groups, observed=True).transform("nunique")
        groups = groups.where(sizes >= FEWEST_CASES)
    if groups.nunique() < 2:
        return
    members = dict(iter(paired.groupby(groups, observed=True)))
    found = {
        "weight": weights_by(paired, groups),
        "weight_up": weights_by(paired[paired["band"] > 0], groups),
        "weight_down": weights_by(paired[paired["band"] < 0], groups),
        "corrected_weight": beside_first(
            {group: corrected_weight(own, own, paired) for group, own in members.items()}, paired
        ),
        "lean": beside_first(
            {group: lean(own, mean, weight) for group, own in members.items()}, paired
        ),
        **{
            name: beside_first({group: mean(own[name]) for group, own in members.items()}, paired)
            for name in ("first", "final")
        },
    }
    yield from ({"measure": name, **row} for name, rows in found.items() for row in rows)
