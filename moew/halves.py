"""How much of a test score is the luck of the sample, measured by cutting the sample in half.

The two halves of a random cut differ by chance, which gives the score's standard error. Their mean
differs from the whole's score if that is biased, as a gap is, which looks larger on fewer rows.
A row falls on the same side in every repeat. So the luck that repeats share stays in their mean,
and the rest averages out.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.util import hash_array, hash_pandas_object

from moew.diagnostics import ends_the_search
from moew.objectives.base import ObjectiveLike, Predict
from moew.objectives.decisions import Predictions
from moew.run import Run
from moew.splits import Array, Split, encode_labels
from moew.tabular import fingerprints

CUTS = 20  # Each puts a row in one half or the other, by one bit of its hash.
MOST_ERRORS_MOVED = 2  # Halving moves a rate by about one standard error at most.


def half_scores(
    runs: Sequence[Run], objectives: Mapping[str, ObjectiveLike], test: Split, ids: Array
) -> list[dict[str, Array]]:
    """For each run on one repeat, each objective's (cuts, 2) scores on halves of the test rows.

    ``ids`` numbers the test rows, alike in every repeat. A half that cannot be scored gives NaN.
    """
    train = runs[0].train
    test = encode_labels(test, train.classes, "test")
    coded = {name: runs[0].coded(objective) for name, objective in objectives.items()}
    models = [run.predictions for run in runs]
    found = [{name: np.full((CUTS, 2), np.nan) for name in objectives} for _ in runs]
    hashes = hash_array(ids)
    for cut, side in np.ndindex(CUTS, 2):
        if not (rows := (hashes >> np.uint64(cut)) % 2 == side).any():
            continue
        half = test.take(rows, "test")
        on_half = [_on_half(model, half, model.output(test)[rows], train) for model in models]
        for name, objective in coded.items():
            with _quietly():
                scorer = objective.bind(half, train)
                for scores, predict in zip(found, on_half, strict=True):
                    scores[name][cut, side] = scorer(predict)
    return found


def describes_whole(scores: Array, halves: Array) -> bool:
    """Whether most halves were scored, and on the whole's scale, as those of a total are not."""
    moves = halves - scores[:, None, None]
    if np.isfinite(moves).mean() < 0.5:
        return False
    return bool(abs(np.nanmean(moves)) <= MOST_ERRORS_MOVED * np.nanstd(moves))


def bias_and_error(scores: Array, halves: Array) -> tuple[float, float]:
    """Of the mean of (repeats,) scores, from their (repeats, cuts, 2) scores on halves.

    A gap near zero is biased by how near it truly is, which no sample can tell and no number of
    repeats averages out. So the root mean square of a cut's bias joins the standard error.
    """
    moves = np.nan_to_num(halves - scores[:, None, None])
    biases, chance = moves.mean(axis=2), (moves[..., 0] - moves[..., 1]).mean(axis=0) / 2
    return float(biases.mean()), float(np.sqrt(np.mean(chance**2) + np.mean(biases**2)))


def ids_of_test_rows(splits: tuple[Split, Split, Split], rng: np.random.Generator) -> Array:
    """A number for each test row, which it keeps however the same rows are divided.

    Equal rows are told apart by their side columns, and then by lot.
    """
    rows = pd.DataFrame({"row": np.concatenate([fingerprints(s.given, s.y) for s in splits])})
    for key in splits[-1].side:
        if all(key in split.side for split in splits):
            rows[f"side {key}"] = np.concatenate([fingerprints(s.side[key], s.y) for s in splits])
    ordered = rows.sample(frac=1, random_state=rng).sort_values([*rows], kind="stable")
    rows["copy"] = ordered.groupby("row").cumcount()
    return hash_pandas_object(rows[["row", "copy"]], index=False).to_numpy()[-len(splits[-1]) :]


@contextmanager
def _quietly() -> Iterator[None]:
    """The whole's score has given any warning or error that is not just of having too few rows."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if ends_the_search(error):
            raise


def _on_half(model: Predictions, half: Split, output: Array, train: Split) -> Predict:
    def predict(split: Split) -> Array:
        if split is not half and split is not train:
            raise ValueError("Halves of the test rows say nothing of an objective's own rows.")
        return output if split is half else model.output(train)

    return replace(model, output=predict)
