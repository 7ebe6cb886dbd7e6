"""The learners that a job can choose from.

Estimators are named by dotted string, so that forms and charts can list them without importing
scikit-learn. To add one, subclass ``MetricLearner`` in a new module and add a line here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Learner:
    key: str
    label: str
    colour: str
    estimator: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def build(self, **settings: Any) -> Any:
        """A new estimator, given whichever of the settings it has a parameter for."""
        estimator = resolve_name(f"analysis.metric_learning.{self.estimator}")(**self.options)
        accepted = settings.keys() & estimator.get_params().keys()
        return estimator.set_params(**{name: settings[name] for name in accepted})


_ADAPTER = "adapter:MetricLearnAdapter"

LEARNERS = {
    learner.key: learner
    for learner in [
        Learner("euclidean", "Euclidean", "#555555", "baselines:EuclideanMetric"),
        Learner("precision", "Precision", "#999999", "baselines:PrecisionMetric"),
        Learner("lmnn", "LMNN", "#E69F00", "lmnn:LMNN"),
        Learner("mmc", "MMC", "#009E73", "mmc:MMC"),
        Learner("mmc_diagonal", "Diagonal MMC", "#56B4E9", "mmc:MMC", {"diagonal": True}),
        Learner("lsml", "LSML", "#D55E00", "lsml:LSML"),
        Learner("ordinal", "Ordinal", "#0072B2", "ordinal:OrdinalMetric"),
        Learner("itml", "ITML", "#CC79A7", _ADAPTER, {"algorithm": "itml"}),
        Learner("nca", "NCA", "#882255", _ADAPTER, {"algorithm": "nca"}),
        Learner("mlkr", "MLKR", "#999933", _ADAPTER, {"algorithm": "mlkr"}),
        Learner("lfda", "LFDA", "#332288", _ADAPTER, {"algorithm": "lfda"}),
    ]
}

DEFAULT_LEARNERS = ("euclidean", "precision", "lmnn", "mmc", "mmc_diagonal", "lsml", "ordinal")
