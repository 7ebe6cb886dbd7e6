"""An `advice` job is one unit: every table is a few passes over the judgments."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.advice import accuracy, influence
from analysis.kinds.advice.accuracy import Truth
from analysis.kinds.advice.conditions import Conditions
from analysis.kinds.advice.judgments import as_answers, before_and_after, check_scale, labels_of
from analysis.kinds.advice.others import features_of, others_first
from analysis.kinds.advice.weights import Weights
from analysis.kinds.shared.comparing import compared_arms, mark_clear
from analysis.kinds.shared.seen import drawn_names, drawn_titles, groups_seen
from survey.rules.shown import ADVICE


def conclude(work: Work) -> Findings:
    answers, parameters, instrument = work.answers, work.parameters, work.answers.instrument
    first, final = (instrument.question(parameters[name]) for name in ("first", "final"))
    assert first is not None
    assert final is not None
    judgments = before_and_after(answers, parameters)
    column = parameters["advice"]
    advice = judgments["case"].map(work.cases[column]) if column else answers.shown[ADVICE]
    judgments["advice"] = as_answers(advice, final, parameters).where(judgments["final"].notna())
    check_scale(judgments["advice"], final)
    judgments["others"] = others_first(judgments, features_of(work, judgments))
    near = influence.least_gap(judgments, final)
    judgments = influence.with_moves(judgments, near)
    paired = judgments.dropna(subset="gap")
    truth = Truth.of(work, final if final.predicts else first, judgments)

    conditions, weights = Conditions(work, judgments, final), Weights.of(paired, paired)
    arms = compared_arms(work)
    tables = {
        "influence": list(conditions.influence(weights)),
        "moves": list(influence.moves(paired, near, final)),
        "conditions": list(conditions.compared(truth, arms)) if arms else [],
        **{name: [] for name in ("scores", "differences", "quality", "groups")},
    }
    if truth:
        tables |= accuracy.scores(truth, judgments)
        tables["quality"] = accuracy.by_quality(truth, paired, weights)
    if name := parameters["group"]:
        groups, is_drawn = groups_seen(work, judgments, name), name in drawn_names(instrument)
        tables["groups"] = list(influence.by_group(paired, groups, weights, is_drawn=is_drawn))
    if final.is_binary:
        _cut_to_shares(tables)
    mark_clear(_claims(tables, truth.measures[:1] if truth else ()))
    facts = {
        "questions": [first.text, final.text],
        "type": final.type,
        "options": labels_of(final) if final.is_binary else None,
        "near": near,
        "participants": judgments["participant"].nunique(),
        "cases": judgments["case"].nunique(),
        "judgments": len(judgments),
        "unpaired": conditions.unpaired,
        "obstacles": {arm: own.obstacle for arm, own in conditions.weights.items()},
        "arms": arms and arms.facts(),
        "measures": truth.measures if truth else [],
        "drawn": drawn_titles(work),
        **(truth.facts if truth else {}),
    }
    return Findings(tables, facts)


def _claims(tables: dict[str, list[Row]], main: Sequence[str]) -> Iterator[Row]:
    """The rows that the page puts into words. Of accuracy's measures, that is the `main` one."""
    yield from tables["influence"]
    yield from tables["quality"]
    yield from (row for row in tables["groups"] if row["measure"] in influence.CONFIRMED_BY)
    yield from (row for row in tables["conditions"] if row["measure"] in ("weight", *main))
    for row in tables["differences"]:
        if row["measure"] in main and row["against"] in ("first", "advice"):
            yield row


def _cut_to_shares(tables: dict[str, list[Row]]) -> None:
    """Of decisions, a mean answer or a plain weight is a share, and so lies between 0 and 1."""
    for name in ("influence", "conditions", "quality", "groups"):
        prefix = "plain_weight_" if name == "influence" else ""
        for row in tables[name]:
            if row.get("measure") not in ("weight", "lean"):
                row |= {prefix + end: np.clip(row[prefix + end], 0, 1) for end in ("low", "high")}
