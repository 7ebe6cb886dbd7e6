"""People in several conditions answer one question at the end, from a view that each holds.

A claim is false if it marks a contrast clear in the wrong direction or where there is none, gives
an overall p under 0.05 where no condition differs, calls a selected sample's difference causal, or
says that a sound row runs against the others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.referee.people import on_scale
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import DECISION, RATING, Analysed, analyse, store_study
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.models import Origin, Status
from survey.rules.columns import Column, as_text
from survey.rules.records import PageAnswers

POPULATION = 400_000
ROWS = ["first", "second", "third", "negative"]
POINTS = RATING["options"]
QUESTIONS: dict[str, dict[str, Any]] = {
    "grid": {"options": POINTS},
    "scale": {"options": POINTS},
    "number": {},
    "yes_no": {"options": DECISION["options"]},
    "choice": {"options": [{"key": key, "label": key} for key in "abcd"]},
}


@dataclass(frozen=True)
class Surveyed:
    """
    Attributes
    ----------
    shift, spread
        What the last condition adds to people's views, and how far it spreads them.
    leaving, skipping
        The share of the last condition who do not finish, or do not answer: the lowest in view.
    is_unmarked
        Whether the researcher forgot to mark the grid's negative row as reversed.
    """

    type: str = "grid"
    sizes: tuple[int, ...] = (30, 30, 30)
    level: float = 3
    shift: float = 0
    spread: float = 1
    leaving: float = 0
    skipping: float = 0
    is_unmarked: bool = False

    def __call__(self, random: np.random.Generator) -> Verdict:
        question = {"key": "q", "text": "?", "type": self.type, **QUESTIONS[self.type]}
        if self.type == "grid":
            marked = [] if self.is_unmarked else ["negative"]
            question["rows"] = [{"key": r, "text": r, "reversed": r in marked} for r in ROWS]
        study = store_study(
            pd.DataFrame({"age": [20, 30]}),
            [Column(name="age", type="number")],
            conditions=[{"key": arm, "label": arm} for arm in self._arms],
            questions_after=[question],
        )
        people = [
            person
            for arm, size in zip(self._arms, self.sizes, strict=True)
            for person in self._people(random, arm, size)
        ]
        add_respondents(study=study, respondents=people, origin=Origin.SIMULATED)
        return self._verdict(analyse(study, "outcomes"))

    @property
    def _arms(self) -> list[str]:
        return [f"arm{number}" for number in range(len(self.sizes))]

    def _people(self, random: np.random.Generator, arm: str, size: int) -> list[Respondent]:
        views, people = np.sort(random.normal(size=size)), []
        for rank, given in enumerate(self._answers(random, arm, views).to_dict("records")):
            standing = rank / size if arm == self._arms[-1] else 1
            answers = {str(key): as_text(value) for key, value in given.items()}
            page = PageAnswers("after", {} if standing < self.skipping else answers)
            status = Status.STARTED if standing < self.leaving else Status.FINISHED
            people.append(Respondent(f"{arm}-{rank}", [page], status, condition=arm))
        return people

    def _answers(self, random: np.random.Generator, arm: str, views: np.ndarray) -> pd.DataFrame:
        if arm == self._arms[-1]:
            views = self.shift + self.spread * views
        felt = self.level + views
        if self.type == "grid":
            rows = on_scale(felt[:, None] + random.normal(0, 0.8, (len(felt), len(ROWS))))
            rows[:, -1] = 6 - rows[:, -1]
            return pd.DataFrame(rows, columns=ROWS)
        answer: dict[str, Callable[[], np.ndarray]] = {
            "scale": lambda: on_scale(felt),
            "number": lambda: np.exp(views).round(3),
            "yes_no": lambda: np.where(felt > 3, "yes", "no"),
            "choice": lambda: np.take(list("abcd"), np.digitize(felt, [2, 3, 4])),
        }
        return pd.DataFrame({"q": answer[self.type]()})

    @cached_property
    def _truths(self) -> tuple[pd.DataFrame, float]:
        """Each condition's mean, in a column for each option, and the first one's alpha."""
        means, alphas = {}, []
        for arm in self._arms:
            random = np.random.default_rng(0)  # the same people, so that no effect is exactly none
            half = random.normal(size=POPULATION // 2)
            given = self._answers(random, arm, np.r_[half, -half])
            if self.type == "grid":
                if not self.is_unmarked:
                    given["negative"] = 6 - given["negative"]
                alphas.append(4 / 3 * (1 - given.var().sum() / given.sum(axis=1).var()))
                means[arm] = {"": given.mean().mean()}
            elif self.type in ("yes_no", "choice"):
                shares = given["q"].value_counts(normalize=True)
                means[arm] = {
                    option["label"]: shares[option["key"]]
                    for option in QUESTIONS[self.type]["options"]
                }
            else:
                means[arm] = {"": given["q"].mean()}
        return pd.DataFrame(means).T, alphas[0] if alphas else np.nan

    def _verdict(self, found: Analysed) -> Verdict:
        assert found.dashboard, found.finding
        (means, alpha), tables = self._truths, found.tables
        is_selected, is_false, covered = self.leaving or self.skipping, False, []
        for row in tables["contrasts"]:
            own = means[row["option"] or ""]
            truth = own[row["condition"]] - own[row["against"]] if self.shift else 0
            covered += covers(row, truth)
            is_false |= row["clear"] and row["difference"] * truth <= 0
        if not self.shift:
            is_false |= any(row["p"] < 0.05 for row in tables["overall"])
        if is_selected:
            is_false |= "caused" in found.finding
        else:
            for row in tables["means"]:
                covered += covers(row, means[row["option"] or ""][row["condition"]])
            if self.type == "grid" and not self.shift and self.spread == 1:
                covered += covers(tables["reliability"][0], alpha)
        contrary = [text for text in found.dashboard.cautions if "against the other rows" in text]
        is_named = [text.startswith("“negative” runs") for text in contrary]
        is_false |= bool(contrary) and not (self.is_unmarked and all(is_named))
        if self.is_unmarked:
            return Verdict(is_false, covered, any(is_named))
        return Verdict(is_false, covered, "caused" in found.finding if self.shift else None)


WORLDS: dict[str, World] = {
    "no differences": Surveyed(),
    "one of three conditions raises a score": Surveyed(shift=1),
    "arms of 60 and 12, the small one varied": Surveyed("scale", (60, 12), spread=2),
    "near the ceiling, in arms of 60 and 12": Surveyed("scale", (60, 12), level=5.2),
    "an effect near the ceiling": Surveyed("grid", (50, 50), level=4.5, shift=0.8),
    "4 people in each of three arms": Surveyed(sizes=(4, 4, 4)),
    "a skewed number, in arms of 60 and 15": Surveyed("number", (60, 15)),
    "a rare yes, in arms of 80 and 15": Surveyed("yes_no", (80, 15), level=1.7),
    "a choice of four, and no differences": Surveyed("choice"),
    "a choice of four, moved by a condition": Surveyed("choice", (50, 50), shift=1),
    "six conditions, and no differences": Surveyed("scale", (15,) * 6),
    "30% of one arm leave": Surveyed("scale", (50, 50), leaving=0.3),
    "30% of one arm skip the question": Surveyed("scale", (50, 50), skipping=0.3),
    "a row that should have been reversed": Surveyed(sizes=(20, 20), is_unmarked=True),
}
