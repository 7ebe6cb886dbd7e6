import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.moew_tasks import wine


def test_the_toy_experiment_prints_a_gain_and_resumes_from_its_file(monkeypatch, capsys, tmp_path):
    pytest.importorskip("fairlearn")
    from benchmarks import moew_experiments

    file, printed = tmp_path / "toy.jsonl", []
    monkeypatch.setattr(sys, "argv", ["", "toy", "--repeats", "2", "--save", str(file)])
    for _ in range(2):
        moew_experiments.main()
        printed.append((capsys.readouterr().out, file.read_text()))
    assert printed[0] == printed[1]
    (row,) = (line for line in printed[0][0].splitlines() if line.startswith("| moew |"))
    assert float(row.split("|")[5].split("±")[0]) > 2


def test_wine_features_come_from_kaggles_descriptions(tmp_path):
    reviews = {"description": ["Oaky and crisp.", "Flat.", "Jam."], "points": [90, 81, 85]}
    pd.DataFrame(reviews | {"price": [20, 8, None]}).to_csv(tmp_path / "reviews.csv")
    data = wine.load(tmp_path / "reviews.csv")
    assert data.X.shape == (2, 40)
    assert data.X[:, 1:].sum(axis=1).tolist() == [2, 0]
    assert np.exp(data.y) == pytest.approx([20, 8])
