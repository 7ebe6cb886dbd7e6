"""fairlearn's two methods for equal false positive rates, on the same splits."""

from collections.abc import Iterable, Mapping

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import ExponentiatedGradient, FalsePositiveRateParity
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from moew import Split
from moew.objectives import Objective


def fairlearn_rows(
    splits: Iterable[tuple[Split, Split, Split]],
    objective: Objective,
    measures: Mapping[str, Objective],
    with_reduction: bool,
) -> list[dict[str, object]]:
    """Rows for a ``Comparison``. Both methods make their own, randomised, decisions."""
    rows: list[dict[str, object]] = []
    for repeat, (train, validation, test) in enumerate(splits):
        scaler, groups = StandardScaler().fit(train.X), train.groups
        X = scaler.transform(train.X)
        # The penalty that moew's own logistic model has.
        logistic = LogisticRegression(C=10 / X.shape[1], max_iter=1000)
        shifted = ThresholdOptimizer(estimator=logistic, constraints="false_positive_rate_parity")
        reduced = ExponentiatedGradient(logistic, FalsePositiveRateParity())
        for method in (shifted, reduced) if with_reduction else (shifted,):
            method.fit(X, train.y, sensitive_features=groups)
            decisions: list[np.ndarray] = []
            for split in (validation, test):
                extra = {"sensitive_features": split.groups} if method is shifted else {}
                decisions.append(method.predict(scaler.transform(split.X), random_state=0, **extra))
            row: dict[str, object] = {"repeat": repeat, "weighting": type(method).__name__}
            row["validation"] = objective(validation.y, decisions[0], **validation.side)
            for name, measure in {"test": objective, **measures}.items():
                row[name] = measure(test.y, decisions[1], **test.side)
            rows.append(row)
    return rows
