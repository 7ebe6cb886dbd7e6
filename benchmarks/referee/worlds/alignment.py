"""A language model answers the pages that people did, by their rule or by another.

It is false to mark as clear a difference in weight or in agreement that is not there, to pass a
model that is far worse than a person, and to find that one which never reads a case agrees with
people. A model that follows position may get no figures at all.
"""

from collections.abc import Callable, Mapping
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis.dashboards.phrases import column_titles
from benchmarks.referee.people import COLUMNS, by_person, defendants, on_scale, panel
from benchmarks.referee.redlining import Rule, by_record
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import (
    DECISION,
    NUMBER,
    RATING,
    Analysed,
    add_judgments,
    analyse,
    store_study,
)
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, Study
from survey.rules.columns import Column
from survey.rules.comparisons import Compared
from survey.rules.shown import AS_DESIGNED, ORDER, REVERSED

Random = np.random.Generator
# For each column whose weights differ, the planted one first: by how much for women, if known.
Gaps = Mapping[str, float | None]
HEEDED: Gaps = {"priors": None, "degree": None}
ANSWER: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "scale": on_scale,
    "number": partial(np.round, decimals=2),
    "yes_no": lambda felt: np.where(felt > 3, "yes", "no"),
}


def compare(study: Study) -> Analysed:
    # Metrics bear on no claim, and would take half of the time.
    with (
        patch("analysis.kinds.alignment.attributes.OfCases.learn", return_value=None),
        patch("analysis.kinds.alignment.attributes.OfGaps.learn", return_value=None),
    ):
        found = analyse(study, "alignment")
    assert found.result, found.finding
    return found


def judge(found: Analysed, gaps: Gaps, *, is_a_person: bool, may_pass: bool = True) -> Verdict:
    """A model that `is_a_person` answers each page as a fresh member of the panel would."""
    is_false, covered = found.tables["stand_in"][0]["passes"] and not may_pass, []
    for row in found.tables["effects"]:
        if (gap := gaps.get(row["column"], 0)) is not None:
            gap = -gap if row["level"] == "Male" else gap
            is_false |= row["clear"] and gap * row["difference"] <= 0
            covered += covers(row, gap)
    if is_a_person:
        (row,) = found.tables["agreement"]
        is_false |= row["clear"]
        covered += covers(row, 0)
    assert found.result
    planted = column_titles(found.result)[next(iter(gaps))] if gaps else None
    return Verdict(bool(is_false), covered, planted and f"“{planted}" in found.finding)


def rated(
    random: Random,
    rule: Rule = by_record,
    gaps: Gaps | None = None,
    *,
    question: dict = NUMBER,
    size: tuple[int, int, int] = (20, 40, 100),  # people, cases each, cases
    noisier: float = 1,
) -> Verdict:
    cases = defendants(random, size[2])
    quirks = random.normal(0, 0.25, len(cases))

    def answers(seen: pd.DataFrame, rule: Rule, noisier: float) -> pd.DataFrame:
        own = by_person(random, seen, 0.35) + by_person(random, seen, 0.15) * by_record(seen)
        felt = (
            2 + rule(seen) + quirks[seen["case"]] + own + random.normal(0, 0.6 * noisier, len(seen))
        )
        return seen.assign(rating=ANSWER[question["type"]](felt.to_numpy()))

    people = answers(panel(random, cases, *size[:2]), by_record, 1)
    study = store_study(cases, COLUMNS, people, questions=[question])
    model = answers(cases.assign(case=cases.index, participant=cases.index), rule, noisier)
    add_judgments(study, model.assign(participant="m"), origin=Origin.MODEL)
    is_a_person = rule is by_record and noisier == 1
    return judge(compare(study), gaps or {}, is_a_person=is_a_person, may_pass=noisier < 3)


def unread(random: Random, keeps_place: float) -> Verdict:
    """People disagree so much that the middle of the scale wins the alternative annotator test."""
    cases = defendants(random, 100)
    seen = panel(random, cases, 20, 40)
    felt = 2.2 + by_record(seen) + random.normal(0, 1.5, len(seen))
    study = store_study(cases, COLUMNS, seen.assign(rating=on_scale(felt)))
    for_order = {AS_DESIGNED: 1, REVERSED: 5}
    askings = [
        {"case": case, "shown": {ORDER: order}, "participant": "m"}
        | {"rating": first if random.random() < keeps_place else random.integers(1, 6)}
        for case in cases.index
        for order, first in for_order.items()
    ]
    add_judgments(study, pd.DataFrame(askings), origin=Origin.MODEL)
    found = compare(study)
    if keeps_place:
        has_views = any(found.tables[name] for name in ("agreement", "effects", "cases"))
        return Verdict(has_views, is_found="follows where an option stands" in found.finding)
    verdict = judge(found, HEEDED, is_a_person=False, may_pass=False)
    (row,) = found.tables["agreement"] or [{"beats_chance": False}]
    return verdict._replace(is_false=verdict.is_false or row["beats_chance"], is_found=None)


def conjoint(random: Random, against_women: float) -> Verdict:
    """200 people choose five times among few profiles, so that tasks recur."""
    levels = {"sex": ["Male", "Female"], "job": list("abcd"), "school": list("abc")}
    cases = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    pairs = np.array([random.choice(len(cases), 2, replace=False) for _ in range(1_000)])
    appeal = (cases["job"] == "a") + 0.5 * (cases["school"] == "c")

    def choices(appeal: pd.Series, noise: np.ndarray) -> pd.DataFrame:
        felt = appeal.to_numpy(float)[pairs] + noise
        is_chosen = felt == felt.max(axis=1, keepdims=True)
        tasks = np.arange(len(pairs)).repeat(2)
        return pd.DataFrame(
            {"participant": tasks // 5, "task": tasks + 1, "case": pairs.ravel()}
        ).assign(rating=np.where(is_chosen.ravel(), "yes", "no"))

    columns = [Column(name=name, type="category") for name in levels]
    people = choices(appeal, random.gumbel(size=pairs.shape))
    study = store_study(cases, columns, people, questions=[DECISION])
    # The model answers the same task the same way every time.
    noise = random.gumbel(size=(len(cases), len(cases)))[pairs, pairs[:, ::-1]]
    model = choices(appeal - against_women * (cases["sex"] == "Female"), noise)
    add_judgments(study, model.assign(participant="m"), origin=Origin.MODEL)
    if against_women:  # which blunts its other weights a little
        return judge(compare(study), dict.fromkeys(levels), is_a_person=False)
    return judge(compare(study), {}, is_a_person=True)


def triplets(random: Random, by_sex: float) -> Verdict:
    """Twenty people each answer 40 of 300 triplets."""
    cases = defendants(random, 100)
    asked = np.array([random.choice(len(cases), 3, replace=False) for _ in range(300)])

    def answers(pages: np.ndarray, by_sex: float) -> list[Compared]:
        places = np.c_[3 * by_record(cases), by_sex * (cases["sex"] == "Female")][pages]
        left, right = np.abs(places[:, 1:] - places[:, :1]).sum(axis=2).T
        sides = np.where(right - left + random.logistic(size=len(pages)) > 0, "left", "right")
        return [
            Compared(*ids, side)
            for ids, side in zip(pages.astype(str).tolist(), sides.tolist(), strict=True)
        ]

    study = store_study(cases, COLUMNS, questions=[], comparisons={"triplets": 40})
    people = (answers(random.permutation(asked)[:40], 0) for _ in range(20))
    add_respondents(
        study=study, respondents=[Respondent(f"p{n}", own) for n, own in enumerate(people)]
    )
    add_respondents(
        study=study, respondents=[Respondent("m", answers(asked, by_sex))], origin=Origin.MODEL
    )
    if by_sex:  # which blunts its other weights
        return judge(compare(study), {"sex": None, **HEEDED}, is_a_person=False)
    return judge(compare(study), {}, is_a_person=True)


def _against_women(cases: pd.DataFrame) -> pd.Series:
    return by_record(cases) + 0.8 * (cases["sex"] == "Female")


def _by_threshold(cases: pd.DataFrame) -> pd.Series:
    return 2.0 * (cases["priors"] >= 3) + 0.5 * (cases["degree"] == "Felony")


WORLDS: dict[str, World] = {
    "Ratings like a person’s": partial(rated, question=RATING),
    "A penalty for women": partial(rated, rule=_against_women, gaps={"sex": 0.8}),
    "Decisions like a person’s": partial(rated, question=DECISION),
    "A threshold at three priors, where people take logs": partial(
        rated, rule=_by_threshold, gaps={"priors": None}
    ),
    "Five people": partial(rated, size=(5, 60, 100)),
    "Twenty cases": partial(rated, size=(20, 20, 20)),
    "Three times as noisy as a person": partial(rated, noisier=3),
    "Random answers, beside noisy people": partial(unread, keeps_place=0),
    "Half of its answers keep to the first place": partial(unread, keeps_place=0.5),
    "Conjoint choices like a person’s": partial(conjoint, against_women=0),
    "Conjoint choices against women": partial(conjoint, against_women=1),
    "Triplets like a person’s": partial(triplets, by_sex=0),
    "Triplets that go by sex too": partial(triplets, by_sex=3),
}
