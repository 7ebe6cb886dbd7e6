"""Reading the metric that a job's form chose. For runners only."""

from dataclasses import dataclass
from functools import cached_property

from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.shared.files import metric_content, metric_files
from analysis.metric_learning import Metric
from survey.rules.refusal import Refusal


@dataclass(frozen=True)
class ChosenMetric:
    work: Work

    @cached_property
    def source(self) -> Result:
        return self.work.source(self.work.parameters["metric"])

    def as_learned(self, participant: str | None = None) -> Metric:
        """The panel's metric, or one participant's."""
        source = self.source
        if not metric_files(source):
            raise Refusal(f"No metric could be learned. {source.facts['nothing_learned']}")
        return Metric.from_json(metric_content(source, participant))

    def in_use(self, participant: str | None = None) -> Metric:
        metric = self.as_learned(participant)
        if not self.work.parameters["without_protected"]:
            return metric
        if (blind := self.unprotected(metric)) is None:
            raise Refusal("The metric has only protected features, so none would be left.")
        return blind

    def unprotected(self, metric: Metric) -> Metric | None:
        protected = [name for name in metric.columns if self.work.columns[name].protected]
        return metric.without(*protected) if protected != metric.columns else None

    def shares(self) -> dict[str, float]:
        """Each column's share of the panel's metric, largest first, as its own job gave them."""
        return {row["column"]: row["share"] for row in self.source.tables["importance"]}

    def participants(self) -> list[str]:
        return [participant for participant in metric_files(self.source) if participant]

    def judged_cases(self) -> set[str]:
        """The cases that it was learned from."""
        return {row["case"] for row in self.source.tables.get("map", [])}
