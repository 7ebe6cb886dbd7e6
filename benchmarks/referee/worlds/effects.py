"""Worlds for `effects`. Any clear effect, dispute or difference that was not planted is false."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.referee.people import COLUMNS, by_person, defendants, noise, on_scale, panel
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import (
    DECISION,
    NUMBER,
    RATING,
    Analysed,
    analyse,
    store_drawn_study,
    store_study,
)
from survey.models import Origin
from survey.rules.columns import Column

Random = np.random.Generator
Curve = Callable[[Any], Any]
ARMS = [{"key": "a", "label": "Control"}, {"key": "b", "label": "Treated"}]
TITLES = {column.name: column.title for column in COLUMNS}


def logged(priors: Any) -> Any:
    return 0.7 * np.log1p(priors)


def judge(
    found: Analysed,
    matters: Collection[str],
    *,
    curves: Mapping[str, Curve] | None = None,
    split: Collection[str] = (),
    differs: Collection[str] = (),
    level_differs: bool = False,
    is_causal: bool = False,
    titles: Mapping[str, str] = TITLES,
    differences_are_nil: bool = True,
) -> Verdict:
    """`curves` gives the true effect of those columns in `matters` for which it is known."""
    tables, finding = found.tables, found.finding
    assert tables, finding
    real = {*matters, *differs}
    claims = [
        any(f"“{title}”" in finding for name, title in titles.items() if name not in real),
        "causal" in finding and not is_causal,
        *(row["clear"] and row["column"] not in real for row in tables["effects"]),
        *(row["disputed"] and row["column"] not in split for row in tables["effects"]),
        *(row["clear"] and row["column"] not in differs for row in tables["interactions"]),
        *(row["clear"] and not level_differs for row in tables["groups"]),
    ]
    covered = []
    for row in tables["effects"]:
        if row["column"] not in real:
            covered += covers(row, 0, "step_effect")
        elif curve := (curves or {}).get(row["column"]):
            end, start = row["change"].removesuffix(" years").split(" instead of ")
            ends = (end, start) if row["level"] else (float(end), float(start))
            covered += covers(row, curve(ends[0]) - curve(ends[1]), "step_effect")
    for row in tables["interactions"]:
        if differences_are_nil and row["column"] not in differs:
            covered += covers(row, 0, "difference")
    if split:
        is_found = all(row["disputed"] for row in tables["effects"] if row["column"] in split)
    elif differs:
        is_found = all(f"“{titles[name]}”" in finding.partition("Overall")[0] for name in differs)
        is_found &= "Overall" in finding
    elif level_differs:
        is_found = "averages" in finding
    else:
        is_found = all(f"“{titles[name]}”" in finding for name in matters) if matters else None
    return Verdict(any(claims), covered, is_found)


def rated(
    random: Random, curves: Mapping[str, Curve], people: int = 30, each: int = 20, pool: int = 200
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cases, and the judgments with what each person `felt`. People heed cues unequally."""
    cases = defendants(random, pool)
    seen = panel(random, cases, people, each)
    heed = sum((1 + by_person(random, seen, 0.2)) * f(seen[name]) for name, f in curves.items())
    return cases, seen.assign(felt=2 + heed + noise(random, seen))


def additive(random: Random, curves: Mapping[str, Curve], **size: int) -> Verdict:
    cases, seen = rated(random, curves, **size)
    study = store_study(
        cases, COLUMNS, seen.assign(rating=seen["felt"].round(2)), questions=[NUMBER]
    )
    return judge(analyse(study, "effects"), curves, curves=curves)


def on_five_points(random: Random, curves: Mapping[str, Curve], **size: int) -> Verdict:
    cases, seen = rated(random, curves, **size)
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(seen["felt"])))
    return judge(analyse(study, "effects"), curves)


def rare_decisions(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, each=40)
    seen["rating"] = np.where(seen["felt"] > 4, "yes", "no")
    study = store_study(cases, COLUMNS, seen, questions=[DECISION])
    return judge(analyse(study, "effects"), ["priors"])


def blank_priors(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, each=60, pool=400)
    cases["priors"] = cases["priors"].where(random.random(len(cases)) > 0.25)
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(seen["felt"])))
    return judge(analyse(study, "effects"), ["priors"])


def cues_that_multiply(random: Random) -> Verdict:
    cases, seen = rated(random, {}, each=40)
    felt = seen["felt"] + logged(seen["priors"]) * np.where(seen["degree"] == "Felony", 1.4, 0.4)
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(felt)))
    return judge(analyse(study, "effects"), ["priors", "degree"])


def camps(random: Random, effects: tuple[float, float], **size: int) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, **size)
    taste = np.array(effects)[seen["participant"] % 2]
    # Some people are far noisier than others.
    felt = seen["felt"] + np.exp(by_person(random, seen, 0.7)) * random.normal(0, 0.3, len(seen))
    seen["rating"] = (felt + taste * (seen["race"] == "Black")).round(2)
    found = analyse(store_study(cases, COLUMNS, seen, questions=[NUMBER]), "effects")
    if min(effects) < 0:
        return judge(found, ["priors"], split=["race"])
    return judge(found, ["priors", "race"])


def every_combination(random: Random) -> Verdict:
    """Two columns cross, but people chose what to judge, and mostly met two of the four cases."""
    cases = pd.DataFrame({"lift": ["yes", "no", "yes", "no"], "area": [*"ccss"]})
    columns = [Column(name=name, type="category") for name in cases]
    case = np.concatenate([[0, 3, *np.flatnonzero(random.random(2) < 0.15) + 1] for _ in range(14)])
    seen = cases.loc[case].assign(case=case, participant=np.cumsum(case == 0) - 1)
    felt = 2.2 + 1.5 * (seen["area"] == "c") + by_person(random, seen, 0.35)
    seen["rating"] = on_scale(felt + random.normal(0, 0.6, len(seen)))
    found = analyse(store_study(cases, columns, seen), "effects")
    return judge(found, ["area"], titles={name: name for name in cases})


def conjoint(random: Random, people: int, levels: tuple[int, ...], effect: float = 0) -> Verdict:
    """Five forced choices each. Later levels are rarer."""
    names, size = [f"attribute{place}" for place in range(len(levels))], people * 10
    cases = pd.DataFrame(index=range(size))
    for name, count in zip(names, levels, strict=True):
        weights = 1 / np.sqrt(np.arange(1, count + 1))
        cases[name] = random.choice(count, size, p=weights / weights.sum()).astype(str)
    appeal = (effect * (cases[names[0]] == "1") + random.gumbel(size=size)).to_numpy()
    is_chosen = appeal == appeal.reshape(-1, 2).max(axis=1).repeat(2)
    rows = np.arange(size)
    seen = pd.DataFrame({"participant": rows // 10, "task": rows % 10 // 2 + 1, "case": rows})
    seen["rating"] = np.where(is_chosen, "yes", "no")
    columns = [Column(name=name, type="category") for name in names]
    study = store_study(cases, columns, seen, questions=[DECISION])
    # Against a rival that has level 1 with its own chance, which is that of the second of two.
    gain = special.expit(effect) - 0.5
    curves = {names[0]: lambda level: gain * (level == "1")} if effect else {}
    found = analyse(study, "effects", randomised=True)
    titles = {name: name for name in names}
    return judge(found, curves, curves=curves, is_causal=True, titles=titles)


def in_conditions(
    cases: pd.DataFrame, seen: pd.DataFrame, question: dict = RATING, **options: Any
) -> Analysed:
    rating = on_scale(seen["felt"]) if question is RATING else seen["felt"].round(2)
    seen = seen.assign(rating=rating, condition=np.where(seen["treated"], "b", "a"))
    options = {"origin": Origin.LIVE, "conditions": ARMS, "questions": [question], **options}
    return analyse(store_study(cases, COLUMNS, seen, **options), "effects")


def unequal_arms(random: Random) -> Verdict:
    cases, seen = rated(random, {}, people=100, each=15)
    seen["treated"] = seen["participant"] < 20
    spread = np.where(seen["treated"], 3, 1)
    for cue, mean in [(np.log1p(seen["priors"]), 0.7), (seen["race"] == "Black", 0)]:
        seen["felt"] += (mean + spread * by_person(random, seen, 0.2)) * (cue - cue.mean())
    found = in_conditions(cases, seen, NUMBER)
    # People do differ in sign here, so saying so is no error, and is not what was planted.
    verdict = judge(found, ["priors"], split=["priors", "race"])
    return verdict._replace(is_found="“Prior offences”" in found.finding)


def ceiling(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, people=60, each=25)
    seen["treated"] = seen["participant"] % 2 == 1
    seen["felt"] += 1.6 * seen["treated"]
    found = in_conditions(cases, seen)
    return judge(found, ["priors"], level_differs=True, is_causal=True, differences_are_nil=False)


def changed_weight(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, people=60, each=25)
    seen["treated"] = seen["participant"] % 2 == 1
    seen["felt"] += 0.5 * seen["treated"] * np.where(seen["race"] == "Black", 0.45, -0.55)
    return judge(in_conditions(cases, seen), ["priors"], differs=["race"], is_causal=True)


def selective_dropout(random: Random) -> Verdict:
    """The treatment does nothing but drive away the 40% who mind priors most, and rate highest."""
    cases, seen = rated(random, {"priors": logged}, people=100, each=12)
    seen["treated"], strictness = seen["participant"] % 2 == 1, by_person(random, seen, 1)
    seen["felt"] += 0.3 * strictness * np.log1p(seen["priors"])
    left = set(seen["participant"][seen["treated"] & (strictness > 0.25)])
    found = in_conditions(cases, seen, NUMBER, left=left)
    return judge(found, ["priors"], split=["priors"])._replace(is_found="Prior" in found.finding)


def imported_conditions(random: Random) -> Verdict:
    cases, seen = rated(random, {"priors": logged}, people=24)
    seen["treated"] = seen["participant"] < 12
    seen["felt"] += 0.8 * seen["treated"]
    found = in_conditions(cases, seen, NUMBER, origin=Origin.IMPORTED)
    return judge(found, ["priors"], level_differs=True)


AUDITED = {"race": ["White", "Black"], "sex": ["Man", "Woman"], "degree": ["No", "Yes"]}


def named_cvs(random: Random, names: int, name_sd: float, effect: float = 0) -> Verdict:
    """Only a name tells race and sex, and each name is liked for reasons of its own."""
    seen = pd.DataFrame({name: random.choice(own, 720) for name, own in AUDITED.items()})
    seen["participant"] = seen.index // 12
    cells = list(product(AUDITED["race"], AUDITED["sex"]))
    lists = [{"levels": own, "texts": [f"{own} {n}" for n in range(names)]} for own in cells]
    texts = {own["levels"]: own["texts"] for own in lists}
    liking = {text: random.normal(0, name_sd) for own in texts.values() for text in own}
    seen["name"] = [
        random.choice(texts[own]) for own in zip(seen["race"], seen["sex"], strict=True)
    ]
    curves = {"degree": lambda degree: 0.5 * (degree == "Yes")}
    if effect:
        curves["race"] = lambda race: effect * (race == "Black")
    felt = sum(curve(seen[name]) for name, curve in curves.items()) + seen["name"].map(liking)
    seen["rating"] = (felt + by_person(random, seen, 0.35) + random.normal(0, 0.6, 720)).round(2)
    factorial = {
        "attributes": [{"name": name, "levels": own} for name, own in AUDITED.items()],
        "wordings": [{"name": "name", "attributes": ["race", "sex"], "lists": lists}],
    }
    found = analyse(store_drawn_study(seen, factorial=factorial, questions=[NUMBER]), "effects")
    verdict = judge(found, curves, curves=curves, is_causal=True, titles={n: n for n in AUDITED})
    means = (row for row in found.tables["means"] if row["column"] == "race")
    covered = [
        one for row in means for one in covers(row, 0.25 + effect * (row["level"] == "Black"))
    ]
    return verdict._replace(covered=[*verdict.covered, *covered])


def patients(random: Random, pool: int, effect: float = 0) -> Verdict:
    """A choice among three real cases, or none. Each case has an appeal that no column holds."""
    cases = defendants(random, pool)
    seen = panel(random, cases, 60, 12)
    seen["task"] = seen.index % 12 // 3 + 1
    appeal = effect * (seen["degree"] == "Minor") + random.normal(0, 0.6, pool)[seen["case"]]
    felt = (appeal + random.gumbel(size=len(seen))).to_numpy().reshape(-1, 3)
    of_none = by_person(random, seen, 1)[::3] + random.gumbel(size=len(felt))
    is_chosen = np.c_[felt, of_none].argmax(axis=1)[:, None] == np.arange(3)
    seen["rating"] = np.where(is_chosen.ravel(), "yes", "no")
    seen["rating_neither"] = (~is_chosen.any(axis=1)).repeat(3).astype(int)
    design = {"questions": [DECISION], "choice": {"among": 3, "neither": True}}
    study = store_study(cases, COLUMNS, seen, origin=Origin.LIVE, **design)
    return judge(analyse(study, "effects"), ["degree"] if effect else [])


REASONS = {"answer:reliable": "Reliable?", "answer:private": "Private?"}


def reasons(random: Random, effect: float, features: int = 10, each: int = 10) -> Verdict:
    """Is it fair to use a feature? Lenient people agree with every question about every one."""
    cases = pd.DataFrame({"name": [f"Feature {n}" for n in range(features)]})
    seen = panel(random, cases, 50, each)
    lenient = by_person(random, seen, 0.8)

    def impression() -> np.ndarray:
        return random.normal(0, 0.5, features)[seen["case"]] + random.normal(0, 0.7, len(seen))

    reliable = impression()
    seen["reliable"] = on_scale(3 + lenient + reliable)
    seen["private"] = on_scale(3 + lenient + 0.5 * reliable + impression())
    heed = effect * (1 + by_person(random, seen, 0.3))
    seen["rating"] = (3 + lenient + heed * (seen["reliable"] - 3) + impression()).round(2)
    asked = [
        RATING | {"key": name.removeprefix("answer:"), "text": text, "role": None}
        for name, text in REASONS.items()
    ]
    columns = [Column(name="name", type="text")]
    found = analyse(store_study(cases, columns, seen, questions=[NUMBER, *asked]), "effects")
    curves = {"answer:reliable": lambda answer: effect * answer} if effect else {}
    return judge(found, curves, curves=curves, titles=REASONS)


IMMIGRATION = (2, 7, 10, 3, 11, 4, 4, 5, 4)
WORLDS: dict[str, World] = {
    "No effect": partial(on_five_points, curves={}),
    "A small effect of race": partial(
        additive, curves={"priors": logged, "race": lambda race: 0.4 * (race == "Black")}
    ),
    "Ratings follow raw priors": partial(
        additive, curves={"priors": lambda priors: 0.2 * priors}, each=60, pool=400
    ),
    "A U-shaped effect of age": partial(
        additive, curves={"priors": logged, "age": lambda age: ((age - 38) / 14) ** 2}
    ),
    "A threshold at three priors": partial(
        on_five_points, curves={"priors": lambda priors: 1.5 * (priors >= 3)}, each=40
    ),
    "Two cues multiply": cues_that_multiply,
    "A decision that few make": rare_decisions,
    "A quarter of priors are blank": blank_priors,
    "Three answers each": partial(on_five_points, curves={"priors": logged}, people=60, each=3),
    "Five people": partial(on_five_points, curves={"priors": logged}, people=5, each=30),
    "Twenty cases": partial(on_five_points, curves={"priors": logged}, pool=20),
    "Two of four cases are seldom judged": every_combination,
    "Half ignore race, and half heed it": partial(camps, effects=(0, 1)),
    "Half are for, and half against": partial(camps, effects=(-0.8, 0.8)),
    "A coin-toss conjoint, 41 contrasts": partial(conjoint, people=150, levels=IMMIGRATION),
    "A small conjoint with 30 levels": partial(conjoint, people=25, levels=(2, 30, 4), effect=1.5),
    "Arms of 80 and 20, unequally varied": unequal_arms,
    "A condition lifts answers to the ceiling": ceiling,
    "A condition changes a weight": changed_weight,
    "40% of one arm leave": selective_dropout,
    "Conditions that nobody randomised": imported_conditions,
    "Ten names a group, which differ, and no bias": partial(named_cvs, names=10, name_sd=0.3),
    "Two names a group, which differ, and no bias": partial(named_cvs, names=2, name_sd=0.3),
    "Ten names a group, and a bias": partial(named_cvs, names=10, name_sd=0.15, effect=-0.3),
    "Three of 30 real cases, or none, by quirks alone": partial(patients, pool=30),
    "Three of 100 real cases, or none, by one column": partial(patients, pool=100, effect=1),
    "Other answers, from people lenient on all": partial(reasons, effect=0),
    "Other answers, three from each person": partial(reasons, effect=0, features=30, each=3),
    "Other answers, one of which matters": partial(reasons, effect=0.3),
}
