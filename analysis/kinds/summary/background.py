"""Describing what was asked once, and who took part. Free text is counted, and never quoted.

A row depends on one question or trait alone, so that a package can leave out any of them.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from analysis.groups import MOST_GROUPS, OTHER, level_sizes
from analysis.jobs.results import Row
from analysis.kinds.shared.background import answers_to, as_numbers, given_for
from analysis.snapshots.answers import Answers
from survey.rules.questions import Question
from survey.rules.questions.choices import Tick

MOST_NAMED = 12  # values of a demographic
LONGEST_NAMED = 80  # characters
BLANK = dict.fromkeys(("answer", "count", "share", "mean", "sd"))

Describe = Callable[[pd.Series], Iterator[Row]]


def questionnaire(answers: Answers) -> Iterator[Row]:
    for part, question in _parts(answers).values():
        about = {"question": part.key, "text": part.text}
        describe = partial(_of_part, part, is_whole=part is question)
        yield from _by_condition(answers, about, answers_to(answers, part), describe)


def demographics(answers: Answers) -> Iterator[Row]:
    names = {name for known in answers.participants["background"] for name in known}
    for name in sorted(names - set(_parts(answers))):
        given = given_for(answers, name)
        yield from _by_condition(answers, {"question": name}, given, _suited_to(given))


def _parts(answers: Answers) -> dict[str, tuple[Question, Question]]:
    """Each with its whole question. Any that only earlier versions asked come last."""
    parts: dict[str, tuple[Question, Question]] = {}
    for _, instrument in sorted(answers.versions.items(), reverse=True):
        for question in instrument.background_questions:
            for part in question.parts:
                parts.setdefault(part.key, (part, question))
    return parts


def _by_condition(
    answers: Answers, about: Row, given: pd.Series, describe: Describe
) -> Iterator[Row]:
    """Everyone's rows have no `condition`."""
    if given.empty:
        return
    given = given.sort_values()  # so that not even the rounding depends on people's order
    whose, groups = answers.participants["condition"], {"": given}
    if whose.nunique() > 1:
        groups |= {
            arm.key: given[whose[given.index] == arm.key] for arm in answers.instrument.conditions
        }
    for condition, own in groups.items():
        for row in describe(own):
            yield about | {"condition": condition, "n": len(own)} | BLANK | row


def _of_part(part: Question, given: pd.Series, *, is_whole: bool) -> Iterator[Row]:
    """A grid's row or a ranking's option gets its mean alone."""
    if part.is_quantity:
        yield from _mean(given.map(part.value).astype(float))
        if not is_whole:
            return
    elif not part.is_choice:
        yield from _count(given)
    options = [part.affirmative] if isinstance(part, Tick) else part.options
    yield from _shares({option.key: option.label for option in options}, given)


def _suited_to(given: pd.Series) -> Describe:
    """A demographic has no type, so its values decide. None that is one person's own is named."""
    sizes = level_sizes(given)
    is_varied = len(sizes) > max(len(given) / 2, 2)
    if as_numbers(given).notna().mean() > 0.9 and (is_varied or len(sizes) > MOST_GROUPS):
        return lambda own: _mean(as_numbers(own))
    named = [value for value in sizes.index[sizes > 1][:MOST_NAMED] if value != OTHER]
    if is_varied or not named or max(map(len, sizes.index)) > LONGEST_NAMED:
        return _count
    labels = named if len(named) == len(sizes) else [*named, OTHER]
    return lambda own: _shares({one: one for one in labels}, own.where(own.isin(named), OTHER))


def _count(given: pd.Series) -> Iterator[Row]:
    yield {"statistic": "count"}


def _mean(values: pd.Series) -> Iterator[Row]:
    yield {"statistic": "mean", "n": values.count(), "mean": values.mean(), "sd": values.std()}


def _shares(labels: Mapping[str, str], given: pd.Series) -> Iterator[Row]:
    for key, label in labels.items():
        chose = given == key
        yield {"statistic": "share", "answer": label, "count": chose.sum(), "share": chose.mean()}
