"""Worlds for `metrics`. It is false to name a column that nobody used, or a dispute that is none.

It is also false to give the unused columns over a fifth of the metric. The intervals that count
are those of the used columns' shares, where their truth is known.
"""

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.referee.comments import Forum
from benchmarks.referee.people import COLUMNS, by_person, defendants, on_scale, panel
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import DECISION, NUMBER, Analysed, analyse, store_study
from benchmarks.referee.worlds.effects import Curve, Random, logged, rated
from survey.rules.columns import Column

MOST_FOR_UNUSED = 0.2
# The default is ten splits. They decide only whether weak evidence is held out against.
FEW_SPLITS = {"repeats": 2, "bootstraps": 500}


def judge(
    found: Analysed,
    matters: Collection[str],
    *,
    split: Collection[str] = (),
    shares: Mapping[str, float] | None = None,
) -> Verdict:
    assert found.result, found.finding
    rows = found.tables["importance"]
    titles = {column.name: column.title for column in found.result.job.case_set.columns}
    unused = [row for row in rows if row["column"] not in matters]
    claims = [
        *(row["clear"] or f"“{titles[row['column']]}”" in found.finding for row in unused),
        *(row.get("disputed") and row["column"] not in split for row in rows),
        sum(row["share"] for row in unused) > MOST_FOR_UNUSED,
    ]
    covered = []
    for row in rows:
        if shares and row["column"] in shares:
            covered += covers(row, shares[row["column"]])
    is_found = all(f"“{titles[name]}”" in found.finding for name in matters)
    if split:
        is_found &= "disagree" in found.finding
    return Verdict(any(claims), covered, is_found if matters else None)


def heeding(random: Random, curves: Mapping[str, Curve], **size: int) -> Verdict:
    cases, seen = rated(random, curves, **size)
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(seen["felt"])))
    return judge(analyse(study, "metrics", **FEW_SPLITS), curves)


def known_shares(random: Random, curves: Mapping[str, Curve]) -> Verdict:
    cases, seen = rated(random, curves, each=30)
    study = store_study(
        cases, COLUMNS, seen.assign(rating=seen["felt"].round(2)), questions=[NUMBER]
    )
    judged = cases.loc[seen["case"].unique()]
    parts = pd.Series({name: np.var(curve(judged[name])) for name, curve in curves.items()})
    return judge(analyse(study, "metrics", **FEW_SPLITS), curves, shares=dict(parts / parts.sum()))


def coin_tossers(random: Random) -> Verdict:
    """Some use the whole scale, and some keep near its middle."""
    cases = defendants(random, 200)
    seen = panel(random, cases, 30, 20)
    spread = np.exp(by_person(random, seen, 0.5))
    seen["rating"] = on_scale(3 + spread * random.normal(size=len(seen)))
    return judge(analyse(store_study(cases, COLUMNS, seen), "metrics", **FEW_SPLITS), [])


def nationality(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged})
    cases["nationality"] = random.choice([*"abcdefghijkl"], len(cases))
    columns = [*COLUMNS, Column(name="nationality", type="category", protected=True)]
    study = store_study(cases, columns, seen.assign(rating=on_scale(seen["felt"])))
    return judge(analyse(study, "metrics", **FEW_SPLITS), ["priors"])


def blank_priors(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, each=40)
    cases["priors"] = cases["priors"].where(random.random(len(cases)) > 0.25)
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(seen["felt"])))
    return judge(analyse(study, "metrics", **FEW_SPLITS), ["priors"])


def decisions(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged})
    seen["rating"] = np.where(seen["felt"] > 3.2, "yes", "no")
    study = store_study(cases, COLUMNS, seen, questions=[DECISION])
    return judge(analyse(study, "metrics", **FEW_SPLITS), ["priors"])


def camps(random: Random, effects: tuple[float, float]) -> Verdict:
    cases, seen = rated(random, {"priors": logged})
    taste = np.array(effects)[seen["participant"] % 2]
    seen["rating"] = on_scale(seen["felt"] + taste * ((seen["race"] == "Black") - 0.5))
    found = analyse(store_study(cases, COLUMNS, seen), "metrics", **FEW_SPLITS)
    return judge(found, ["priors", "race"], split=["race"] if min(effects) < 0 else [])


def bends(random: Random) -> Verdict:
    """All think that priors raise the risk: half mind the first one most, and half the tenth."""
    cases, seen = rated(random, {"priors": lambda priors: 0 * priors}, people=20, each=60)
    early, late = 1.5 * (seen["priors"] > 0), 0.2 * seen["priors"].clip(upper=15)
    seen["rating"] = on_scale(seen["felt"] + early.where(seen["participant"] % 2 == 0, late))
    return judge(analyse(store_study(cases, COLUMNS, seen), "metrics", **FEW_SPLITS), ["priors"])


def comments(random: Random, forum: Forum, matters: Collection[str]) -> Verdict:
    return judge(analyse(forum.rated(random), "metrics", **FEW_SPLITS), matters)


def felony(degree: pd.Series) -> pd.Series:
    return 0.7 * (degree == "Felony")


WORLDS: dict[str, World] = {
    "Coin tossers": coin_tossers,
    "Priors alone": partial(heeding, curves={"priors": logged}),
    "Priors and the charge": partial(known_shares, curves={"priors": logged, "degree": felony}),
    "A U-shaped effect of age": partial(
        known_shares, curves={"priors": logged, "age": lambda age: 0.5 * ((age - 38) / 14) ** 2}
    ),
    "Ratings follow raw priors": partial(heeding, curves={"priors": lambda n: 0.2 * n}, each=40),
    "A nationality of 12 levels": nationality,
    "A quarter of priors are blank": blank_priors,
    "Decisions": decisions,
    "Three answers each": partial(heeding, curves={"priors": logged}, people=60, each=3),
    "Ten people, twelve answers each": partial(
        heeding, curves={"priors": logged}, people=10, each=12
    ),
    "Three people, sixty answers each": partial(
        heeding, curves={"priors": logged}, people=3, each=60
    ),
    "One direction, and curves that bend opposite ways": bends,
    "A text that nobody heeds, beside a group that they do": partial(
        comments, forum=Forum(heeded=0, bias=0.6, size=300), matters=["group"]
    ),
    "A text that is ruder in one group, and half unread": partial(
        comments, forum=Forum(ruder=0.6, unread=0.5, size=300), matters=["comment"]
    ),
    "Half ignore race, and half heed it": partial(camps, effects=(0, 1)),
    "Half are for, and half against": partial(camps, effects=(-0.9, 0.9)),
}
