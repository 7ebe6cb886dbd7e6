"""One model's answers beside people's, item by item."""

import numpy as np
import pandas as pd

from analysis.jobs.results import Row
from analysis.kinds.alignment.responses import Responses
from analysis.statistics.multiplicity import RARE_ALARMS
from analysis.statistics.stand_in import PASS_MARK, Raters

MOST_PARTED = 10


class Agreement:
    """On the items that both answered. A model's is its mean, or its share in each option."""

    def __init__(self, people: Responses, model: Responses) -> None:
        if people.is_choice:
            people, model = people.by_page(), model.by_page()
        width = 1 + int(max(people.rows["value"].max(), model.rows["value"].max()))
        by_item = model.by_item(model.vectors(width))
        people = people.where(people.rows["item"].isin(by_item.index))
        self._people, self._model = people.rows, model.rows
        self._given = by_item.loc[people.rows["item"]].to_numpy()
        given = people.rows[["participant", "item"]].rename(columns={"item": "case"})
        self._raters = Raters(given, people.vectors(width).to_numpy(), people.is_quantity)

    def __len__(self) -> int:
        return len(self._people)

    def figures(self) -> Row:
        raters, given = self._raters, self._given
        agreement = raters.agreement(given)
        on_shared, person, difference = raters.beside_a_person(given)
        if raters.is_quantity:
            plain = {"mean_gap": np.abs(given - raters.answers).mean()}
        else:
            plain = {"same_answer": np.vecdot(given, raters.answers).mean()}
        # Perfect agreement has no interval, and so no p value.
        is_sure = agreement.p_value() < RARE_ALARMS or np.isclose(agreement.estimate, 1)
        return {
            "items": self._people["item"].nunique(),
            "answers": len(self),
            **plain,
            **agreement.interval().within(-1, 1).columns("agreement"),
            "beats_chance": bool(is_sure and agreement.estimate > 0),
            "shared_answers": raters.is_shared.sum(),
            "on_shared": on_shared,
            **person.interval().within(-1, 1).columns("person"),
            **difference.interval().cells("difference"),
            "p": difference.p_value(),
        }

    def stand_in(self, epsilon: float, *, beats_chance: bool) -> Row:
        """Where people disagree a lot, a rater can win the test without reading the case."""
        found = self._raters.stand_in(self._given, epsilon)
        return {
            **found._asdict(),
            "constant_rate": self._raters.stand_in(self._raters.constant(), epsilon).winning_rate,
            "passes": beats_chance and found.winning_rate >= PASS_MARK,
        }

    def parted(self) -> list[Row]:
        """The items with the largest gaps, less what the fewness of their people could explain."""
        rows, answers = self._people, self._raters.answers
        if self._raters.is_quantity:
            gaps = self._given[:, 0] - answers[:, 0]
        else:
            gaps = 1 - np.vecdot(self._given, answers)
        items = pd.Series(gaps).groupby(rows["item"].to_numpy()).agg(["mean", "size"])
        surely = items["mean"].abs() * items["size"] / (items["size"] + 1)
        widest = surely[surely > 1e-9].nlargest(MOST_PARTED).index
        return [self._describe(item, items.loc[item, "mean"]) for item in widest]

    def _describe(self, item: int, gap: float) -> Row:
        theirs, its = (rows[rows["item"] == item] for rows in (self._people, self._model))
        if self._raters.is_quantity:
            answers = theirs["value"].mean(), theirs["value"].mean() + gap
        else:
            answers = " or ".join(theirs["label"].mode()), " or ".join(its["label"].mode())
        return {
            "cases": list(theirs["cases"].iloc[0]),
            "condition": its["condition"].iloc[0],
            "n": len(theirs),
            "people": answers[0],
            "answer": answers[1],
            "gap": gap,
        }
