"""The answers to one question in one form, whether it is about a case, a task or a comparison."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from analysis.kinds.shared.language_models import askings, mean_over_orders, position_of
from analysis.snapshots.answers import Answers, values_of
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, PLACES, SIDES, Comparisons
from survey.rules.instrument import Instrument
from survey.rules.position import OrderEffect
from survey.rules.questions import Question
from survey.rules.shown import level_name

# The answers to a task in which not exactly one profile was chosen. The profiles follow them.
NONE, SEVERAL = 0, 1
# A model that answered a smaller share of people's pages has its weights fitted apart.
LEAST_PAIRED = 0.5


def questions_of(instrument: Instrument) -> dict[str, str]:
    """The words of each question on which a model can be compared, by its key."""
    words = {
        one.key: one.title for one in instrument.case_parts if one.is_quantity or one.is_choice
    }
    if design := instrument.comparisons:
        asked = {
            CHOSEN: (design.triplets, design.triplet_question),
            ALIKE: (design.pairs, design.pair_question),
            ODD: (design.odd_ones, "Which is the odd one out?"),
        }
        words |= {key: text for key, (count, text) in asked.items() if count and key not in words}
    return words


@dataclass(frozen=True)
class Responses:
    """
    Attributes
    ----------
    rows
        Indexed like the snapshot's showings or comparisons: `participant` and `condition`; `set`,
        a digest of all that the page showed; `item`, one of that and of the case that the answer is
        about; `cases`, their ids; `value`, a quantity or an option's number; `label`; and `place`
        and `is_reversed`, as `position_of` takes them. A judgment also has its `case`, `own`, a
        digest of that as it was shown, and `page`, which its task's other judgments share.
    question
        None for comparisons.
    options
        How many the question has, or 0 if its answer is typed.
    """

    answers: Answers
    rows: pd.DataFrame
    question: Question | None
    options: int
    is_quantity: bool

    @classmethod
    def of(cls, answers: Answers, key: str) -> Self:
        question = next((one for one in answers.instrument.case_parts if one.key == key), None)
        if question:
            rows = _judged(answers, question)
            options, is_quantity = len(question.options), question.is_quantity
        else:
            design = answers.instrument.comparisons or Comparisons(pairs=1)
            rows = _compared(answers, key, design)
            is_quantity = key == ALIKE and bool(design.pair_scale)
            options = {ALIKE: len(design.likeness), ODD: len(PLACES)}.get(key, len(SIDES))
        rows["condition"] = rows["participant"].map(answers.participants["condition"])
        return cls(answers, rows, question, options, is_quantity)

    @classmethod
    def of_people(cls, answers: Answers, key: str) -> Self:
        """Without their second showings of a case, as in other analyses."""
        given = cls.of(answers, key)
        if given.question is None:
            return given
        return given.where(given.rows.index.isin(answers.judgments.index))

    @property
    def has_direction(self) -> bool:
        """Whether one answer can be called higher than another."""
        return self.is_quantity or self.options == 2

    @property
    def is_choice(self) -> bool:
        """Whether, as a rule, one profile of each task got a yes."""
        if self.is_quantity or self.options != 2 or not self.answers.has_tasks or not self.question:
            return False
        pages = self.rows.groupby(["participant", "page"])["value"].agg(["size", "sum"])
        return bool(((pages["size"] > 1) & (pages["sum"] == 1)).mean() > 0.5)

    def where(self, is_kept: pd.Series | np.ndarray) -> Self:
        return replace(self, rows=self.rows[is_kept])

    def within_conditions(self) -> Self:
        """With the same page in another condition as another item."""
        items = self.rows["item"] + _digests(self.rows["condition"])
        return replace(self, rows=self.rows.assign(item=items))

    def by_page(self) -> Self:
        """With a row for each task, whose answer is the profile that was chosen."""
        rows = self.rows.sort_values("own", kind="stable")
        page = rows.groupby(["participant", "page"]).ngroup()
        chosen = rows["value"].groupby(page).transform("sum")
        place = SEVERAL + 1 + rows.groupby(page).cumcount()
        pages = rows.assign(
            item=rows["item"].groupby(page).transform("sum"),
            value=place.where(chosen == 1, np.where(chosen, SEVERAL, NONE)),
            label=("Case " + rows["case"]).where(chosen == 1, np.where(chosen, "Several", "None")),
            cases=page.map(rows["case"].groupby(page).agg(tuple)),
        )
        return replace(self, rows=pages.loc[rows["value"].groupby(page).idxmax()])

    def vectors(self, width: int) -> pd.DataFrame:
        """As `Raters` takes answers. `width` is the number of categories."""
        values = self.rows["value"].to_numpy()
        return pd.DataFrame(values if self.is_quantity else np.eye(width)[values.astype(int)])

    def by_item(self, values: pd.DataFrame) -> pd.DataFrame:
        """A model's mean of these, which have a row for each answer."""
        return mean_over_orders(values, self.rows["item"], self.rows["is_reversed"])

    def once_each(self) -> Self:
        """With a row for each item, whose value is the mean, as if from one rater."""
        means = self.by_item(self.rows[["value"]])["value"]
        rows = self.rows.drop_duplicates("item").assign(participant="")
        return replace(self, rows=rows.assign(value=rows["item"].map(means)).dropna(subset="value"))

    def position(self) -> OrderEffect | None:
        return position_of(self.rows, self.options, is_ordered=self.is_quantity)


def _judged(answers: Answers, question: Question) -> pd.DataFrame:
    rows = askings(answers, question)
    rows = rows[rows["changed_column"].isna()]
    given, instrument = answers.showings.loc[rows.index], answers.instrument
    drawn = instrument.factorial.columns if instrument.factorial else ()
    levels = answers.shown.reindex(rows.index, columns=[level_name(one.name) for one in drawn])
    seen = rows[["case"]] if instrument.draws_profiles else levels.assign(case=rows["case"])
    own, tasks = _digests(seen.astype(str)), answers.tasks[rows.index]
    page = tasks.fillna(-1 - rows.index.to_series())
    shown = own.groupby([rows["participant"], page]).transform("sum")
    has_value = question.is_quantity or question.is_binary
    return rows.assign(
        own=own,
        page=page,
        set=shown,
        item=_digests(pd.DataFrame({"own": own, "set": shown})),
        cases=list(zip(rows["case"], strict=True)),
        value=values_of(given, question) if has_value else rows["place"],
        label=given[question.key].map(question.label_of),
    )


def _compared(answers: Answers, key: str, design: Comparisons) -> pd.DataFrame:
    """The sides are put in an order that owes nothing to the cases, or to how they were shown."""
    given = answers.comparisons
    is_pair, is_odd = given["anchor"].isna(), given["answer"].isin(PLACES)
    given = given[{ALIKE: is_pair, ODD: is_odd}.get(key, ~is_pair & ~is_odd)]
    shown = given[["anchor", *SIDES] if key == ODD else list(SIDES)]
    digests = np.column_stack([_digests(shown[place]) for place in shown])
    order = np.argsort(digests, axis=1)
    cases = np.take_along_axis(shown.to_numpy(object), order, axis=1)
    if key == ALIKE:
        places = {answer: place for place, answer in enumerate(design.likeness)}
        place, value = given["answer"].map(places), given["answer"].map(design.likeness)
        label = place.map(dict(enumerate(design.pair_scale or ("Not alike", "Alike"))))
    else:
        named = given["answer"].map((PLACES if key == ODD else SIDES).index).to_numpy(int)
        place = value = pd.Series((order == named[:, None]).argmax(axis=1), given.index)
        label = "Case " + pd.Series(cases[np.arange(len(cases)), place], given.index, dtype=object)
    if key == CHOSEN:
        cases = np.column_stack([given["anchor"], cases])
    item = _digests(pd.DataFrame(cases, given.index))
    return given[["participant"]].assign(
        set=item,
        item=item,
        cases=list(map(tuple, cases)),
        value=value.astype(float),
        label=label,
        place=place,
        is_reversed=(order[:, 0] == 1) & (key != ODD),
    )


def _digests(values: pd.Series | pd.DataFrame) -> pd.Series:
    """The same for people and for models, and small enough to add up."""
    return (pd.util.hash_pandas_object(values, index=False) // 2**12).astype(np.int64)
