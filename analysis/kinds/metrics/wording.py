"""Names that the dashboard and its charts share."""

LOSS_TITLES = {
    "symmetric": "Symmetric triplet",
    "triplet": "Paper’s triplet",
    "knn_l1": "kNN L1",
    "knn_l2": "kNN L2",
}
