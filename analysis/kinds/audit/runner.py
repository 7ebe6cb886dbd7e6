"""The units of an `audit` job: one for each way of measuring distance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.audit import tables
from analysis.kinds.audit.files import METRIC_FILE, UNPROTECTED_FILE
from analysis.kinds.audit.parameters import PARTICIPANT_BATCHES
from analysis.kinds.audit.scorers import Scorer, scorers_of
from analysis.kinds.audit.tables import Neighbourhood
from analysis.kinds.shared.chosen_metric import ChosenMetric
from analysis.kinds.shared.groups import groups_of
from analysis.statistics.consistency import nearest_cases

MOST_PARTICIPANTS = 40


def audit_learned(work: Work) -> dict[str, list[Row]]:
    points = ChosenMetric(work).in_use().transform(work.cases)
    near = list(_neighbourhoods(work, scorers_of(work), points))
    pairs = [row for one in near for row in tables.worst_pairs(one, work.cases.index)]
    return {**_measure(work, near, "learned"), "worst_pairs": pairs}


def audit_euclidean(work: Work) -> dict[str, list[Row]]:
    points = ChosenMetric(work).in_use().encode(work.cases)
    return _measure(work, list(_neighbourhoods(work, scorers_of(work), points)), "euclidean")


def audit_unprotected(work: Work) -> list[Row]:
    chosen = ChosenMetric(work)
    metric = chosen.in_use()
    if (blind := chosen.unprotected(metric)) in (None, metric):
        return []
    near = _neighbourhoods(work, scorers_of(work), blind.transform(work.cases))
    return [tables.consistency(one) for one in near]


def audit_personal(work: Work, batch: int) -> list[Row]:
    chosen, scorers = ChosenMetric(work), scorers_of(work)
    origins = {row["participant"]: row["origin"] for row in chosen.source.tables["participants"]}
    everyone = np.random.default_rng(work.seed("participants")).permutation(chosen.participants())
    return [
        {"participant": who, "origin": origins[who], **tables.consistency(one)}
        for who in everyone[:MOST_PARTICIPANTS][batch::PARTICIPANT_BATCHES].tolist()
        for one in _neighbourhoods(work, scorers, chosen.in_use(who).transform(work.cases))
    ]


def conclude(work: Work) -> Findings:
    chosen, scorers = ChosenMetric(work), scorers_of(work)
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
        **{name: learned[name] + euclidean[name] for name in euclidean},
        "accuracy": tables.accuracy(scorers, work.cases, work.job.case_set.outcome),
        "by_participant": sorted(personal, key=lambda row: row["participant"]),
        "worst_pairs": learned["worst_pairs"],
        "leaning": leaning,
        "without_protected": work.output("audit_unprotected"),
    }
    facts = {
        "labels": {scorer.key: scorer.label for scorer in scorers},
        "cases": len(work.cases),
        "features": metric.columns,
    }
    return Findings(found, facts, files)


def _neighbourhoods(
    work: Work, scorers: list[Scorer], points: np.ndarray
) -> Iterator[Neighbourhood]:
    """Each scorer's cases with their neighbours, found once for those that score the same cases."""
    found: dict[bytes, np.ndarray] = {}
    for scorer in scorers:
        rows = scorer.rows
        if (key := rows.tobytes()) not in found:
            found[key] = nearest_cases(
                points[rows], work.parameters["neighbours"], work.seed("ties")
            )
        yield Neighbourhood(scorer.key, rows, points[rows], scorer.scores[rows], found[key])


def _measure(work: Work, near: list[Neighbourhood], metric: str) -> dict[str, list[Row]]:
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
