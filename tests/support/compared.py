"""Studies whose comparisons come from participants with a known metric."""

import numpy as np

from survey.domain.design.case_sets import case_frame
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.rules.comparisons import Compared
from tests.support.templates import from_template


def comparing_study(owner, case_set, slug="trial", **design):
    shown = {"vignette": "", "phrasing": {}, "layout": "vignette", "sample": {"method": "all"}}
    design = design or {"triplets": 10}
    return from_template("triplets", owner, case_set, slug, False, comparisons=design, **shown)


class PlantedRaters:
    """People who heed these columns, among the first `size` cases of a study."""

    def __init__(self, study, size=60, seed=0, points=None, **weights):
        cases = case_frame(study.case_set)[:size]
        if points is None:
            heeded = cases[list(weights)]
            points = (heeded / heeded.std()).to_numpy() * list(weights.values())
        self.study, self.keys, self.points = study, list(cases.index), points
        self.random = np.random.default_rng(seed)

    def draw(self, count, size=3):
        return [self.random.choice(len(self.keys), size, replace=False) for _ in range(count)]

    def answer(self, cases, careless=False, selection="random", showing=1):
        first, *others = cases
        distances = np.linalg.norm(self.points[others] - self.points[first], axis=1)
        noise = self.random.logistic(0, 1e6 if careless else 1)
        keys = [self.keys[case] for case in cases]
        if len(cases) == 3:
            side = "left" if distances[1] - distances[0] + noise > 0 else "right"
            return Compared(*keys, side, selection, showing)
        answers = list(self.study.protocol.instrument.comparisons.likeness)
        place = np.clip((7 - distances[0] + noise) / 6 * len(answers), 0, len(answers) - 1)
        return Compared(None, *keys, answers[int(place)], selection, showing)

    def answers(self, count, size=3, **options):
        return [self.answer(cases, **options) for cases in self.draw(count, size)]

    def add(self, **answers):
        people = (Respondent(key, own) for key, own in answers.items())
        return add_respondents(study=self.study, respondents=people)
