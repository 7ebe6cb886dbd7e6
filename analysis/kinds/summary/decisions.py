"""Tables about the decision: against the rating, and against the outcome."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.statistics.intervals import Interval, mean_interval, proportion_interval
from survey.rules.questions import Question

EVERYONE = "all"
PARTICIPANTS = "Participants"
MAJORITY = "Majority vote"


def by_rating(judgments: pd.DataFrame, rating: Question | None) -> list[Row]:
    """The share of yes decisions at each rating, over the participants who used that rating."""
    shares = judgments.dropna(subset=["rating", "yes"]).groupby(["rating", "participant"])["yes"]
    return [
        {
            "rating": int(number),
            "label": rating.options[int(number) - 1].label,
            "mean": own.mean(),
            "min": own.min(),
            "max": own.max(),
            "participants": len(own),
        }
        for number, own in shares.mean().groupby("rating")
        if rating
    ]


def accuracy(judgments: pd.DataFrame, origins: pd.Series) -> list[Row]:
    """Each participant's share of right decisions, after the mean over participants."""
    marked = judgments.dropna(subset="right")
    if marked.empty:
        return []
    right = marked["right"]
    shares = pd.DataFrame(
        {
            "overall": right,
            "high_confidence": right.where(marked["confident"] == 1),
            "low_confidence": right.where(marked["confident"] == 0),
        }
    )
    shares = shares.groupby(marked["participant"]).mean()
    shares = shares.loc[sorted(shares.index, key=lambda key: (len(key), key))]  # 2 before 10
    return [
        {"participant": EVERYONE, "origin": None, **shares.mean()},
        *({"participant": key, "origin": origins[key], **own} for key, own in shares.iterrows()),
    ]


class Truth:
    """The judged cases' outcomes. An alarm is the decision that is right for the higher outcome.

    A judge other than a participant is given as each case's alarm: 1, 0, or 0.5 for a tied vote.
    """

    def __init__(self, decision: Question, outcomes: pd.Series) -> None:
        self.alarm = max(decision.options, key=lambda option: (option.correct_for or "").casefold())
        self.happened = outcomes.str.casefold() == (self.alarm.correct_for or "").casefold()

    def majority_alarm(self, judgments: pd.DataFrame) -> pd.Series:
        marked = judgments.dropna(subset="right")
        votes = (marked["decision"] == self.alarm.key).groupby(marked["case"]).mean()
        return (np.sign(votes - 0.5) + 1) / 2

    def judges(self, judgments: pd.DataFrame, guesses: Mapping[str, pd.Series]) -> list[Row]:
        estimates = self._rates(judgments, guesses, self.happened.index)
        return [{"judge": judge, **right.columns("accuracy")} for judge, right in estimates.items()]

    def errors(
        self, judgments: pd.DataFrame, guesses: Mapping[str, pd.Series], groups: pd.Series
    ) -> list[Row]:
        rows = []
        for group, happened in self.happened.groupby(groups, observed=True):
            negatives = self._rates(judgments, guesses, happened.index[~happened])
            positives = self._rates(judgments, guesses, happened.index[happened])
            for judge in negatives:
                row = {"group": group, "judge": judge, "cases": len(happened)}
                for error, right in (("fpr", negatives[judge]), ("fnr", positives[judge])):
                    row |= right.complement().columns(error)
                rows.append(row)
        return rows

    def _rates(
        self, judgments: pd.DataFrame, guesses: Mapping[str, pd.Series], cases: pd.Index
    ) -> dict[str, Interval]:
        """Each judge's share of right decisions on these cases."""
        own = judgments[judgments["case"].isin(cases)].groupby("participant")["right"].mean()
        rates = {PARTICIPANTS: Interval(*np.clip(mean_interval(own), 0, 1))}
        for judge, alarms in guesses.items():
            wrong = (alarms.reindex(cases) - self.happened[cases]).abs()
            rates[judge] = proportion_interval(1 - wrong)
        return rates
