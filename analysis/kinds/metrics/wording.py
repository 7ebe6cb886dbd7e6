"""Names that the dashboard and its charts share."""

from analysis.jobs.results import Result

LOSS_TITLES = {
    "symmetric": "Symmetric triplet",
    "triplet": "Paper’s triplet",
    "knn_l1": "kNN L1",
    "knn_l2": "kNN L2",
}


def is_rater_model(result: Result) -> bool:
    """Release 1.0 explained the ordinal learner instead."""
    return result.job.revision > 0


def personal_loss(result: Result) -> str:
    """The loss by which the result compares participants."""
    return "symmetric" if is_rater_model(result) else "triplet"
