import numpy as np
import pytest

from benchmarks.metric_quality import compas_losses, learner_losses

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("public_data")]


@pytest.mark.parametrize(
    ("key", "most"),
    [
        ("ordinal", {"triplet": 0.165, "symmetric": 0.26, "knn_l1": 0.49}),
        ("lsml", {"triplet": 0.28}),
    ],
)
def test_every_respondent_fits_within_the_expected_losses(key, most):
    fits = learner_losses(key)
    assert len(fits) == 200
    for loss, limit in most.items():
        assert np.mean([getattr(fit, loss) for fit in fits]) <= limit


def test_ordinal_beats_the_papers_table_3():
    assert (compas_losses().loc["ordinal"] <= [0.365, 0.31, 0.26, 0.21]).all()
