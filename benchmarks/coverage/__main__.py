"""How often each kind of 95% interval holds a known truth, with people and cases both redrawn.

Run: python -m benchmarks.coverage [--trials N] [MODULE ...]

Each module here has a `trial`, which simulates one study and yields a name, an interval and the
truth. A truth of NaN stands for the estimate's own expectation, which is then its mean over trials.
"""

import argparse
import os
import pkgutil
from importlib import import_module

import django
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import coverage

MODULES = [found.name for found in pkgutil.iter_modules(coverage.__path__) if found.name[0] != "_"]


def measure(name: str, trials: int) -> pd.DataFrame:
    trial = import_module(f"benchmarks.coverage.{name}").trial
    rows = pd.DataFrame(
        [
            (kind, *interval[:3], truth)
            for seed in range(trials)
            for kind, interval, truth in trial(np.random.default_rng([seed, 95]))
        ],
        columns=["interval", "estimate", "low", "high", "truth"],
    ).dropna(subset="low")
    truth = rows["truth"].fillna(rows.groupby("interval")["estimate"].transform("mean"))
    rows["covered"] = truth.between(rows["low"], rows["high"])
    rows["holds_estimate"] = rows["estimate"].between(rows["low"], rows["high"])
    return rows.groupby("interval", sort=False).agg(
        covered=("covered", "mean"), holds_estimate=("holds_estimate", "mean"), n=("low", "size")
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("modules", nargs="*", help=", ".join(MODULES))
    parser.add_argument("--trials", type=int, default=400)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "likewise.settings")
    django.setup()
    with threadpool_limits(1):
        for name in options.modules or MODULES:
            print(f"\n{name}\n{measure(name, options.trials).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
