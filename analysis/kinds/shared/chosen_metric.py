"""Reading the metric that a job's form chose. For runners only."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.jobs.kinds import superseded_notice
from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.shared.files import COMBINED_FILE, metric_content, metric_files
from analysis.metric_learning import Metric
from analysis.metric_learning.twins import find_twins
from survey.rules.refusal import Refusal

DRAWS = 20
FEWEST_DESCRIBED = 20
# Columns that go closely together may each be unclear, though people plainly heed the pair.
LEAST_UNCLEAR_SHARE = 0.1
ONLY_PROTECTED = (
    "Participants told cases apart only by protected columns, so nothing else can say which cases "
    "are alike. To let protected columns decide that, set without_protected to false."
)


@dataclass(frozen=True)
class ChosenMetric:
    work: Work

    @cached_property
    def source(self) -> Result:
        source = self.work.source(self.work.parameters["metric"])
        if superseded_notice(source.job):  # the job was queued before an upgrade
            raise Refusal("Its metric is superseded. Launch this analysis again, with a new one.")
        return source

    def as_learned(self, participant: str | None = None) -> Metric:
        """The panel's metric, or one participant's."""
        if participant is None:
            return self._panel
        return Metric.from_json(metric_content(self.source, participant))

    @cached_property
    def _panel(self) -> Metric:
        source = self.source
        if not metric_files(source):
            raise Refusal(f"No metric could be learned. {source.facts['nothing_learned']}")
        if COMBINED_FILE in source.file_names:
            return Metric.from_json(source.file(COMBINED_FILE))
        return Metric.from_json(metric_content(source))

    def in_use(self, participant: str | None = None) -> Metric:
        """What decides who is alike: the heeded columns, by default less the protected ones."""
        if not self.columns:
            raise Refusal(ONLY_PROTECTED)
        return _reading_only(self.as_learned(participant), self.columns)

    def blind(self) -> Metric | None:
        """The same without protected columns, whatever the job's settings."""
        columns = self.allowed(self.heeded, blind=True)
        return _reading_only(self.as_learned(), columns) if columns else None

    def draws(self, *, blind: bool = False) -> list[Metric]:
        """Metrics that the same study might have given. They read the unclear columns too."""
        metric = self.as_learned()
        columns = self.allowed(metric.columns, blind=blind)
        drawn = metric.draws(DRAWS, self.work.seed("metric"))
        return [_reading_only(one, columns) for one in drawn]

    @cached_property
    def columns(self) -> list[str]:
        return self.allowed(self.heeded)

    @cached_property
    def heeded(self) -> list[str]:
        """Noise gives every column some weight, which must not excuse a difference in score."""
        learned, rows = self.as_learned().columns, self.source.tables["importance"]
        if not any(row.get("clear") for row in rows):
            return learned
        return [
            row["column"] for row in rows if row["clear"] or row["share"] >= LEAST_UNCLEAR_SHARE
        ]

    def allowed(self, columns: list[str], *, blind: bool = False) -> list[str]:
        """Those that the job's settings let decide who is alike."""
        if blind or self.work.parameters["without_protected"]:
            return [name for name in columns if not self.work.columns[name].protected]
        return columns

    def shares(self) -> dict[str, float]:
        """Each column's share of the panel's metric, largest first, as its own job gave them."""
        return {row["column"]: row["share"] for row in self.source.tables["importance"]}

    @property
    def captured(self) -> float:
        """The share of what people go by in texts or pictures that it reads. Without any, 1."""
        reads_any = self.as_learned().embeddings.keys() & {*self.heeded}
        return self.source.facts["captured"] if reads_any else 1.0

    def participants(self) -> list[str]:
        """Those who have a metric of their own, in an order that owes nothing to their ids."""
        files = metric_files(self.source)
        return [key for key in Work(self.source.job).answers.ids.values() if key in files]

    def judged_cases(self) -> set[str]:
        """The cases that it was learned from."""
        return {row["case"] for row in self.source.tables.get("map", [])}


def twins_of(work: Work) -> pd.Series:
    """A number for each case. Those with one text or picture that the job reads share it."""
    of_metric = ChosenMetric(work).as_learned().embeddings if work.parameters.get("metric") else {}
    return pd.Series(find_twins({**of_metric, **work.embeddings}, work.cases), work.cases.index)


def _reading_only(metric: Metric, columns: Collection[str]) -> Metric:
    return metric.without(*(name for name in metric.columns if name not in columns))


def is_described(cases: pd.DataFrame, metric: Metric) -> np.ndarray:
    """A mask of the cases that lack nothing which the metric reads, or of all if few do.

    A missing value is put at the mean, which would make a case look like others that it is not.
    """
    complete = cases[metric.columns].notna().all(axis="columns").to_numpy()
    return complete if complete.sum() >= FEWEST_DESCRIBED else np.ones(len(cases), dtype=bool)
