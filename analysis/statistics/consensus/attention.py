"""From evidence about each rater to the chance that they attend to the cases."""

import numpy as np
from scipy import special

FIRST_GUESS = 0.9
LEAST_WEIGHT = 1e-3


def attention_from(evidence: np.ndarray, before: np.ndarray) -> np.ndarray:
    """`evidence` is each rater's log Bayes factor, and `before` the last round's chances.

    The share who attend is learned from the panel, but is taken to be at least a half.
    """
    share = max((before.sum() + 5 * FIRST_GUESS) / (len(before) + 5), 0.5)
    return special.expit(evidence + special.logit(share)).clip(min=LEAST_WEIGHT)
