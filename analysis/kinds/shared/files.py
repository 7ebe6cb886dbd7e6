"""The files that results offer, which other analyses read by these names."""

import json
from collections.abc import Callable
from functools import partial

from analysis.jobs.results import Result, Row, personal_file

POOLED_FILE = "metric-pooled.json"
# The same with the thresholds and combinations that raters heed, if they heed any.
COMBINED_FILE = "metric-combinations.json"
POOLED_METRIC = "The pooled metric"  # as its description begins
# Arrays with a row for each judged case: `cases` (ids), `features` (standardised) if it has any,
# and from comparisons an `embedding`. Where ratings chose a text's features, `components` has
# the same columns with the text's principal components instead.
FEATURES_FILE = "judged-cases.npz"
MODEL_FILE = "model-moew.json"
UNIFORM_FILE = "model-uniform.json"
WEIGHTS_FILE = "weights.csv"
PREDICTIONS_FILE = "predictions.csv"
OUT_OF_FOLD = "out_of_fold"  # its column that may be shown as advice
UNWEIGHTED_WINNER = (
    "No candidate beat the weights that the search started from, so this is in effect the "
    "unweighted model."
)
METRIC_FILE = "metric.json"
UNPROTECTED_FILE = "metric-without-protected.json"


def metric_files(result: Result) -> dict[str | None, str]:
    """Each participant's metric file, and under None the panel's. Empty if none was learned."""
    if POOLED_FILE not in result.file_names:
        return {}
    personal = {row["participant"]: row.get("file") for row in result.tables["participants"]}
    return {None: POOLED_FILE, **{who: file for who, file in personal.items() if file}}


def personal_metrics(result: Result) -> dict[str, Callable[[], bytes]]:
    """By its file's name, what makes each participant's metric from their row of slopes."""
    rows = result.tables.get("personal_slopes", [])
    return {
        personal_file(row["participant"]): partial(_personal_metric, result, row) for row in rows
    }


def metric_content(result: Result, participant: str | None = None) -> bytes:
    """The panel's metric file, or one participant's."""
    if participant is None:
        return result.file(POOLED_FILE)
    rows = result.tables["personal_slopes"]
    return _personal_metric(result, next(row for row in rows if row["participant"] == participant))


def _personal_metric(result: Result, row: Row) -> bytes:
    names, panel = result.facts["feature_names"], json.loads(result.file(POOLED_FILE))
    doubts = [[row[f"sd {one}"] if one == name else 0 for one in names] for name in names]
    whose = f"The metric of participant {row['participant']}"
    own = {
        "description": panel["description"].replace(POOLED_METRIC, whose, 1),
        "components": [[row[f"slope {name}"] for name in names], *filter(any, doubts)],
        "alternatives": [],
        "alternative_directions": {},
    }
    return json.dumps(panel | own, indent=2).encode()
