"""Tables about a probability, against the outcome."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, cast

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.jobs.work import Work
from analysis.kinds.shared.chances import Event, event_of
from analysis.kinds.shared.comparing import beside_first
from analysis.kinds.shared.groups import EVERYONE
from analysis.kinds.summary.comparison import ParticipantGroups
from analysis.kinds.summary.decisions import PARTICIPANTS
from analysis.snapshots.answers import values_of
from analysis.statistics.discrimination import are_probabilities
from analysis.statistics.linearised import NOT_ESTIMATED, Estimate, auc, brier, mean, slope

AVERAGE = "Their average"
MEASURES = {"brier": brier, "auc": auc}
TABLES = ("probabilities", "probability_differences", "calibration", "learning", "learning_trend")
COMPARISON = "probability_comparison"
BANDS = 10
STRETCHES = 5


def score_probabilities(
    work: Work, compared: ParticipantGroups | None
) -> tuple[dict[str, list[Row]], dict[str, Any] | None]:
    """The tables, and the facts about them if there are any."""
    answers, tables = work.answers, {name: list[Row]() for name in (*TABLES, COMPARISON)}
    question = answers.instrument.question(work.parameters["probability"])
    if not (question and (event := event_of(work, question))):
        return tables, None
    shown = answers.judgments
    judgments = shown[["participant", "case", "position"]].assign(
        chance=values_of(shown, question) / 100, happened=shown["case"].map(event.happened)
    )
    if (judgments := judgments.dropna(subset=["chance", "happened"])).empty:
        return tables, None

    score, panels, apart = _score(work, event), {EVERYONE: judgments}, None
    if compared:
        apart = compared.of_each(judgments).cat.rename_categories({EVERYONE: f"“{EVERYONE}”"})
        if apart.nunique() > 1:
            panels |= dict(iter(judgments.groupby(apart, observed=True)))
    forecasts = {group: Forecasts(own, score) for group, own in panels.items()}
    for group, own in forecasts.items():
        parts = (own.scores(), own.differences(), own.calibration(), own.learning(), own.trend())
        for name, rows in zip(TABLES, parts, strict=True):
            tables[name] += [{"group": group, **row} for row in rows]

    groups = list(forecasts.items())[1:]
    found = {name: {key: own.of(PARTICIPANTS, name) for key, own in groups} for name in MEASURES}
    found["learning"] = {key: own.change() for key, own in groups}
    tables[COMPARISON] = [
        {"measure": measure, **row}
        for measure, estimates in found.items()
        for row in beside_first(
            estimates, judgments, apart, arms=compared.arms if compared else None
        )
    ]
    facts = {
        "question": question.text,
        "event": event.facts,
        "base_rate": judgments["happened"].mean(),
        "per_case": len(judgments) / judgments["case"].nunique(),
    }
    return tables, facts


def beside_score(differences: list[Row]) -> list[Row]:
    """Everyone's AUC against the score's, if there is a score."""
    return [
        row
        for row in differences
        if (row["group"], row["measure"], row["judge"]) == (EVERYONE, "auc", PARTICIPANTS)
        and row["against"] != AVERAGE
    ]


class Forecasts:
    """Some people's chances. Every judge is scored on their judgments, so that all compare."""

    def __init__(self, judgments: pd.DataFrame, score: pd.Series | None) -> None:
        self._judgments, self._happened = judgments, judgments["happened"]
        self._chances = {PARTICIPANTS: judgments["chance"]}
        if judgments["case"].duplicated().any():
            # Rounded, so that equal averages tie.
            self._chances[AVERAGE] = judgments.groupby("case")["chance"].transform("mean").round(12)
        self._ranks_only = set()
        if score is not None and judgments["case"].isin(score.index).any():
            self._chances[str(score.name)] = judgments["case"].map(score)
            if not are_probabilities(score.to_numpy()):
                self._ranks_only.add(str(score.name))
        self._turn = judgments.groupby("participant")["position"].rank(method="first")

    def of(self, judge: str, measure: str, beside: str = PARTICIPANTS) -> Estimate:
        """On the judgments that `beside` also covers."""
        if measure == "brier" and judge in self._ranks_only:
            return NOT_ESTIMATED
        chances = self._chances[judge].where(self._chances[beside].notna())
        behind = self._chances[PARTICIPANTS] if judge == AVERAGE else None
        return MEASURES[measure](chances, self._happened, behind)

    def scores(self) -> Iterator[Row]:
        for judge, chances in self._chances.items():
            row: Row = {"judge": judge, "judgments": chances.count()}
            for name in MEASURES:
                row |= self.of(judge, name).interval(self._judgments).within(0, 1).columns(name)
            right = ((chances > 0.5) == self._happened)[chances.notna()]
            yield row | {"accuracy": np.nan if judge in self._ranks_only else right.mean()}

    def differences(self) -> Iterator[Row]:
        for measure in MEASURES:
            for judge, against in combinations(self._chances, 2):
                gap = self.of(judge, measure, against) - self.of(against, measure)
                if gap.is_known:
                    names = {"measure": measure, "judge": judge, "against": against}
                    found = gap.clustered(self._judgments)
                    cells = found.interval().within(-1, 1).cells("difference")
                    yield names | cells | {"p": found.p_value()}

    def calibration(self) -> Iterator[Row]:
        for judge, chances in self._chances.items():
            if judge in self._ranks_only:
                continue
            bands = np.floor((chances * BANDS).round(9)).clip(upper=BANDS - 1)
            for band, happened in self._happened.groupby(bands):
                yield {
                    "judge": judge,
                    "band": cast(float, band) / BANDS,
                    "judgments": len(happened),
                    "predicted": chances[happened.index].mean(),
                    **mean(happened).interval(self._judgments, share=True).columns("observed"),
                }

    def learning(self) -> Iterator[Row]:
        if not (last := self._turn.max()) > 1:
            return
        for _, turns in self._turn.groupby((self._turn - 1) // np.ceil(last / STRETCHES)):
            row: Row = {"first_case": int(turns.min()), "last_case": int(turns.max())}
            for name, measure in MEASURES.items():
                found = measure(
                    self._chances[PARTICIPANTS][turns.index], self._happened[turns.index]
                )
                row |= found.interval(self._judgments).within(0, 1).columns(name)
            yield row | {"judgments": len(turns)}

    def change(self) -> Estimate:
        """In each person's Brier score, along a line from their first case to their last."""
        people = self._judgments["participant"]
        progress = (self._turn - 1) / (self._turn.groupby(people).transform("max") - 1)
        return slope((self._chances[PARTICIPANTS] - self._happened) ** 2, progress, people)

    def trend(self) -> Iterator[Row]:
        if (change := self.change()).is_known:
            found = change.clustered(self._judgments)
            yield found.interval().cells("change") | {"p": found.p_value()}


def _score(work: Work, event: Event) -> pd.Series | None:
    """Under its title, higher for the event, and as a chance if it is known to be one."""
    if not (name := work.parameters["score"]) or not event.sign:
        return None
    column, scores = work.columns[name], work.cases[name].dropna()
    if column.unit == "%":
        scores = scores / 100
    return (scores if event.sign > 0 else 1 - scores).rename(column.title)
