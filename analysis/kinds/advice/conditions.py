"""The judgments by condition. When each showed its advice is read from what was answered."""

from collections.abc import Iterator

import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.advice.accuracy import Truth
from analysis.kinds.advice.influence import plain_figures
from analysis.kinds.advice.judgments import as_answers
from analysis.kinds.advice.weights import Weights
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.comparing import beside_first
from analysis.kinds.shared.groups import EVERYONE
from analysis.statistics.linearised import mean
from survey.rules.questions import Question


class Conditions:
    def __init__(self, work: Work, judgments: pd.DataFrame, final: Question) -> None:
        self._work, self._judgments, self._final = work, judgments, final
        answered = judgments.dropna(subset=["first", "final"], how="all")
        self._labels = {arm.key: arm.label for arm in work.answers.instrument.conditions}
        present = dict(iter(answered.groupby("condition")))
        self._members = {arm: present[arm] for arm in (*self._labels, *present) if arm in present}
        self._timing = {arm: _timing(own) for arm, own in self._members.items()}
        self.weights = {
            arm: self._weights(arm) for arm in self._members if self._timing[arm] != "never"
        }

    @property
    def unpaired(self) -> int:
        """Judgments that lack an answer or the advice, in conditions that ask twice."""
        twice = [arm for arm, timing in self._timing.items() if timing == "between"]
        return int(self._judgments["gap"][self._judgments["condition"].isin(twice)].isna().sum())

    def influence(self, overall: Weights) -> Iterator[Row]:
        paired = self._judgments.dropna(subset="gap")
        by_arm = [
            (arm, self._label(arm), self._timing[arm], paired[paired["condition"] == arm], weights)
            for arm, weights in self.weights.items()
            if arm
        ]
        for arm, label, timing, own, weights in [(EVERYONE, "All", None, paired, overall), *by_arm]:
            weight = weights.advice.clustered(self._judgments)
            yield {
                **{"condition": arm, "label": label, "shown": timing},
                **weight.interval().columns("weight"),
                "p": weight.p_value(),
                **plain_figures(own),
            }

    def compared(self, truth: Truth | None, arms: Arms) -> Iterator[Row]:
        """Weights, and how good each condition's last answers were. One without advice leads."""
        groups = self._judgments["participant"].map(arms.groups)
        own = self
        if groups.isna().any():
            own = Conditions(self._work, self._judgments[groups.notna()], self._final)
        members, timing = own._members, own._timing
        if len(members) < 2:
            return
        keys = sorted(members, key=lambda arm: timing[arm] != "never")
        last = {arm: members[arm]["first" if timing[arm] == "never" else "final"] for arm in keys}
        found = {
            "weight": {arm: weights.advice for arm, weights in own.weights.items()},
            **{
                measure: {arm: truth.score(last[arm], measure) for arm in keys}
                for measure in (truth.measures if truth else ())
                if truth
            },
            "answer": {arm: mean(last[arm]) for arm in keys},
            "plain_weight": {arm: mean(members[arm]["ratio"]) for arm in keys},
        }
        for measure, estimates in found.items():
            labelled = {self._label(arm): estimate for arm, estimate in estimates.items()}
            for row in beside_first(labelled, self._judgments, groups, arms=arms):
                yield {"measure": measure, **row}

    def _label(self, arm: str) -> str:
        return self._labels.get(arm, arm or "No condition")

    def _weights(self, arm: str) -> Weights:
        """Where advice came first, other people's answers say what would have been said without."""
        own = self._members[arm]
        if self._timing[arm] == "between":
            paired = own.dropna(subset="gap")
            return Weights.of(paired, paired)
        # Those who never saw any advice cannot have learned from it on earlier cases.
        withheld = [self._members[key] for key in self._members if self._timing[key] == "never"]
        others = pd.concat(withheld or [self._judgments]).dropna(subset="first")
        advice = as_answers(self._advice_by_case(arm, others), self._final, self._work.parameters)
        return Weights.of(own, others.assign(advice=others["case"].map(advice)))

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
