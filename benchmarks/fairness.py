"""The audit with planted faults, and the frontier against its targets, on the published study.

Run: python -m benchmarks.fairness

Every figure comes from the real jobs, in a throw-away installation.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from survey.datasets import compas_table
from tests.support.installation import Installation

SEED = 2026  # not the default, with which the jobs were developed


def analyze(installation: Installation, slug: str, kind: str, **parameters: object) -> dict:
    settings = [f"--set={name}={value}" for name, value in {"seed": SEED, **parameters}.items()]
    return json.loads(installation.run("analyze", slug, kind, "--json", *settings).stdout)


def show(title: str, rows: list[dict], columns: str) -> None:
    table = pd.DataFrame(rows).filter(regex=f"^({columns})$")
    print(f"\n{title}\n{table.round(4).to_string(index=False)}", flush=True)


def quick_metric(installation: Installation, slug: str) -> str:
    job = analyze(installation, slug, "metrics", learners="", repeats=1, bootstraps=0)
    return job["id"]


def planted_scores() -> pd.DataFrame:
    cases, random = compas_table().set_index("id"), np.random.default_rng(SEED)
    black = (cases["race"] == "African-American").astype(int)
    return pd.DataFrame(
        {
            "1 if Black": black,
            "Priors, plus 5 if Black": cases["priors_count"] + 5 * black,
            "3% flagged at random": (random.random(len(cases)) < 0.03).astype(int),
            "Priors and age alone": np.log1p(cases["priors_count"]) - cases["age"] / 50,
        }
    )


def audit(installation: Installation, metric: str) -> None:
    planted_scores().to_csv(file := installation.home / "planted.csv")
    settings = {"metric": metric, "predictions": file}
    tables = analyze(installation, "wang-2019", "audit", **settings)["tables"]
    learned = [row for row in tables["consistency"] if row["metric"] == "learned"]
    show("Consistency", learned, "scorer|consistency|beyond_chance.*")
    black = [row for row in tables["matched_gaps"] if row["group"] == "African-American"]
    show("Black against white", black, "scorer|gap|low|high|raw_gap")


def frontier(installation: Installation, metric: str) -> None:
    tables = analyze(installation, "wang-2019", "frontier", metric=metric)["tables"]
    show("Frontier", tables["frontier"], "label|headline|consistency|auc|flagged|brier")
    show("The headline beside the plain logistic model", tables["headline"], ".*")

    table = pd.DataFrame(tables["frontier"]).set_index("point")
    gain = table.loc[["trees", "trees_smoothed"], ["consistency", "auc"]].diff().iloc[-1]
    headline = table[table["headline"]].iloc[0]
    for name, value, least, most in [
        ("Smoothed trees' gain in consistency", gain["consistency"], 0.08, 1),
        ("Smoothed trees' gain in AUC", gain["auc"], 0, 1),
        ("The headline's change in share flagged", headline["flagged_change"], -0.05, 0.05),
        ("The headline's change in Brier score", headline["brier_change"], -1, 0.005),
    ]:
        print(f"{name}: {value:+.4f}, target {'met' if least <= value <= most else 'MISSED'}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        installation.run("demo", "--no-serve")
        metric = quick_metric(installation, "wang-2019")
        audit(installation, metric)
        frontier(installation, metric)
        designs = analyze(installation, "wang-2019", "planning", simulations=0)["tables"]["designs"]
        shown = [row for row in designs if row["participants"] == 20 or row["recommended"]]
        show("Designs", shown, "participants|cases_each|symmetric|triplet|minutes|cost|recommended")


if __name__ == "__main__":
    main()
