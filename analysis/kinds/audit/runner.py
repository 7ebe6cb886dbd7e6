"""The units of an `audit` job: one gathers the scores, and each of the rest measures them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness.called_alike import JudgedPairs
from analysis.fairness.matching import Matching
from analysis.fairness.neighbours import nearest_cases
from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.audit import tables
from analysis.kinds.audit.parameters import PARTICIPANT_BATCHES
from analysis.kinds.audit.scorers import Lineup, Scorer
from analysis.kinds.audit.tables import Neighbourhood, Trial
from analysis.kinds.shared.asked import Asked
from analysis.kinds.shared.chosen_metric import ChosenMetric
from analysis.kinds.shared.files import METRIC_FILE, UNPROTECTED_FILE
from analysis.kinds.shared.groups import groups_of
from analysis.kinds.shared.protected import groupings, protected_columns
from analysis.kinds.shared.targets import binary_outcomes
from analysis.trained import TrainedModel

MOST_PARTICIPANTS = 40

Tables = dict[str, list[Row]]


def gather(work: Work) -> dict[str, Any]:
    lineup = Lineup(work)
    return {"scorers": [asdict(one) for one in lineup.scorers], "cautions": lineup.cautions}


def match_groups(work: Work) -> Tables:
    """Protected columns never decide who is alike here, whatever the job's settings."""
    chosen = ChosenMetric(work)
    found: Tables = {"matched_gaps": [], "matched_pairs": []}
    if (blind := chosen.unprotected(chosen.as_learned())) is None:
        return found
    for cases, scorers in _cohorts(work):
        points = blind.transform(cases)
        for grouping in groupings(cases, protected_columns(work.columns.values())):
            for group in grouping.compared:
                ours, theirs = grouping.members[group], grouping.members[grouping.reference]
                matching = Matching(points, ours, theirs)
                sizes = {"group_cases": ours.sum(), "reference_cases": theirs.sum()}
                for scorer in scorers:
                    row = tables.comparison(scorer, grouping, group)
                    scores = scorer.scores[scorer.scored]
                    found["matched_gaps"].append(row | tables.matched_gap(scores, matching) | sizes)
                    pairs = tables.matched_pairs(scores, matching, cases.index)
                    found["matched_pairs"] += [row | pair for pair in pairs]
    return found


def flip_groups(work: Work) -> list[Row]:
    rows = []
    for scorer in (one for one in _scorers(work) if one.model_file):
        file = work.source(work.parameters["model"]).file(scorer.model_file)
        model, cases = TrainedModel.from_json(file), work.cases[scorer.scored]
        rows += [
            tables.comparison(scorer, grouping, group) | tables.flip(model, cases, grouping, group)
            for grouping in groupings(cases, protected_columns(work.columns.values()))
            for group in grouping.compared
        ]
    return rows


def audit_pairs(work: Work) -> list[Row]:
    """On the pairs that the metric's participants judged, whatever it was learned from."""
    if work.job.study.protocol.instrument.comparisons is None:
        return []
    asked = Asked.of(Work(ChosenMetric(work).source.job).answers, work.cases)
    ends = work.cases.index.get_indexer(asked.cases.index)[asked.questions[:, :2]]
    rows: list[Row] = []
    for scorer in _scorers(work):
        own = asked.is_pair & scorer.scored[ends].all(axis=1) & (ends[:, 0] != ends[:, 1])
        rows += tables.called_alike(
            scorer, JudgedPairs(ends[own], asked.alike[own], asked.rater[own])
        )
    return rows


def audit_learned(work: Work) -> Tables:
    near = list(_neighbourhoods(work, ChosenMetric(work).in_use().transform(work.cases)))
    pairs = [row for one in near for row in tables.worst_pairs(one)]
    return {**_measure(work, near, "learned"), "worst_pairs": pairs}


def audit_euclidean(work: Work) -> Tables:
    points = ChosenMetric(work).in_use().encode(work.cases)
    return _measure(work, list(_neighbourhoods(work, points)), "euclidean")


def audit_unprotected(work: Work) -> list[Row]:
    chosen = ChosenMetric(work)
    metric = chosen.in_use()
    if (blind := chosen.unprotected(metric)) in (None, metric):
        return []
    return [tables.consistency(one) for one in _neighbourhoods(work, blind.transform(work.cases))]


def audit_personal(work: Work, batch: int) -> list[Row]:
    chosen = ChosenMetric(work)
    origins = {row["participant"]: row["origin"] for row in chosen.source.tables["participants"]}
    everyone = np.random.default_rng(work.seed("participants")).permutation(chosen.participants())
    return [
        {"participant": who, "origin": origins[who], **tables.consistency(one)}
        for who in everyone[:MOST_PARTICIPANTS][batch::PARTICIPANT_BATCHES].tolist()
        for one in _neighbourhoods(work, chosen.in_use(who).transform(work.cases))
    ]


def conclude(work: Work) -> Findings:
    chosen, scorers = ChosenMetric(work), _scorers(work)
    learned, euclidean = work.output("audit_learned"), work.output("audit_euclidean")
    personal = [row for batch in work.outputs("audit_personal") for row in batch]
    metric = chosen.as_learned()
    leaning = [
        {
            "column": name,
            "label": work.columns[name].title,
            "protected": work.columns[name].protected,
            "share": share,
        }
        for name, share in chosen.shares().items()
    ]
    files = {METRIC_FILE: metric.to_json().encode()}
    if (blind := chosen.unprotected(metric)) and blind != metric:
        files[UNPROTECTED_FILE] = blind.to_json().encode()
    found: dict[str, Any] = {
        **work.output("match_groups"),
        # An audit that was queued by an earlier release has no such unit.
        "called_alike": [row for rows in work.outputs("audit_pairs") for row in rows],
        "flips": work.output("flip_groups"),
        **{name: learned[name] + euclidean[name] for name in euclidean},
        **_against_the_outcome(work, scorers),
        "by_participant": sorted(personal, key=lambda row: row["participant"]),
        "worst_pairs": learned["worst_pairs"],
        "leaning": leaning,
        "without_protected": work.output("audit_unprotected"),
    }
    protected = [column.name for column in protected_columns(work.columns.values())]
    facts = {
        "labels": {scorer.key: scorer.label for scorer in scorers},
        "cases": len(work.cases),
        "features": metric.columns,
        "protected": protected,
        "on_shared_cases": len(list(_cohorts(work))) == 1,
        "cautions": work.output("gather")["cautions"],
        "commonest_share": {
            scorer.key: pd.Series(scorer.scores).value_counts(normalize=True).max()
            for scorer in scorers
        },
        "held_out": {
            scorer.key: bool(scorer.testable.sum() < scorer.scored.sum()) for scorer in scorers
        },
    }
    return Findings(found, facts, files)


def _scorers(work: Work) -> list[Scorer]:
    return [Scorer(**fields) for fields in work.output("gather")["scorers"]]


def _cohorts(work: Work) -> Iterator[tuple[pd.DataFrame, list[Scorer]]]:
    """Cases, with the scorers that score just those. There is one, unless they share too few."""
    cohorts = defaultdict(list)
    for scorer in _scorers(work):
        cohorts[scorer.scored.tobytes()].append(scorer)
    return ((work.cases[scorers[0].scored], scorers) for scorers in cohorts.values())


def _neighbourhoods(work: Work, points: np.ndarray) -> Iterator[Neighbourhood]:
    for cases, scorers in _cohorts(work):
        rows = scorers[0].scored
        neighbours = nearest_cases(points[rows], work.parameters["neighbours"])
        for scorer in scorers:
            yield Neighbourhood(scorer.key, cases, points[rows], scorer.scores[rows], neighbours)


def _measure(work: Work, near: list[Neighbourhood], metric: str) -> Tables:
    column = work.columns.get(work.parameters["group"])
    groups = groups_of(work.cases, column) if column else None
    found = {
        "consistency": [tables.consistency(one) for one in near],
        "by_group": [
            row for one in near if groups is not None for row in tables.by_group(one, groups)
        ],
        "gap_by_distance": [row for one in near for row in tables.gaps(one, work.seed("pairs"))],
    }
    return {name: [{"metric": metric, **row} for row in rows] for name, rows in found.items()}


def _against_the_outcome(work: Work, scorers: list[Scorer]) -> Tables:
    """Empty tables, without an outcome of two classes."""
    found: Tables = {"accuracy": [], "error_rates": [], "calibration": []}
    known, positive = binary_outcomes(work)
    columns = protected_columns(work.columns.values())
    if chosen := work.columns.get(work.parameters["group"]):
        columns = [chosen, *(column for column in columns if column != chosen)]
    for scorer in scorers:
        if (rows := known & scorer.testable).any():
            trial = Trial.of(scorer, rows, positive)
            found["accuracy"].append(tables.accuracy(trial))
            for grouping in groupings(work.cases[rows], columns):
                found["error_rates"] += tables.group_rates(trial, grouping)
                found["calibration"] += tables.calibration(trial, grouping)
    return found
