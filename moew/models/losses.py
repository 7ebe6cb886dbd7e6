"""Classification losses of a linear model's scores, with their derivatives."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from moew.splits import Array


@dataclass(frozen=True)
class MarginLoss:
    """t · softplus((margin − m) / t), where m is the score times the label's sign."""

    margin: float
    temperature: float

    def __call__(self, scores: Array, signs: Array) -> tuple[Array, Array, Array]:
        """The loss and its first and second derivatives in the score, element by element."""
        shortfall = (self.margin - signs * scores) / self.temperature
        small = np.exp(-np.abs(shortfall))
        share = 1 / (1 + small)
        loss = self.temperature * (np.maximum(shortfall, 0) - np.log(share))
        slope = -signs * np.where(shortfall > 0, share, 1 - share)
        return loss, slope, small * share**2 / self.temperature


LOGISTIC = MarginLoss(margin=0.0, temperature=1.0)
# Rounding the corner lets Newton's method apply, and moves the loss by at most 0.07.
HINGE = MarginLoss(margin=1.0, temperature=0.1)


def cross_entropy(scores: Array, signs: Array) -> tuple[Array, Array]:
    """Softmax loss and its derivative, both (n, classes). ``signs`` is +1 at the true class."""
    log_probabilities, truth = log_softmax(scores, axis=1), signs > 0
    return -log_probabilities * truth, np.exp(log_probabilities) - truth
