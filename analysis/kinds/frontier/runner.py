"""The units of a `frontier` job: in each repeat, one for each MOEW search and one for the rest."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness import beyond_chance, comparing, consistency
from analysis.fairness.ranks import percentile_ranks, with_metric_doubt
from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.frontier.candidates import Candidate, Repeat
from analysis.kinds.frontier.harms import mark_harms
from analysis.kinds.frontier.parameters import AUC_TOLERANCE, PLAIN
from analysis.kinds.shared.files import PREDICTIONS_FILE
from analysis.kinds.training.predictions import predictions_csv
from analysis.kinds.training.problem import judged_cases, prepare
from analysis.statistics.discrimination import natural_threshold
from analysis.trained import TrainedModel

NAMES = ["point", "label", "method", "model", "weight", "penalty"]
MEASURES = ("consistency", "beyond_chance", "auc", "accuracy", "flagged", "brier")
BY_GROUP = ("flagged", "false_positive_rate", "false_negative_rate", "overestimate", "matched_gap")
# The others run from 0 to 1.
LEAST = {"beyond_chance": -np.inf, "overestimate": -1, "matched_gap": -1}
# How far a figure moves when the metric is drawn afresh.
SHIFTS = ("consistency_shift", "beyond_chance_shift")
VALIDATION = {"validation_consistency": "consistency", "validation_auc": "auc"}


def train_rivals(work: Work, *, repeat: int) -> list[dict[str, Any]]:
    own = _repeat(work.job.public_id, work, repeat)
    found = [_judge(own, candidate) for candidate in own.rivals()]
    for column in own.score_columns:
        scores = own.cases[column.name].to_numpy(float)
        row = {"point": f"score_{column.name}", "label": column.title}
        row |= {"method": "score", "model": "score"}
        found.append(_on_test(own, row, scores[own.test], natural_threshold(scores)))
    return found


def search(work: Work, *, repeat: int, weight: float) -> dict[str, Any]:
    own = _repeat(work.job.public_id, work, repeat)
    return _judge(own, own.search(weight))


def conclude(work: Work) -> Findings:
    outputs = [
        *(one for own in work.outputs("train_rivals") for one in own),
        *work.outputs("search"),
    ]
    columns = ["repeat", *NAMES, "file", *MEASURES, *VALIDATION]
    repeats = pd.DataFrame([output["row"] for output in outputs], columns=[*columns, *SHIFTS])
    by_group = pd.DataFrame([row for output in outputs for row in output["groups"]])
    headline = _headline(repeats)

    frontier = [
        own.iloc[0][[*NAMES, "file"]].to_dict()
        | {"headline": point == headline}
        | _beside_plain(own, repeats, MEASURES)
        | own[list(VALIDATION)].mean().to_dict()
        for point, own in repeats.groupby("point", sort=False)
    ]
    error_rates = list(_error_rates(by_group)) if len(by_group) else []
    # The headline is chosen on validation cases that other repeats test on. This choice is not.
    nested = pd.concat(own[own["point"] == _headline(own)] for _, own in repeats.groupby("repeat"))
    first = _repeat(work.job.public_id, work, 0)
    changes = _headline_rows(headline, frontier, error_rates)
    mark_harms(changes, first, _tested(outputs, PLAIN), _tested(outputs, headline))
    stored = {out["row"]["point"]: out for out in outputs if "model" in out}
    main = {
        name: TrainedModel.from_json(stored[point]["model"])
        for name, point in ((PLAIN, PLAIN), ("headline", headline))
    }
    predictions = predictions_csv(
        first.problem, main, lambda fewer: Repeat(fewer).candidate(headline).trained
    )
    return Findings(
        tables={
            "frontier": frontier,
            "headline": changes,
            "error_rates": error_rates,
            "calibration": list(_calibration(outputs, {PLAIN, headline})),
            "repeats": repeats.drop(columns=["file", *SHIFTS]),
        },
        facts={
            "outcome": work.columns[work.parameters["outcome"]].title,
            "event": first.problem.classes[1],
            "sizes": [len(first.train), len(first.validation), len(first.test)],
            "protected_in_metric": [
                work.columns[name].title
                for name in first.metric.columns
                if work.columns[name].protected
            ],
            "captured": first.chosen.captured,
            "judged": len(judged_cases(work)),
            "chosen_in_each_repeat": nested[["consistency", "auc"]].mean().to_dict(),
        },
        files={out["row"]["file"]: out["model"].encode() for out in stored.values()}
        | {PREDICTIONS_FILE: predictions},
    )


# A repeat's units mostly follow one another in a process, and can share its neighbours.
@lru_cache(maxsize=1)
def _repeat(job_id: str, work: Work, number: int) -> Repeat:
    return Repeat(prepare(work, number))


def _judge(repeat: Repeat, candidate: Candidate) -> dict[str, Any]:
    """The figures come from the very model that is offered for download."""
    model, rows = candidate.trained, repeat.validation
    scores = model.output(repeat.cases.iloc[rows])
    measures = comparing.measures(scores, repeat.positive[rows], repeat.neighbours["validation"])
    row = candidate.row | {name: measures[measure] for name, measure in VALIDATION.items()}
    found = _on_test(repeat, row, model.output(repeat.cases.iloc[repeat.test]))
    return found | {"model": model.to_json()} if repeat.problem.repeat == 0 else found


def _on_test(
    repeat: Repeat, row: Row, scores: np.ndarray, threshold: float = 0.5
) -> dict[str, Any]:
    positive, number = repeat.positive[repeat.test], {"repeat": repeat.problem.repeat + 1}
    likeness, redrawn = repeat.test_likeness, repeat.redrawn_likeness or repeat.test_likeness
    measures = comparing.measures(scores, positive, likeness.neighbours, threshold)
    for measure in (consistency, beyond_chance):
        name = measure.__name__
        measures[f"{name}_shift"] = measure(scores, redrawn.neighbours) - measures[name]

    ranks, band = percentile_ranks(scores), comparing.bands_of(scores)
    groups, bands = [], []
    for (column, group), everywhere in repeat.groups.items():
        members = everywhere[repeat.test]
        names = {"point": row["point"], "label": row["label"], "column": column, "group": group}
        gap, other = (
            one.matchings[column, group].gap(ranks) if (column, group) in one.matchings else np.nan
            for one in (likeness, redrawn)
        )
        rates = comparing.rates(scores[members], positive[members], threshold)
        groups.append(
            number | names | rates | {"matched_gap": gap, "matched_gap_shift": other - gap}
        )
        for fifth in np.unique(band[members]).tolist():
            own = members & (band == fifth)
            sums = {
                "cases": int(own.sum()),
                "scores": scores[own].sum(),
                "hits": int(positive[own].sum()),
            }
            bands.append(names | {"band": fifth} | sums)
    tested = {"case": repeat.test, "is_wrong": (scores > threshold) != positive}
    return {"row": number | row | measures, "groups": groups, "bands": bands, "tested": tested}


def _headline(repeats: pd.DataFrame) -> str:
    means = repeats.groupby("point", sort=False)[list(VALIDATION)].mean()
    return str(comparing.most_consistent(means.rename(columns=VALIDATION), PLAIN, AUC_TOLERANCE))


def _tested(outputs: list[dict[str, Any]], point: str) -> pd.DataFrame:
    """Each repeat's test cases in turn, and whether this model got them wrong."""
    own = (output["tested"] for output in outputs if output["row"]["point"] == point)
    return pd.concat(map(pd.DataFrame, own), ignore_index=True)


def _error_rates(by_group: pd.DataFrame) -> Iterator[Row]:
    names = ["point", "label", "column", "group"]
    for (point, label, column, group), own in by_group.groupby(names, sort=False):
        peers = by_group[(by_group["column"] == column) & (by_group["group"] == group)]
        row = dict(zip(names, (point, label, column, group), strict=True))
        yield row | _beside_plain(own, peers, BY_GROUP)


def _calibration(outputs: list[dict[str, Any]], points: set[str]) -> Iterator[Row]:
    """How often each group has the outcome in each fifth of these models' scores."""
    rows = [
        band for output in outputs if output["row"]["point"] in points for band in output["bands"]
    ]
    names = ["point", "label", "column", "group", "band"]
    for cells, own in pd.DataFrame(rows).groupby(names, sort=False) if rows else ():
        rate = comparing.share_over_splits(own["hits"].to_numpy(), own["cases"].to_numpy())
        yield (
            dict(zip(names, cells, strict=True))
            | {"cases": own["cases"].mean(), "mean_score": own["scores"].sum() / own["cases"].sum()}
            | rate.columns("outcome_rate")
        )


def _beside_plain(own: pd.DataFrame, everyone: pd.DataFrame, measures: Iterable[str]) -> Row:
    """Each measure's mean over the repeats, and its change from the plain model's in the same."""
    own, plain = own.set_index("repeat"), everyone[everyone["point"] == PLAIN].set_index("repeat")
    row: Row = {}
    for name in measures:
        least, shift = LEAST.get(name, 0), f"{name}_shift"
        level = comparing.interval_over_splits(own[name], name)
        change = comparing.interval_over_splits(own[name] - plain[name], name)
        if shift in own:
            level = with_metric_doubt(level, own[shift])
            change = with_metric_doubt(change, own[shift] - plain[shift])
        row |= level.within(least, 1).columns(name)
        row |= change.within(least - 1, 1 - least).columns(f"{name}_change")
    return row


def _headline_rows(headline: str, frontier: list[Row], error_rates: list[Row]) -> list[Row]:
    """The headline model beside the plain one, a measure to a row."""
    rows = []
    for table, measures in ((frontier, MEASURES), (error_rates, BY_GROUP)):
        plain, chosen = ([row for row in table if row["point"] == p] for p in (PLAIN, headline))
        rows += [
            {"measure": name, "column": after.get("column"), "group": after.get("group")}
            | {"plain": before[name], "headline": after[name], "change": after[f"{name}_change"]}
            | {end: after[f"{name}_change_{end}"] for end in ("low", "high")}
            for before, after in zip(plain, chosen, strict=True)
            for name in measures
            if name != "matched_gap" or not np.isnan(after[name])  # a reference group has none
        ]
    return rows
