"""Crowds in two conditions rate or label comments, of which nothing but the text is known.

A label's interval is the fewest options whose probabilities reach 95%. It is false to name a case
on which the groups were not split, to say that they differ by case where none was split, and to
call a rater careless where nobody is.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from benchmarks.referee.crowds import Crowd, Drawn
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import NUMBER, RATING, analyse, store_study
from survey.models import Study
from survey.rules.columns import Column

COLUMNS = (Column(name="comment", type="text"),)
ARMS = [{"key": "a", "label": "A"}, {"key": "b", "label": "B"}]


def store_crowd(crowd: Crowd, drawn: Drawn) -> Study:
    question = NUMBER if crowd.is_amount else RATING
    if crowd.options:
        options = [{"key": str(key), "label": f"Topic {key}"} for key in range(crowd.options)]
        question = {"key": "rating", "text": "Which topic?", "type": "choice", "options": options}
    cases = pd.DataFrame({"comment": [f"Comment number {n}" for n in range(crowd.cases)]})
    arms = np.where(drawn.groups[drawn.ratings["participant"]], "b", "a")
    judgments = drawn.ratings.assign(condition=arms)
    return store_study(cases, COLUMNS, judgments, questions=[question], conditions=ARMS)


@dataclass(frozen=True)
class Labelled:
    crowd: Crowd

    def __call__(self, random: np.random.Generator) -> Verdict:
        crowd, drawn = self.crowd, self.crowd.draw(random)
        found = analyse(store_crowd(crowd, drawn), "consensus")
        assert found.dashboard, found.finding
        covered = []
        for row in found.tables["cases"]:
            truth = drawn.truth[int(row["case"])]
            if not crowd.options:
                covered += covers(row, truth)
            elif not drawn.is_split[int(row["case"])]:  # which has no one label
                covered.append(self._is_in_interval(row, truth))
        named = [drawn.is_split[int(row["case"])] for row in found.tables["splits"] if row["clear"]]
        differ_by_case = "differ more on some cases" in found.finding
        is_false = not all(named) or (differ_by_case and not crowd.split)
        is_false |= bool(found.tables["agreement"][0]["careless"]) and not crowd.spammers
        return Verdict(is_false, covered, any(named) or differ_by_case if crowd.split else None)

    def _is_in_interval(self, row: Row, truth: int) -> bool:
        chances = np.array([row[f"probability_{key}"] for key in range(self.crowd.options)])
        return bool(chances[chances > chances[truth]].sum() < 0.95)


CROWDS = {
    "no split": Crowd(),
    "a split on 3 of 20 cases, with 30 raters each": Crowd(20, 40, 30, split=0.15),
    "lenient raters in one group": Crowd(20, 40, 30, lenient=0.8),
    "a quarter are spammers": Crowd(spammers=0.25),
    "a split on 30% of cases, with five raters each": Crowd(split=0.3),
    "spammers in one group": Crowd(spammers=0.25, spammers_in_second=True),
    "near the ceiling": Crowd(level=5),
    "one or two raters a case": Crowd(each=1.5),
    "five raters do them all": Crowd(raters=5),
    "groups of 32 and 8, the small one noisy": Crowd(20, 40, 30, in_second=0.2, noisier=2),
    "the groups saw different sorts of case": Crowd(sorting=0.8),
    "skewed amounts": Crowd(is_amount=True),
    "labels, with spammers": Crowd(options=4, spammers=0.25),
    "contested labels, and one group lenient": Crowd(options=2, is_subjective=True, lenient=0.8),
    "labels from one or two raters": Crowd(each=1.5, options=3),
    "labels split on 3 of 20 cases": Crowd(20, 40, 30, options=3, split=0.15),
}
WORLDS: dict[str, World] = {name: Labelled(crowd) for name, crowd in CROWDS.items()}
