"""Learn a metric from ratings or comparisons, in scikit-learn's way. Needs no Django."""

from analysis.metric_learning.adapter import MetricLearnAdapter
from analysis.metric_learning.base import MetricLearner, NothingToLearn
from analysis.metric_learning.baselines import EuclideanMetric, PrecisionMetric
from analysis.metric_learning.choosing import choose_triplets
from analysis.metric_learning.comparisons import (
    PairEmbedding,
    PairMetric,
    TripletEmbedding,
    TripletMetric,
)
from analysis.metric_learning.encoder import FeatureEncoder
from analysis.metric_learning.lmnn import LMNN
from analysis.metric_learning.losses import NoTripletsError, knn_loss, triplet_loss
from analysis.metric_learning.lsml import LSML
from analysis.metric_learning.metric import Metric, load_metric
from analysis.metric_learning.mmc import MMC
from analysis.metric_learning.odd_one_out import OddOneEmbedding, OddOneMetric
from analysis.metric_learning.ordinal import OrdinalMetric
from analysis.metric_learning.rater import RaterMetric

__all__ = [
    "LMNN",
    "LSML",
    "MMC",
    "EuclideanMetric",
    "FeatureEncoder",
    "Metric",
    "MetricLearnAdapter",
    "MetricLearner",
    "NoTripletsError",
    "NothingToLearn",
    "OddOneEmbedding",
    "OddOneMetric",
    "OrdinalMetric",
    "PairEmbedding",
    "PairMetric",
    "PrecisionMetric",
    "RaterMetric",
    "TripletEmbedding",
    "TripletMetric",
    "choose_triplets",
    "knn_loss",
    "load_metric",
    "triplet_loss",
]
