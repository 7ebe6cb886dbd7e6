"""Worlds for `comparisons`, judged as those for `metrics` are."""

from collections.abc import Mapping
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.referee.comments import Forum
from benchmarks.referee.people import COLUMNS, defendants
from benchmarks.referee.scoring import Verdict, World
from benchmarks.referee.studies import Analysed, analyse, store_study
from benchmarks.referee.worlds.effects import Curve, Random
from benchmarks.referee.worlds.metrics import judge
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Study
from survey.rules.comparisons import PLACES, Compared


def compared(
    random: Random,
    cues: Mapping[str, Curve],
    people: int = 20,
    each: int = 25,
    careless: float = 0,
    blank: float = 0,
    kind: str = "triplets",
) -> Verdict:
    cases = defendants(random, 100)
    points = pd.DataFrame({name: cue(cases[name]) for name, cue in cues.items()}, cases.index)
    answered = _answers(random, points, people, each, careless, kind)
    cases["priors"] = cases["priors"].mask(random.random(len(cases)) < blank)
    study = store_study(cases, COLUMNS, questions=[], comparisons={kind: each})
    # Only where the metric's form is the world's do its shares have a truth.
    shares = dict(points.var() / points.var().sum()) if cues is TWO_CUES and not blank else None
    return judge(_analysed(study, answered), cues, shares=shares)


def comments(random: Random, forum: Forum, matters: str) -> Verdict:
    cases, vectors = forum.comments(random, 100)
    cue = 1.5 * cases[["rudeness"]] if matters == "comment" else 2.5 * cases[["north"]]
    study = forum.store(cases, vectors, questions=[], comparisons={"triplets": 40})
    return judge(_analysed(study, _answers(random, cue, 20, 40, 0, "triplets")), [matters])


def _answers(
    random: Random, points: pd.DataFrame, people: int, each: int, careless: float, kind: str
) -> list[Respondent]:
    size = people * each
    asked = np.array([random.choice(len(points), 3, replace=False) for _ in range(size)])
    placed = points.to_numpy(float)[asked]
    left, right = np.linalg.norm(placed[:, 1:] - placed[:, :1], axis=2).T
    pairs, heeds = kind == "pairs", (random.random(people) >= careless).repeat(each)
    says_yes = heeds * ((2.5 if pairs else right) - left) + random.logistic(size=size) > 0
    words = ("yes", "no") if pairs else ("left", "right")
    answers = np.where(says_yes, *words)
    if kind == "odd_ones":
        between = np.c_[np.linalg.norm(placed[:, 1] - placed[:, 2], axis=1), right, left]
        odd = (random.gumbel(size=(size, 3)) - heeds[:, None] * between).argmax(axis=1)
        answers = np.array(PLACES)[odd]
    rows = [
        Compared(*((None, *ids[:2]) if pairs else ids), answer)
        for ids, answer in zip(asked.astype(str).tolist(), answers.tolist(), strict=True)
    ]
    own = (rows[start : start + each] for start in range(0, size, each))
    return [Respondent(f"p{number}", one) for number, one in enumerate(own)]


def _analysed(study: Study, answered: list[Respondent]) -> Analysed:
    add_respondents(study=study, respondents=answered)
    # The learning curve and the unseen cases bear on no claim, and would take half of the time.
    with patch.multiple("analysis.kinds.comparisons.kind", CURVE=(0.125, 1), DEALS=0):
        return analyse(study, "comparisons", bootstraps=20)


TWO_CUES = {
    "priors": lambda n: 2 * np.log1p(n),
    "degree": lambda degree: 2.5 * (degree == "Felony"),
}
WORLDS: dict[str, World] = {
    "Coin tossers": partial(compared, cues={}),
    "Priors and the charge": partial(compared, cues=TWO_CUES),
    "A threshold at three priors, and a third careless": partial(
        compared, cues={"priors": lambda n: 3 * (n >= 3)}, careless=1 / 3
    ),
    "Four people, eighty answers each": partial(compared, cues=TWO_CUES, people=4, each=80),
    "A quarter of priors are blank": partial(compared, cues=TWO_CUES, blank=0.25),
    "Pairs, by raw priors": partial(compared, cues={"priors": lambda n: 0.8 * n}, kind="pairs"),
    "A text that nobody heeds, beside a group that they do": partial(
        comments, forum=Forum(dimensions=10), matters="group"
    ),
    "A text that is ruder in one group": partial(
        comments, forum=Forum(dimensions=10, ruder=0.6), matters="comment"
    ),
    "Odd ones out, at random": partial(compared, cues={}, kind="odd_ones"),
    "Odd ones out, by priors and the charge": partial(compared, cues=TWO_CUES, kind="odd_ones"),
}
