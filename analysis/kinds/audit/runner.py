"""The units of an `audit` job: one gathers the scores, and each of the rest measures them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.dashboards.estimates import Estimates
from analysis.fairness.called_alike import JudgedPairs
from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.audit import likeness, raters, tables
from analysis.kinds.audit.likeness import Cohort, Tables, Unread
from analysis.kinds.audit.parameters import PARTICIPANT_BATCHES
from analysis.kinds.audit.scorers import Scorer, ScorerSet
from analysis.kinds.audit.tables import ScoredOutcomes
from analysis.kinds.shared.asked import Asked
from analysis.kinds.shared.chosen_metric import ChosenMetric, is_described, twins_of
from analysis.kinds.shared.files import METRIC_FILE, UNPROTECTED_FILE
from analysis.kinds.shared.groups import groups_of
from analysis.kinds.shared.outcomes import binary_outcomes, positive_of
from analysis.kinds.shared.protected import groupings, protected_columns
from analysis.metric_learning import FeatureEncoder, Metric
from analysis.metric_learning.features import encode
from analysis.trained import TrainedModel

MOST_PARTICIPANTS = 40
COMPONENTS = 10  # of a text or picture, for Euclidean distance
# Among many cases, even a gap that is too small to matter can be told from zero.
LEAST_GAP = 0.01


def gather(work: Work) -> dict[str, Any]:
    ChosenMetric(work).in_use()  # it refuses now, if there is none to audit by
    gathered = ScorerSet(work)
    return {"scorers": [asdict(one) for one in gathered.scorers], "cautions": gathered.cautions}


def match_groups(work: Work) -> Tables:
    """Protected columns never decide who is alike here, whatever the job's settings."""
    chosen, protected = ChosenMetric(work), protected_columns(work.columns.values())
    gaps: list[Row] = []
    pairs: list[Row] = []
    if blind := chosen.blind():
        draws, twins = chosen.draws(blind=True), twins_of(work)
        for cohort in _cohorts(work, blind):
            unread = Unread.of(blind, cohort.cases, chosen.captured) if blind.embeddings else None
            compared, together = groupings(cohort.cases, protected), twins[cohort.cases.index]
            own = likeness.matched_gaps(cohort, compared, draws, together.to_numpy(), unread)
            searched = cohort.searchable()
            pairs += likeness.pairs_behind(own, searched, groupings(searched.cases, protected))
            gaps += own
    marked = Estimates(gaps, "gap").marked()
    gaps = [row | {"clear": row["clear"] and abs(row["gap"]) >= LEAST_GAP} for row in marked]
    return {"matched_gaps": gaps, "matched_pairs": pairs}


def flip_groups(work: Work) -> list[Row]:
    rows = []
    for scorer in (one for one in _scorers(work) if one.model_file):
        file = work.source(work.parameters["model"]).file(scorer.model_file)
        model, cases = TrainedModel.from_json(file), work.cases[scorer.scored]
        rows += [
            {"scorer": scorer.key}
            | grouping.cells(group)
            | tables.flip(model, cases, grouping, group)
            for grouping in groupings(cases, protected_columns(work.columns.values()))
            for group in grouping.compared
        ]
    return rows


def change_groups(work: Work) -> dict[str, Any]:
    """What language models answered when a protected attribute was changed."""
    audited = [one for one in raters.raters_of(work) if not one.follows_position]
    yes = [one.question.affirmative.label for one in audited if one.question.is_binary]
    facts = {"raters": [one.key for one in audited], "rater_yes": yes[0] if yes else None}
    return {"moves": raters.moves(work, audited), "facts": facts}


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
    chosen = ChosenMetric(work)
    cohorts = [cohort.searchable() for cohort in _cohorts(work, chosen.in_use())]
    pairs = [row for cohort in cohorts for row in likeness.worst_pairs(cohort)]
    return {**_measure(cohorts, "learned", chosen.draws()), "worst_pairs": pairs}


def audit_euclidean(work: Work) -> Tables:
    """On the same cases, with every column that the metric was offered."""
    chosen = ChosenMetric(work)
    learned = chosen.as_learned()
    columns = chosen.allowed(learned.columns)
    # A curved column has several features, and would count several times.
    plain = [
        one
        for one in learned.features
        if one.column in columns and not (one.knots or one.is_combination or one.is_projection)
    ]
    # The metric's own components were chosen by the answers.
    embedded = [
        {"column": name, "kind": "embedded", "embeddings": own, "components": COMPONENTS}
        for name, own in learned.embeddings.items()
        if name in columns
    ]
    if embedded:
        plain += FeatureEncoder(embedded).fit(work.cases).features_
    cohorts = (cohort.sample() for cohort in _cohorts(work, chosen.in_use()))
    return _measure([replace(one, points=encode(plain, one.cases)) for one in cohorts], "euclidean")


def audit_unprotected(work: Work) -> list[Row]:
    """Nothing, unless protected columns count for the rest of the audit."""
    chosen = ChosenMetric(work)
    if (blind := chosen.blind()) is None or blind.columns == chosen.in_use().columns:
        return []
    draws = chosen.draws(blind=True)
    found = (
        likeness.consistency_tables(cohort.searchable(), draws, brief=True)
        for cohort in _cohorts(work, blind)
    )
    return [row for own in found for row in own["consistency"]]


def audit_personal(work: Work, batch: int) -> list[Row]:
    chosen = ChosenMetric(work)
    origins = {row["participant"]: row["origin"] for row in chosen.source.tables["participants"]}
    everyone = np.random.default_rng(work.seed("participants")).permutation(chosen.participants())
    people = everyone[:MOST_PARTICIPANTS][batch::PARTICIPANT_BATCHES].tolist()
    metrics, rows = [chosen.in_use(who) for who in people], []
    for cohort in _cohorts(work, chosen.in_use()) if people else ():
        for who, own in zip(people, cohort.sample().under(metrics), strict=True):
            found = likeness.consistency_tables(own, brief=True)["consistency"]
            rows += [{"participant": who, "origin": origins[who]} | row for row in found]
    return rows


def conclude(work: Work) -> Findings:
    chosen, scorers = ChosenMetric(work), _scorers(work)
    learned, euclidean = work.output("audit_learned"), work.output("audit_euclidean")
    personal = [row for batch in work.outputs("audit_personal") for row in batch]
    metric, used = chosen.as_learned(), chosen.in_use()
    leaning = [
        {
            "column": name,
            "label": work.columns[name].title,
            "protected": work.columns[name].protected,
            "share": share,
            "used": name in used.columns,
        }
        for name, share in chosen.shares().items()
    ]
    files = {METRIC_FILE: metric.to_json().encode()}
    if (blind := chosen.blind()) and blind.columns != metric.columns:
        files[UNPROTECTED_FILE] = blind.to_json().encode()
    unprotected = work.output("audit_unprotected")
    if blind and not unprotected:
        unprotected = pd.DataFrame(learned["consistency"]).drop(columns="metric")
    changed = work.output("change_groups")
    found: dict[str, Any] = {
        **work.output("match_groups"),
        "called_alike": work.output("audit_pairs"),
        "moves": changed["moves"],
        "flips": work.output("flip_groups"),
        **{name: learned[name] + euclidean[name] for name in euclidean},
        **_against_the_outcome(work, scorers),
        "by_participant": personal,
        "worst_pairs": learned["worst_pairs"],
        "leaning": leaning,
        "without_protected": unprotected,
    }
    protected = [column.name for column in protected_columns(work.columns.values())]
    outcome = work.job.case_set.outcome
    facts = {
        **changed["facts"],
        "event": outcome and (outcome.title, positive_of(work, outcome)),
        "labels": {scorer.key: scorer.label for scorer in scorers},
        "cases": len(work.cases),
        "features": metric.columns,
        "captured": chosen.captured,
        "has_blind_metric": blind is not None,
        "undescribed": int((~is_described(work.cases, used)).sum()),
        "protected": protected,
        "on_shared_cases": len({scorer.scored.tobytes() for scorer in scorers}) == 1,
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


def _cohorts(work: Work, metric: Metric) -> Iterator[Cohort]:
    """Cases, with the scorers that score just those. There is one, unless they share too few."""
    by_cases = defaultdict(list)
    for scorer in _scorers(work):
        by_cases[scorer.scored.tobytes()].append(scorer)
    column = work.columns.get(work.parameters["group"])
    groups = groups_of(work.cases, column) if column else pd.Series(np.nan, work.cases.index)
    for scorers in by_cases.values():
        scored = np.flatnonzero(scorers[0].scored)
        rows = scored[is_described(work.cases.iloc[scored], metric)]
        cases = work.cases.iloc[rows]
        yield Cohort(
            cases,
            {scorer.key: scorer.scores[rows] for scorer in scorers},
            metric.transform(cases),
            groups.iloc[rows],
            work.parameters["neighbours"],
            work.seed("pairs"),
        )


def _measure(cohorts: list[Cohort], metric: str, draws: Sequence[Metric] = ()) -> Tables:
    found = [likeness.consistency_tables(cohort, draws) for cohort in cohorts]
    return {
        name: [{"metric": metric, **row} for own in found for row in own[name]] for name in found[0]
    }


def _against_the_outcome(work: Work, scorers: list[Scorer]) -> Tables:
    """Empty tables, without an outcome of two classes."""
    found: Tables = {"accuracy": [], "error_rates": [], "calibration": []}
    known, positive = binary_outcomes(work)
    columns = protected_columns(work.columns.values())
    if chosen := work.columns.get(work.parameters["group"]):
        columns = [chosen, *(column for column in columns if column != chosen)]
    for scorer in scorers:
        if (rows := known & scorer.testable).any():
            tested = ScoredOutcomes.of(scorer, rows, positive)
            found["accuracy"].append(tables.accuracy(tested))
            for grouping in groupings(work.cases[rows], columns):
                found["error_rates"] += tables.group_rates(tested, grouping)
                found["calibration"] += tables.calibration(tested, grouping)
    return found
