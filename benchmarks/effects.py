"""Signed effects beside lme4's on the published study, and the memory for a million judgments.

Run: python -m benchmarks.effects

It needs `Rscript` with lme4, which is Debian's `r-cran-lme4`.
"""

import io
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.statistics.rater_model import RaterModel
from benchmarks.export_scale import FILL, measure
from benchmarks.metric_study import COUNTS, published_study
from tests.support.installation import Installation

ROUNDS = 3
OTHER = "All others"
LEVELS = {"c_charge_degree": ["F"], "sex": ["Female"], "race": ["African-American", OTHER]}
REFERENCES = "race=Caucasian; c_charge_degree=M; sex=Male"
LME4 = """
suppressMessages(library(lme4))
rows <- read.csv("{path}")
terms <- paste(grep("^x", names(rows), value = TRUE), collapse = " + ")
model <- as.formula(sprintf("y ~ %s + (%s || rater) + (1 | case)", terms, terms))
seconds <- system.time(fit <- suppressMessages(lmer(model, rows)))[["user.self"]]
found <- coef(summary(fit))[-1, ]
write.csv(data.frame(estimate = found[, 1], se = found[, 2], seconds), row.names = FALSE)
"""


def published_rows() -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each rating: its features, named by column and level, and the rest."""
    cases, panel = published_study()
    cases["race"] = cases["race"].where(
        cases["race"].isin(["African-American", "Caucasian"]), OTHER
    )
    features = {("age", ""): cases["age"] / 10}  # lme4's search needs like scales
    features |= {(name, ""): np.log1p(cases[name]) for name in COUNTS}
    features |= {(name, one): cases[name] == one for name in LEVELS for one in LEVELS[name]}
    rater, case = np.divmod(np.arange(panel.size), len(cases))
    X = pd.DataFrame(features).astype(float).iloc[case]
    return X, pd.DataFrame({"y": panel.ravel(), "rater": rater, "case": case})


def beside_lme4(site: Installation) -> None:
    X, rows = published_rows()
    path = site.home / "ratings.csv"
    rows.join(pd.DataFrame(X.to_numpy()).add_prefix("x")).to_csv(path, index=False)
    command = ["Rscript", "-e", LME4.format(path=path.as_posix())]
    runs = [subprocess.check_output(command) for _ in range(ROUNDS)]
    theirs = pd.concat(pd.read_csv(io.BytesIO(run)).set_index(X.columns) for run in runs)

    seconds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        RaterModel(X.to_numpy(), rows["y"].to_numpy(), raters=rows["rater"], cases=rows["case"])
        seconds.append(time.process_time() - start)

    site.run("demo", "--no-serve")
    settings = f"--set=references={REFERENCES}", f"--set=linear={','.join(['age', *COUNTS])}"
    job = site.run("analyze", "wang-2019", "effects", "--json", *settings)
    ours = pd.DataFrame(json.loads(job.stdout)["tables"]["effects"]).fillna({"level": ""})
    ours = ours.set_index(["column", "level"])[["estimate", "se"]].reindex(X.columns)
    ours.loc["age", ""] *= 10
    both = ours.join(theirs.iloc[: len(ours), :2].add_prefix("lme4_"))
    print(both.round(3).to_string())
    print(f"Largest gap in estimates: {(both.estimate - both.lme4_estimate).abs().max():.4f}")
    print(f"Largest gap in errors: {(both.se / both.lme4_se - 1).abs().max():.1%}")
    own, peer = np.median(seconds), theirs["seconds"].median()
    print(f"CPU to fit: {own:.2f} s, against lme4's {peer:.2f} s: {own / peer:.3f}", flush=True)


def at_scale(site: Installation) -> None:
    site.run("shell", "--no-imports", "--command", FILL.format(sizes=(1_000_000,)))
    seconds, peak = measure(site, "analyze", "n1000000", "effects")
    print(f"A million judgments: {seconds:.0f} s of CPU, and {peak:.0f} MB in the largest process")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        installation = Installation(Path(home), PYTHONPATH=str(Path(__file__).parents[1]))
        beside_lme4(installation)
        at_scale(installation)
