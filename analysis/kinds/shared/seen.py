"""Cases as participants saw them, which is not as they are stored where attributes were drawn."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.shared.groups import groups_of
from analysis.kinds.shared.steps import by_frequency
from analysis.snapshots.answers import Answers
from survey.rules.columns import Column
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.shown import level_name

AFTER_ADVICE = (
    "Some or all of these answers were given after advice, so they reflect what the advice "
    "attends to as well as what people do."
)


def drawn_names(instrument: Instrument) -> list[str]:
    return list(instrument.factorial.by_name) if instrument.factorial else []


def overlaid_names(instrument: Instrument) -> list[str]:
    """The attributes that were drawn for real cases. Nobody saw a case's own value of these."""
    return [] if instrument.draws_profiles else drawn_names(instrument)


def worded_names(instrument: Instrument) -> list[str]:
    """The attributes that participants met through a sample of wordings."""
    wordings = instrument.factorial.wordings if instrument.factorial else ()
    return list(dict.fromkeys(name for one in wordings for name in one.attributes))


def columns_seen(columns: Iterable[Column], instrument: Instrument) -> dict[str, Column]:
    """The drawn attributes with all their levels, and then the cases' other columns."""
    stored, drawn = {column.name: column for column in columns}, {}
    for attribute in instrument.factorial.attributes if instrument.factorial else ():
        own = stored.pop(attribute.name, attribute.column)
        drawn[attribute.name] = attribute.column.changed(
            label=attribute.label or own.label,
            protected=attribute.protected or own.protected,
            levels=attribute.levels,
        )
    return drawn | stored


def columns_seen_in(work: Work) -> dict[str, Column]:
    return columns_seen(work.columns.values(), work.answers.instrument)


def unpooled_columns(work: Work, cases: pd.DataFrame) -> dict[str, Column]:
    """The columns, where a category that was randomised keeps even its rarest levels."""
    columns, drawn = columns_seen_in(work), drawn_names(work.answers.instrument)
    for name, column in columns.items():
        if column.type == "category" and name not in drawn:
            if work.parameters.get("randomised"):
                columns[name] = column.model_copy(update={"levels": (*by_frequency(cases[name]),)})
            elif work.answers.has_imported_tasks:
                columns[name] = column.changed(levels=())
    return columns


def drawn_titles(work: Work) -> dict[str, str]:
    """A result's fact `drawn`, since the case set may lack these columns."""
    columns = columns_seen_in(work)
    return {name: columns[name].title for name in drawn_names(work.answers.instrument)}


def cases_seen(
    work: Work, judgments: pd.DataFrame, answers: Answers | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each judged case, once for every way in which it was shown, and each judgment's row there.

    The judgments are among people's, unless they are among other `answers`.
    """
    if not (names := overlaid_names(work.answers.instrument)):
        cases = work.cases[work.cases.index.isin(judgments["case"])]
        return cases, cases.index.get_indexer(pd.Index(judgments["case"]))
    shown = (answers or work.answers).shown
    levels = shown.reindex(judgments.index, columns=list(map(level_name, names)))
    rows = levels.groupby([judgments["case"], *levels], dropna=False).ngroup().to_numpy()
    _, first = np.unique(rows, return_index=True)
    cases = work.cases.loc[judgments["case"].iloc[first]].reset_index(drop=True)
    cases[names] = levels.to_numpy(object)[first]
    return cases, rows


def add_wordings(
    judgments: pd.DataFrame, answers: Answers, index: pd.Index
) -> dict[str, Collection[str]]:
    """Number each judgment's wordings, and give the attributes that rest on each such sample.

    Levels that were only ever worded in one way have no sample, and get −1.
    """
    factorial, samples = answers.instrument.factorial, dict[str, Collection[str]]()
    for one in factorial.wordings if factorial else ():
        name, *levels = map(level_name, (one.name, *one.attributes))
        shown = answers.shown.reindex(index, columns=[name, *levels])
        is_sampled = shown.groupby(levels)[name].transform("nunique") > 1
        judgments[name] = pd.factorize(shown[name].where(is_sampled))[0]
        samples[name] = one.attributes
    return samples


def groups_seen(work: Work, judgments: pd.DataFrame, name: str) -> pd.Series:
    """Each judgment's group by a column of the cases or, if that was drawn, by the level shown."""
    if name in overlaid_names(work.answers.instrument):
        cases, rows = cases_seen(work, judgments)
    else:
        cases, rows = work.cases, work.cases.index.get_indexer(pd.Index(judgments["case"]))
    return pd.Series(
        groups_of(cases, columns_seen_in(work)[name]).array.take(rows), judgments.index
    )


def followed_advice(answers: Answers, question: Question | None) -> bool:
    """Whether anyone answered this question after seeing advice."""
    instrument = answers.instrument
    return any(
        instrument.advice_for(arm) and question in instrument.stages_for(arm)[-1]
        for arm in answers.participants["condition"].unique()
    )
