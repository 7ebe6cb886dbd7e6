"""The judgments that Wang and others published: 20 respondents on 200 defendants."""

import pandas as pd

from survey.datasets import sources

PUBLISHED_CREDIT = (
    "Judgments collected by Wang, Grgić-Hlača, Lahoti, Gummadi and Weller, “An Empirical Study on "
    "Learning Fairness Metrics for COMPAS Data with Human Supervision”, 2019 (Apache-2.0)."
)
REPOSITORY = "hansen7/LearnFairMetric_Empirical"
FOLDER_URL = (
    f"https://raw.githubusercontent.com/{REPOSITORY}/732a28dc9901c9e35e8a0b01ae1035c391d486e7/data"
)
FILES = {
    "likelihood": (
        "recidivism_judgments.csv",
        "28dee2044e431e701d71b7fd289877724dc6c38faadf942c0bc4aa746db72db1",
    ),
    "bail": (
        "bail_decisions.csv",
        "805f07b5ca0e667be0d6f7095b997b2a3bc1617c1a57a8d86158c471aaed7d59",
    ),
    "confidence": (
        "decision_confidence.csv",
        "116f54833b3b72accfc66d42b46482cf36df0380948e5994f8b1b61a84d4c2d4",
    ),
}


def published_judgments() -> dict[str, pd.DataFrame]:
    """For each bail question, the labels chosen: a row per defendant, a column per respondent."""
    matrices = {}
    for question, (name, sha256) in FILES.items():
        path = sources.locate(f"wang-2019/{name}", url=f"{FOLDER_URL}/{name}", sha256=sha256)
        if path is None:
            raise sources.Unavailable(
                "The published judgments could not be fetched. To get them, copy the CSV files in "
                f"data/ at github.com/{REPOSITORY} into DIR/wang-2019/, and set LIKEWISE_DATA=DIR."
            )
        matrices[question] = pd.read_csv(path, dtype=str).set_index("Defendant")
    return matrices
