import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.moew_tasks import wine


def test_the_toy_experiment_prints_a_gain(monkeypatch, capsys):
    pytest.importorskip("fairlearn")
    from benchmarks import moew_experiments

    monkeypatch.setattr(sys, "argv", ["", "toy", "--repeats", "2", "--default-only"])
    moew_experiments.main()
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "MOEW, default" in line)
    assert float(row.split("|")[4].split("±")[0]) > 2


def test_wine_features_come_from_kaggles_descriptions(tmp_path):
    reviews = {"description": ["Oaky and crisp.", "Flat.", "Jam."], "points": [90, 81, 85]}
    pd.DataFrame(reviews | {"price": [20, 8, None]}).to_csv(tmp_path / "reviews.csv")
    data = wine.load(tmp_path / "reviews.csv")
    assert data.X.shape == (2, 40)
    assert data.X[:, 1:].sum(axis=1).tolist() == [2, 0]
    assert np.exp(data.y) == pytest.approx([20, 8])
