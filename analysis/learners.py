"""The learners that a job can choose from.

Estimators are named by dotted string, so that forms and charts can list them without importing
scikit-learn. To add one, subclass ``MetricLearner`` in a new module and add a line here.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Learner:
    key: str
    label: str
    colour: str
    estimator: str  # "module:Class", under analysis.metric_learning
    options: Mapping[str, Any] = field(default_factory=dict)
    # Whether it belongs to the paper's experiment, and so takes the paper's features.
    is_replication: bool = False

    def build(self, **settings: Any) -> Any:
        """A new estimator, given whichever of the settings it has a parameter for."""
        estimator = resolve_name(f"analysis.metric_learning.{self.estimator}")(**self.options)
        accepted = settings.keys() & estimator.get_params().keys()
        return estimator.set_params(**{name: settings[name] for name in accepted})


_ADAPTER = "adapter:MetricLearnAdapter"
_ONE_SIDED = {"rule": "paper"}
_replica = partial(Learner, is_replication=True)

LEARNERS = {
    learner.key: learner
    for learner in [
        _replica("euclidean", "Euclidean", "#555555", "baselines:EuclideanMetric"),
        _replica("precision", "Precision", "#999999", "baselines:PrecisionMetric"),
        _replica("lmnn", "LMNN", "#E69F00", "lmnn:LMNN"),
        _replica("mmc", "MMC", "#009E73", "mmc:MMC"),
        _replica("mmc_diagonal", "Diagonal MMC", "#56B4E9", "mmc:MMC", {"diagonal": True}),
        _replica("lsml", "LSML", "#D55E00", "lsml:LSML", _ONE_SIDED),
        _replica("ordinal", "Ordinal", "#0072B2", "ordinal:OrdinalMetric", _ONE_SIDED),
        _replica("itml", "ITML", "#CC79A7", _ADAPTER, {"algorithm": "itml"}),
        _replica("nca", "NCA", "#882255", _ADAPTER, {"algorithm": "nca"}),
        _replica("mlkr", "MLKR", "#999933", _ADAPTER, {"algorithm": "mlkr"}),
        _replica("lfda", "LFDA", "#332288", _ADAPTER, {"algorithm": "lfda"}),
        Learner("rater_model", "Personal metric", "#117733", "rater:RaterMetric"),
        Learner("regression", "Regression", "#AA4499", "baselines:RegressionMetric"),
        Learner("best_column", "Best single column", "#DDCC77", "baselines:BestColumnMetric"),
    ]
}

RATER_MODEL = "rater_model"
BASELINES = ("regression", "best_column")
ALWAYS_SHOWN = (RATER_MODEL, *BASELINES)
DEFAULT_LEARNERS = ("euclidean", "precision", "lmnn", "mmc", "mmc_diagonal", "lsml", "ordinal")
PRETRAINED = "pretrained"
# What a job scores without an estimator of its own.
OTHER_LABELS = {
    "pooled": "The panel’s metric",
    "personal": "Personal, shrunk to the panel’s",
    PRETRAINED: "The pretrained embedding",
}
PANEL_COLOUR, PRETRAINED_COLOUR = "#44AA99", "#88CCEE"


def fitted_one_by_one(chosen: Iterable[str]) -> list[str]:
    """Those of the chosen learners that are not scored for the whole panel at once."""
    return [key for key in chosen if key != "euclidean"]


def learner_label(key: str) -> str:
    return LEARNERS[key].label if key in LEARNERS else OTHER_LABELS.get(key, key)


def learner_colour(key: str) -> str:
    if key in LEARNERS:
        return LEARNERS[key].colour
    return PRETRAINED_COLOUR if key == PRETRAINED else PANEL_COLOUR


def is_replication(key: str) -> bool:
    return key in LEARNERS and LEARNERS[key].is_replication
