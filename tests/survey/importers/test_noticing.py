"""Noticing far values and columns of summaries, and seldom anything else."""

import ast
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survey.importers.judgments.choices import FIELDS
from survey.importers.judgments.far_values import far_cells
from survey.importers.judgments.layouts.summaries import summaries
from survey.importers.reader import InputTable

SUMMARIES = {
    "rounded mean": lambda rows: rows.mean(axis=1).round(),
    "per cent": lambda rows: (25 * (rows.mean(axis=1) - 1)).round(1),
    "spread": lambda rows: rows.std(axis=1).round(2),
    "mode": lambda rows: rows.mode(axis=1)[0],
    "least": lambda rows: rows.min(axis=1),
    "top two": lambda rows: (rows >= 4).sum(axis=1),
}


def ratings(seed, cases=20, raters=5):
    random = np.random.default_rng(seed)
    given = 3 + random.normal(size=(cases, 1)) + random.normal(0, 0.8, size=(cases, raters))
    return pd.DataFrame(given.round().clip(1, 5)).add_prefix("r")


def noticed(frame):
    columns = {name: list(map(str, cells)) for name, cells in frame.items()}
    return set(summaries(InputTable(columns, list(frame.index)), list(frame)))


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_summary_is_noticed_wherever_it_stands(name):
    frame = ratings(0)
    frame.insert(len(name) % 6, "x", SUMMARIES[name](frame))

    assert noticed(frame) == {"x"}


def test_several_summaries_side_by_side_are_noticed():
    frame = ratings(1)

    assert noticed(frame.assign(**{n: of(frame) for n, of in SUMMARIES.items()})) == set(SUMMARIES)


def test_the_majority_of_labels_is_noticed():
    frame = ratings(2, cases=40).map(lambda n: "bad" if n < 3 else "good")

    assert noticed(frame.assign(x=frame.mode(axis=1)[0])) == {"x"}


def test_true_raters_are_seldom_asked_about():
    assert sum(bool(noticed(ratings(seed))) for seed in range(10)) <= 1


@pytest.mark.parametrize(
    ("usual", "far"),
    [
        ([*"12345"] * 3, ["9"]),
        ([*"12345"] * 3, ["-1"]),
        ([*"12345"] * 3, ["-99", "98", "99"]),
        (["0", "35", "100"], ["-99"]),
        (["12,5", "20", "31"] * 4, ["2500"]),
        (["Agree", "Disagree"], ["-99"]),
        ([*"1112223"] * 3 + ["7"], []),
        (["-3", "-1", "0", "2"] * 3, []),
        (["10", "55", "80", "99"] * 3, []),
        (["99"], []),
    ],
)
def test_far_values(usual, far):
    assert far_cells(Counter([*usual, *far])) == far


def test_every_refusal_has_a_code_and_a_known_field_and_names_no_option():
    fields = {*FIELDS, "file", "slug", "cases", "template", "question", "loop_map", "participants"}
    fields |= {"pictures", "column", "model"}  # of pictures and vectors
    folders = (Path("survey/importers"), Path("survey/domain/imports"))
    # `Choices.given` gives the code and the field to whatever it refuses.
    for path in (one for own in folders for one in own.rglob("*.py") if one.stem != "choices"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in (
                "Refusal",
                "BadCell",
            ):
                named = {keyword.arg: keyword.value for keyword in node.keywords}
                assert "code" in named or node.func.id == "BadCell", (path, node.lineno)
                assert getattr(named.get("field"), "value", "file") in fields or isinstance(
                    named["field"], ast.Attribute
                )
        assert path.stem == "doubts" or not re.search(r"[ (]--[a-z]", path.read_text()), path
