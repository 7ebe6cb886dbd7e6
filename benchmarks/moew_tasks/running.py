"""Running an experiment split by split, keeping each split's scores, and printing its table."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sklearn.base import clone

from moew import Comparison, Interval, Split, compare
from moew.estimators import BaseMOEW
from moew.objectives import Objective
from moew.rivals import SIMPLEST_FIRST

FIRST_SEED = 1000  # Defaults were tuned on the seeds below 100.

Splits = tuple[Split, Split, Split]
Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    """
    Attributes
    ----------
    estimator
        Compared with its baselines and simple rivals, by ``compare`` with ``options``.
    variants
        Further estimators, by name.
    peers
        Gives the rows of other methods on one split, given its seed.
    """

    title: str
    estimator: BaseMOEW
    variants: Mapping[str, BaseMOEW] = field(default_factory=dict)
    measures: Mapping[str, Objective] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=lambda: {"held_back": False})
    peers: Callable[[Splits, int], list[Row]] = lambda splits, seed: []

    def rows(self, splits: Splits, seed: int) -> list[Row]:
        def scores(estimator: BaseMOEW, **options: Any) -> list[Row]:
            seeded = clone(estimator).set_params(random_state=seed)
            return compare(seeded, [splits], measures=self.measures, **options).rows

        rows = scores(self.estimator, **self.options)
        for name, variant in self.variants.items():
            rows += [row | {"weighting": name} for row in scores(variant, weightings=["moew"])]
        rows += self.peers(splits, seed)
        return [row | {"table": self.title, "repeat": seed} for row in rows]


def run(
    tables: Sequence[Table], split: Callable[[int], Splits], repeats: int, file: Path | None
) -> None:
    """With a file, scores are added to it as they come, and those in it are not found again."""
    lines = file.read_text().splitlines() if file and file.exists() else []
    rows, seeds = [json.loads(line) for line in lines], range(FIRST_SEED, FIRST_SEED + repeats)
    for seed in seeds:
        done = {row["table"] for row in rows if row["repeat"] == seed}
        if not (missing := [table for table in tables if table.title not in done]):
            continue
        splits = split(seed)
        rows += (found := [row for table in missing for row in table.rows(splits, seed)])
        if file:
            with file.open("a") as saved:
                saved.writelines(f"{json.dumps(row)}\n" for row in found)
    for table in tables:
        _print(table, [r for r in rows if r["table"] == table.title and r["repeat"] in seeds])


def _print(table: Table, rows: list[Row]) -> None:
    # No overlap is allowed for: the intervals show the luck of the split, on this one data set.
    comparison = Comparison(rows)
    names = comparison.weightings

    def best(among: list[str]) -> str:
        return max(among, key=lambda name: comparison.score(name).mean)

    rival = best([name for name in names if name in SIMPLEST_FIRST and name != "moew"])
    against = dict.fromkeys(["uniform", rival])
    header = ["", "validation", "test", *(f"over {name}" for name in against), *table.measures]
    print(f"\n{table.title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for name in names:
        means = [
            comparison.score(name, key).mean for key in ("validation", "test", *table.measures)
        ]
        cells = [f"{100 * mean:.1f}" for mean in means]
        cells[2:2] = [_points(comparison.gain(name, over)) for over in against]
        print(f"| {name} | {' | '.join(cells)} |")
    if "held_back" in rows[0]:
        own = [name for name in names if name in SIMPLEST_FIRST]
        blind = comparison.recommended(name for name in own if name != "group_thresholds")
        print(
            f"\nRecommended: {(chosen := comparison.recommended(own))}; reading no group, {blind}."
        )
        for peer in (name for name in names if name not in (*own, *table.variants)):
            print(f"{chosen}, less {peer}: {_points(comparison.gain(chosen, peer))}")


def _points(gain: Interval) -> str:
    margin = "" if gain.high is None else f" ± {100 * (gain.high - gain.mean):.1f}"
    return f"{100 * gain.mean:+.1f}{margin}"
