"""Tables about the decision: against the rating, and against the outcome."""

from collections.abc import Mapping

import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.shared.comparing import beside_first
from analysis.kinds.shared.groups import EVERYONE
from analysis.statistics.intervals import ConfidenceInterval, proportion_interval
from analysis.statistics.linearised import mean_by_person
from analysis.statistics.two_way import Mean, majority_share
from survey.rules.columns import plain_event
from survey.rules.questions import Question

PARTICIPANTS = "Participants"
MAJORITY = "Majority vote"


def by_rating(judgments: pd.DataFrame, rating: Question | None) -> list[Row]:
    """The share of yes decisions at each rating or band, over the participants who used it."""
    both = judgments.dropna(subset=["rating", "yes"])
    if rating is None or both.empty:
        return []
    shares = both.groupby([both["band"].cat.codes.rename("place"), "participant"])["yes"]
    return [
        {
            "rating": place + rating.first_point,
            "label": both["band"].cat.categories[place],
            "mean": own.mean(),
            "min": own.min(),
            "max": own.max(),
            "participants": len(own),
        }
        for place, own in shares.mean().groupby("place")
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


class CaseOutcomes:
    """The judged cases' outcomes. An alarm is the decision that is right for the event.

    `scores` holds, under its name, whether each score raises the alarm for each case.
    """

    def __init__(self, decision: Question, outcomes: pd.Series, positive: str) -> None:
        by_outcome = {(option.correct_for or "").casefold(): option for option in decision.options}
        # Among more outcomes than two, none is stored as the event.
        event = positive.casefold() or plain_event(by_outcome)
        self.alarm = by_outcome.get(event) or by_outcome[max(by_outcome)]
        self.happened = outcomes.str.casefold() == (self.alarm.correct_for or "").casefold()

    def judges(self, judgments: pd.DataFrame, scores: Mapping[str, pd.Series]) -> list[Row]:
        estimates = self._rates(judgments, scores, self.happened.index)
        return [{"judge": judge, **right.columns("accuracy")} for judge, right in estimates.items()]

    def paired(self, judgments: pd.DataFrame, scores: Mapping[str, pd.Series]) -> list[Row]:
        """Participants' accuracy minus each score's, on the very cases that each of them judged."""
        rows = []
        for name, alarms in scores.items():
            gaps = judgments["right"] - judgments["case"].map(self._marks(alarms)).astype(float)
            mean = Mean.of(judgments, gaps)
            found = mean.interval().within(-1, 1).cells("difference") | {"p": mean.p_value()}
            rows.append({"judge": PARTICIPANTS, "score": name, **found, "cases": len(mean.by_case)})
        return rows

    def errors(
        self, judgments: pd.DataFrame, scores: Mapping[str, pd.Series], groups: pd.Series
    ) -> list[Row]:
        """`groups` has each judgment's, since a case may have been shown in several."""
        rows = []
        for group, own in judgments.dropna(subset="right").groupby(groups, observed=True):
            happened = self.happened[self.happened.index.isin(own["case"])]
            negatives = self._rates(own, scores, happened.index[~happened])
            positives = self._rates(own, scores, happened.index[happened])
            for judge in negatives:
                row = {"group": group, "judge": judge, "cases": len(happened)}
                for error, right in (("fpr", negatives[judge]), ("fnr", positives[judge])):
                    row |= right.complement().columns(error)
                rows.append(row)
        return rows

    def error_gaps(self, judgments: pd.DataFrame, groups: pd.Series) -> list[Row]:
        """The participants' error rates in each group of cases, beside the first group's."""
        happened, rows = judgments["case"].map(self.happened), []
        for error, outcome in (("fpr", False), ("fnr", True)):
            wrong = 1 - judgments["right"][happened == outcome]
            rates = {
                group: mean_by_person(own, judgments["participant"])
                for group, own in wrong.groupby(groups, observed=True)
            }
            found = beside_first(rates, judgments, are_shares=True)
            rows += [{"measure": error, **row} for row in found]
        return rows

    def _rates(
        self, judgments: pd.DataFrame, scores: Mapping[str, pd.Series], cases: pd.Index
    ) -> dict[str, ConfidenceInterval]:
        """Each judge's share of right decisions on these cases."""
        own = judgments[judgments["case"].isin(cases)]
        return {
            PARTICIPANTS: Mean.of(own, own["right"]).share_interval(),
            MAJORITY: majority_share(own, own["right"]),
            **{
                name: proportion_interval(self._marks(alarms).reindex(cases))
                for name, alarms in scores.items()
            },
        }

    def _marks(self, alarms: pd.Series) -> pd.Series:
        return (alarms == self.happened[alarms.index]).astype(float)
