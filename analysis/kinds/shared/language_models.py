"""Reading language models' answers, which may come in several draws and in both orders."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.snapshots.answers import Answers
from survey.rules.position import OrderEffect, order_effect
from survey.rules.questions import Question
from survey.rules.shown import CHANGED_COLUMN, CHANGED_TO, ORDER, REVERSED, model_name

FEWEST_PAIRS = 20


def marked(name: str) -> str:
    """What charts and tables call it, wherever it stands among scores or people."""
    return f"{name} (language model)"


def names_of(answers: Answers) -> pd.Series:
    """Each participant's model."""
    conditions = answers.participants["condition"]
    names = [model_name(answers.ids[str(who)], arm) for who, arm in conditions.items()]
    return pd.Series(names, conditions.index)


def askings(answers: Answers, question: Question) -> pd.DataFrame:
    """The showings that have an answer, with `is_reversed` and any change to the case."""
    given = answers.showings.dropna(subset=question.key)
    how = answers.shown.reindex(given.index, columns=[ORDER, CHANGED_COLUMN, CHANGED_TO])
    places = {option.key: place for place, option in enumerate(question.options)}
    return given[["participant", "case"]].assign(
        place=given[question.key].map(places),
        is_reversed=how[ORDER] == REVERSED,
        changed_column=how[CHANGED_COLUMN],
        changed_to=how[CHANGED_TO],
    )


def mean_over_orders(values: pd.DataFrame, item: pd.Series, is_reversed: pd.Series) -> pd.DataFrame:
    """Each item's mean, in which the two orders count alike, so that a taste for a place cancels.

    Where most items have both orders, one that lacks either is left out.
    """
    by_item = values.groupby([item.to_numpy(), is_reversed.to_numpy()]).mean().groupby(level=0)
    has_both = by_item.size() == 2
    return by_item.mean()[has_both] if has_both.mean() > 0.5 else by_item.mean()


def position_of(rows: pd.DataFrame, options: int, *, is_ordered: bool) -> OrderEffect | None:
    """From each `item`'s first `place` in either order. None unless it was asked in both, since
    an imported model may meet one or two triplets both ways by chance."""
    firsts = rows.dropna(subset="place").groupby(["item", "is_reversed"])["place"].first()
    pairs = firsts.unstack().reindex(columns=[False, True]).dropna().astype(int)
    if pairs.empty or len(pairs) < min(FEWEST_PAIRS, rows["item"].nunique() / 2):
        return None
    return order_effect(list(pairs.itertuples(index=False, name=None)), options, is_ordered)


def outdated(models: Answers, names: Sequence[str]) -> Iterator[str]:
    """A caution for each of these models that was asked in other words than the study now has."""
    versions: Mapping[Any, Any] = {row["version"]: row["changes"] for row in models.changes}
    asked = zip(names_of(models), models.participants["protocol_version"], strict=True)
    for name, version in sorted(set(asked)):
        if name in names and version in versions:
            yield (
                f"“{name}” answered version {version} of the study, which has changed since. "
                f"{versions[version][0]}"
            )
