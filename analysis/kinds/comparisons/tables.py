"""The rows of a `comparisons` result's tables.

`hits` has an entry for every answer: 1 if it was predicted while held out, and NaN if not tested.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from analysis.jobs.results import Row
from analysis.kinds.shared.asked import Asked
from analysis.metric_learning.comparison_measures import agreement_ceiling, odd_one_ceiling
from analysis.metric_learning.comparisons import pair_distances
from analysis.metric_learning.geometry import main_plane
from analysis.metric_learning.rater import LEAST_CAPTURED
from analysis.statistics.intervals import UNKNOWN, ConfidenceInterval
from analysis.statistics.two_way import Mean, mean_by_question

NAMES = (
    *("accuracy", "differences", "ceiling", "importance"),
    *("learning_curve", "agreement", "map", "participants"),
)
# With fewer questions than this behind it, the ceiling between people is too rough to quote.
ENOUGH_QUESTIONS = 20
FEWEST_UNSEEN = 10
TRIPLETS_DRAWN = 20_000


def accuracy(
    asked: Asked, hits: Mapping[str, np.ndarray], unseen: Mapping[str, np.ndarray]
) -> list[Row]:
    """`unseen` has the hits on cases held out whole, of the learners that can place those."""
    kinds = _kinds(asked)
    return [
        {
            "learner": learner,
            **_mean(asked, own).share_interval().cells("accuracy"),
            **{
                kind: _mean(asked, np.where(rows, own, np.nan)).estimate
                for kind, rows in kinds.items()
                if len(kinds) > 1
            },
            "questions": len(np.unique(asked.question[~np.isnan(own)])),
            "answers": np.isfinite(own).sum(),
            **_on_unseen(asked, unseen.get(learner, np.nan * own)),
        }
        for learner, own in hits.items()
        if np.isfinite(own).any()
    ]


def _on_unseen(asked: Asked, hits: np.ndarray) -> Row:
    """Here the cases are the sample, so questions that share one are not independent."""
    interval, questions = UNKNOWN, len(np.unique(asked.question[~np.isnan(hits)]))
    if questions >= FEWEST_UNSEEN:
        # A pair has no third case, so its question stands in for one.
        ends = np.where(asked.questions < 0, -1 - asked.question[:, None], asked.questions)
        interval = mean_by_question(hits, asked.question, asked.rater, ends).share_interval()
    return interval.columns("unseen") | {"unseen_questions": questions}


def captured(accuracy: list[Row], bounds: Mapping[str, Any]) -> float:
    """How far the metric gets from guessing to the ceiling, on unseen cases if it was tested so."""
    if not accuracy:
        return LEAST_CAPTURED
    reached = np.nan_to_num(accuracy[0]["unseen"], nan=accuracy[0]["accuracy"])
    guessing, ceiling = bounds["guessing"], (bounds["ceiling"] or {}).get("ceiling", 1)
    return float(np.clip((reached - guessing) / max(ceiling - guessing, 1e-9), LEAST_CAPTURED, 1))


def error(asked: Asked, hits: np.ndarray) -> ConfidenceInterval:
    """The share of held-out answers that were not predicted."""
    return _mean(asked, hits).share_interval().complement() if np.isfinite(hits).any() else UNKNOWN


def differences(asked: Asked, hits: Mapping[str, np.ndarray]) -> list[Row]:
    return [
        {
            "learner": one,
            "baseline": other,
            **_mean(asked, gaps).interval().within(-1, 1).cells("difference"),
        }
        for one, other in combinations(hits, 2)
        if np.isfinite(gaps := hits[one] - hits[other]).any()
    ]


def learning_curve(asked: Asked, curve: Sequence[tuple[int, np.ndarray]]) -> list[Row]:
    """Each point has twice the answers of the one before, and its `gain` is over that one."""
    rows, before = [], np.nan * curve[0][1]
    for answers, hits in curve:
        if np.isfinite(hits).any():
            rows.append(
                {"answers": answers, **_mean(asked, hits).share_interval().cells("accuracy")}
                | _mean(asked, hits - before).interval().within(-1, 1).columns("gain")
            )
        before = hits
    return rows


def ceilings(asked: Asked) -> list[Row]:
    """From the same question put to different people, and put again to the same person."""
    own = pd.factorize(asked.question * len(asked.participants) + asked.rater)[0]
    is_first = ~pd.Series(own).duplicated().to_numpy()
    rows = []
    for kind, of_kind in _kinds(asked).items():
        tested = of_kind & ~asked.is_adaptive
        for between, among, question in [
            ("people", tested & is_first, asked.question),
            ("repeats", tested, own),
        ]:
            among = among & (np.bincount(question, among)[question] > 1)
            # Only which answers belong together matters, so each group gets a made-up question.
            group, response = pd.factorize(question[among])[0] + 2, asked.response[among]
            made_up = np.column_stack([group, response > 0.5, response <= 0.5])
            if kind == "odd_ones":
                found = odd_one_ceiling(group, response)
            elif kind == "pairs":
                found = agreement_ceiling(made_up[:, :2] * [1, 0], response)
            else:
                found = agreement_ceiling(made_up)
            if found.n_questions:
                rows.append(
                    {"kind": kind, "between": between, "questions": found.n_questions}
                    | {"agreement": found.agreement, **found.best.cells("ceiling")}
                )
    return rows


def bounds(asked: Asked, hits: np.ndarray, ceilings: list[Row]) -> dict[str, Any]:
    """What guessing would score on the tested questions, and the ceiling to quote for them."""
    sizes, guesses, quoted = [], [], []
    for kind, rows in _kinds(asked).items():
        if (tested := rows & np.isfinite(hits)).any():
            sizes.append(len(np.unique(asked.question[tested])))
            yes = _mean(asked, np.where(tested, asked.response > 0.5, np.nan)).estimate
            guesses.append({"pairs": max(yes, 1 - yes), "triplets": 1 / 2, "odd_ones": 1 / 3}[kind])
            own = (row for row in ceilings if row["kind"] == kind)
            quoted.append(
                max(own, key=lambda row: min(row["questions"], ENOUGH_QUESTIONS), default={})
            )
    ceiling = None
    if sizes and all(quoted):
        ceiling = {
            name: np.average([row[name] for row in quoted], weights=sizes)
            for name in ("ceiling", "low", "high")
        } | {"from_repeats": any(row["between"] == "repeats" for row in quoted)}
    return {"guessing": np.average(guesses, weights=sizes) if sizes else None, "ceiling": ceiling}


def agreement(points: np.ndarray, rivals: Mapping[str, np.ndarray], seed: int) -> list[Row]:
    """How far the ratings' metric, and plain distance, agree with it on random triplets."""
    if "ratings" not in rivals:
        return []
    drawn = np.random.default_rng(seed).integers(len(points), size=(TRIPLETS_DRAWN, 3))
    drawn = drawn[np.diff(np.sort(drawn)).all(axis=1)]

    def sides(placed: np.ndarray) -> np.ndarray:
        return np.array([pair_distances(placed, drawn[:, [0, side]]).round(9) for side in (1, 2)])

    ours = sides(points)
    return [
        {
            "metric": name,
            "same_order": (1 + np.sign(np.subtract(*ours) * np.subtract(*theirs)).mean()) / 2,
            "correlation": np.corrcoef(rankdata(ours), rankdata(theirs))[0, 1],
        }
        for name, theirs in ((name, sides(rivals[name])) for name in ("ratings", "euclidean"))
    ]


def case_map(
    asked: Asked, points: np.ndarray, shading: str | None
) -> tuple[pd.DataFrame, np.ndarray]:
    plane, shares = main_plane(points)
    plane *= np.where((plane**3).sum(axis=0) < 0, -1, 1)
    table = pd.DataFrame(plane, columns=["x", "y"])
    table.insert(0, "case", asked.cases.index)
    table["comparisons"] = np.bincount(asked.questions[asked.questions >= 0])
    if shading:
        table["value"] = asked.cases[shading].to_numpy()
    return table, shares


def participants(
    asked: Asked, origins: pd.Series, reliability: np.ndarray, hits: np.ndarray
) -> pd.DataFrame:
    given = pd.DataFrame({"rater": asked.rater, "question": asked.question, "hit": hits})
    change = pd.Series(asked.response).groupby([asked.rater, asked.question]).diff()
    by_person = given.assign(same=1 - change.abs().clip(upper=1)).groupby("rater")
    return pd.DataFrame(
        {
            "participant": asked.participants,
            "origin": origins[asked.participants].to_numpy(),
            "answers": by_person.size(),
            "reliability": reliability,
            "accuracy": by_person["hit"].mean(),
            "repeats": by_person["same"].count(),
            "consistency": by_person["same"].mean(),
        }
    )


def _kinds(asked: Asked) -> dict[str, np.ndarray]:
    kinds = {
        "triplets": np.isnan(asked.alike),
        "pairs": asked.is_pair,
        "odd_ones": asked.is_odd_one,
    }
    return {kind: rows for kind, rows in kinds.items() if rows.any()}


def _mean(asked: Asked, values: np.ndarray) -> Mean:
    return mean_by_question(values, asked.question, asked.rater)
