"""The files that results offer, which other analyses read by these names."""

import hashlib
import re

from analysis.jobs.results import Result

POOLED_FILE = "metric-pooled.json"
# Arrays with a row for each judged case: `cases` (ids), `features` (standardised) if it has any,
# and from comparisons an `embedding`.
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


def personal_file(participant: str) -> str:
    return f"metric-participant-{fit_for_a_file(participant)}.json"


def fit_for_a_file(name: str) -> str:
    """A participant's id or a column's name may be any text."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
        return name
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def metric_files(result: Result) -> dict[str | None, str]:
    """Each participant's metric file, and under None the panel's. Empty if none was learned."""
    if POOLED_FILE not in result.file_names:
        return {}
    personal = {row["participant"]: row.get("file") for row in result.tables["participants"]}
    return {None: POOLED_FILE, **{who: file for who, file in personal.items() if file}}
