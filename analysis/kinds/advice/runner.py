"""An `advice` job is one unit: every table is a few passes over the judgments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.advice import accuracy, influence
from analysis.kinds.advice.accuracy import Truth
from analysis.kinds.advice.judgments import (
    as_answers,
    before_and_after,
    check_scale,
    labels_of,
    looks_unscaled,
)
from analysis.kinds.shared.comparing import beside_first
from analysis.kinds.shared.groups import EVERYONE
from analysis.kinds.shared.seen import drawn_names, drawn_titles, groups_seen
from analysis.statistics.linearised import Estimate, mean
from survey.rules.questions import Question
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
    near = influence.least_gap(judgments, final)
    judgments = influence.with_weights(judgments, near)
    paired = judgments.dropna(subset="gap")
    truth = Truth.of(work, final if final.predicts else first, judgments)

    arms = Arms(work, judgments, final)
    weight = influence.corrected_weight(paired, paired, judgments)
    tables = {
        "influence": list(arms.influence(weight)),
        "moves": list(influence.moves(paired, near, final)),
        "conditions": list(arms.compared(truth)),
        **{name: [] for name in ("scores", "differences", "quality", "groups")},
    }
    if truth:
        tables |= accuracy.scores(truth, judgments)
        tables["quality"] = accuracy.by_quality(truth, paired, weight)
    if name := parameters["group"]:
        groups, is_drawn = groups_seen(work, judgments, name), name in drawn_names(instrument)
        tables["groups"] = list(influence.by_group(paired, groups, weight, is_drawn=is_drawn))
    if final.is_binary:
        _cut_to_shares(tables)
    facts = {
        "questions": [first.text, final.text],
        "type": final.type,
        "options": labels_of(final) if final.is_binary else None,
        "near": near,
        "may_be_unscaled": not column and looks_unscaled(judgments["advice"], final),
        "participants": judgments["participant"].nunique(),
        "cases": judgments["case"].nunique(),
        "judgments": len(judgments),
        "unpaired": arms.unpaired,
        "measures": truth.measures if truth else [],
        "drawn": drawn_titles(work),
        "has_imported": bool((answers.participants["origin"] == "imported").any()),
        **(truth.facts if truth else {}),
    }
    return Findings(tables, facts)


def _cut_to_shares(tables: dict[str, list[Row]]) -> None:
    """Of decisions, a mean answer or a plain weight is a share, and so lies between 0 and 1."""
    for name in ("influence", "conditions", "quality", "groups"):
        ends = ("weight_low", "weight_high") if name == "influence" else ("low", "high")
        for row in tables[name]:
            if row.get("measure") not in ("corrected_weight", "lean"):
                row |= {end: np.clip(row[end], 0, 1) for end in ends}


class Arms:
    """The judgments by condition. When each showed its advice is read from what was answered."""

    def __init__(self, work: Work, judgments: pd.DataFrame, final: Question) -> None:
        self._work, self._judgments, self._final = work, judgments, final
        answered = judgments.dropna(subset=["first", "final"], how="all")
        self._labels = {arm.key: arm.label for arm in work.answers.instrument.conditions}
        present = dict(iter(answered.groupby("condition")))
        self._members = {arm: present[arm] for arm in (*self._labels, *present) if arm in present}
        self._timing = {arm: _timing(own) for arm, own in self._members.items()}
        self._corrected_weights = {
            arm: self._corrected_weight(arm)
            for arm in self._members
            if self._timing[arm] != "never"
        }

    @property
    def unpaired(self) -> int:
        """Judgments that lack an answer or the advice, in conditions that ask twice."""
        twice = [arm for arm, timing in self._timing.items() if timing == "between"]
        return int(self._judgments["gap"][self._judgments["condition"].isin(twice)].isna().sum())

    def influence(self, overall: Estimate) -> Iterator[Row]:
        judgments = self._judgments
        paired = judgments.dropna(subset="gap")
        by_arm = [
            (arm, self._label(arm), self._timing[arm], paired[paired["condition"] == arm], estimate)
            for arm, estimate in self._corrected_weights.items()
            if arm
        ]
        everyone = (EVERYONE, "All", None, paired, overall)
        for arm, label, timing, own, estimate in [everyone, *by_arm]:
            yield {
                **{"condition": arm, "label": label, "shown": timing},
                **influence.influence(own),
                **estimate.interval(judgments).columns("corrected_weight"),
            }

    def compared(self, truth: Truth | None) -> Iterator[Row]:
        """Weights, and how good each condition's last answers were. One without advice leads."""
        if len(self._members) < 2:
            return
        arms = sorted(self._members, key=lambda arm: self._timing[arm] != "never")
        last = {
            arm: self._members[arm]["first" if self._timing[arm] == "never" else "final"]
            for arm in arms
        }
        found = {
            **{
                measure: {arm: truth.score(last[arm], measure) for arm in arms}
                for measure in (truth.measures if truth else ())
                if truth
            },
            "answer": {arm: mean(last[arm]) for arm in arms},
            "weight": {arm: mean(self._members[arm]["weight"]) for arm in arms},
            "corrected_weight": self._corrected_weights,
        }
        for measure, estimates in found.items():
            for row in beside_first(estimates, self._judgments, self._judgments["condition"]):
                names = {
                    key: self._label(row[key])
                    for key in ("group", "against")
                    if row[key] is not None
                }
                yield {"measure": measure, **row, **names}

    def _label(self, arm: str) -> str:
        return self._labels.get(arm, arm or "No condition")

    def _corrected_weight(self, arm: str) -> Estimate:
        """Where advice came first, other people's answers say what would have been said without."""
        own, judgments = self._members[arm], self._judgments
        if self._timing[arm] == "between":
            paired = own.dropna(subset="gap")
            return influence.corrected_weight(paired, paired, judgments)
        # Those who never saw any advice cannot have learned from it on earlier cases.
        withheld = [self._members[key] for key in self._members if self._timing[key] == "never"]
        others = pd.concat(withheld or [judgments]).dropna(subset="first")
        advice = as_answers(self._advice_by_case(arm, others), self._final, self._work.parameters)
        unaided = others.assign(advice=others["case"].map(advice))
        return influence.corrected_weight(own, unaided, judgments)

    def _advice_by_case(self, arm: str, others: pd.DataFrame) -> pd.Series:
        """What this condition would have shown about the cases that the others judged."""
        cases = self._work.cases.loc[others["case"].unique()]
        if column := self._work.parameters["advice"]:
            return cases[column]
        advice = self._work.answers.instrument.advice_for(arm)
        assert advice is not None
        rows = zip(cases.index, cases.to_dict("records"), strict=True)
        columns = self._work.job.case_set.columns
        numbers = [advice.number(advice.score(key, values, columns)) for key, values in rows]
        return pd.Series(numbers, cases.index, dtype=float)


def _timing(own: pd.DataFrame) -> str:
    if own["final"].isna().all():
        return "never"
    return "first" if own["first"].isna().all() else "between"
