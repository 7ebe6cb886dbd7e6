"""One unit: each condition's mean, their contrasts, and a grid's reliability."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.dashboards.estimates import Estimates
from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.outcomes.outcome import SHARES, Outcome, outcomes_in
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.background import values_for
from analysis.kinds.shared.comparing import compared_arms
from analysis.snapshots.answers import Answers
from analysis.statistics.independent_groups import (
    Contrast,
    Group,
    OverallTest,
    chi_square,
    welch_anova,
)
from analysis.statistics.multiplicity import FALSE_ALARMS, holm
from analysis.statistics.reliability import alpha_interval, cronbach_alpha, item_rest_correlation
from survey.rules.questions import Grid

MOST_PAIRED = 6  # conditions. Each of more is set against the first alone

Groups = Mapping[str, Group]  # by their conditions' labels


def conclude(work: Work) -> Findings:
    answers, instrument = work.answers, work.answers.instrument
    outcome = outcomes_in(instrument)[work.parameters["question"]]
    values, arms = outcome.values(answers), compared_arms(work)
    if arms and arms.groups[values.index].notna().any():
        members = arms.groups
        # Skipping the question, or not being shown it, selects people as leaving does.
        losses = [arms, replace(arms, groups=members[values.index])]
    else:
        only = instrument.condition(work.parameters["condition"])
        label = only.label if only else "Everyone"
        members, losses = pd.Series(label, answers.participants.index, dtype="category"), []
    keys = {arm.label: arm.key for arm in reversed(instrument.conditions)}

    groups = {str(option): _groups(outcome, values[option].dropna(), members) for option in values}
    is_before = outcome.question in (*instrument.screening_questions, *instrument.questions_before)
    is_causal = (
        bool(losses)
        and all(one.is_assigned and not one.lost_unevenly for one in losses)
        and outcome.question in instrument.questions_after
        and not outcome.question.show_if
    )
    contrasts = [
        row | {"causal": is_causal}
        for option, own in groups.items()
        for row in _contrasts(option, own, keys, losses)
    ]
    for row, p in zip(contrasts, holm([row["plain_p"] for row in contrasts]), strict=True):
        row |= {"p": p, "clear": bool(p < FALSE_ALARMS)}
    tables = {
        "means": [row for option, own in groups.items() for row in _means(option, own, keys)],
        "overall": _overall(outcome, groups, contrasts, losses),
        "contrasts": contrasts,
    }
    if isinstance(outcome.question, Grid) and outcome.measure == "score":
        tables |= _reliability(answers, outcome.question)
    facts = {
        "text": outcome.text,
        "measure": outcome.measure,
        "ends": outcome.ends,
        "is_before": is_before,
        "is_conditional": bool(outcome.question.show_if),
        "participants": members.count(),
        "answered": members[values.index].count(),
        "arms": losses[0].facts() if losses else None,
        "answering": losses[1].facts() if losses else None,
    }
    return Findings(tables=tables, facts=facts)


def _groups(outcome: Outcome, values: pd.Series, members: pd.Series) -> Groups:
    labels, whose = members.cat.categories, members[values.index]
    # Sorted, so that not even the rounding depends on people's order.
    samples = (np.sort(values[whose == label].to_numpy()) for label in labels)
    ends = min(outcome.ends[0], values.min()), max(outcome.ends[1], values.max())
    groups = Group.of_each(samples, ends, is_share=outcome.measure in SHARES)
    return dict(zip(labels, groups, strict=True))


def _means(option: str, groups: Groups, keys: Mapping[str, str]) -> Iterator[Row]:
    for label, group in groups.items():
        yield {
            "option": option or None,
            "condition": keys.get(label, ""),
            "label": label,
            "n": group.n,
            **group.interval().within(*group.ends).cells("mean"),
            "sd": math.sqrt(group.variance),
        }


def _contrasts(
    option: str, groups: Groups, keys: Mapping[str, str], losses: Sequence[Arms]
) -> Iterator[Row]:
    present = [label for label, group in groups.items() if group.n]
    spreads = {label: math.sqrt(group.variance) for label, group in groups.items()}
    for against, label in combinations(present, 2):
        if len(present) > MOST_PAIRED and against != present[0]:
            break
        slack = max(one.slack(label, against, spreads) for one in losses)
        contrast = Contrast(groups[label], groups[against], slack)
        yield {
            "option": option or None,
            "condition": keys[label],
            "against": keys[against],
            **contrast.interval().cells("difference"),
            **contrast.effect_size().columns("effect_size"),
            "plain_p": contrast.p_value(),
        }


def _overall(
    outcome: Outcome, groups: Mapping[str, Groups], contrasts: Sequence[Row], losses: Sequence[Arms]
) -> list[Row]:
    """The usual test where it holds. The least corrected p of the contrasts always does."""
    if not (tested := [row["p"] for row in contrasts if not math.isnan(row["p"])]):
        return []
    fallback = OverallTest("Least corrected p", np.nan, np.nan, np.nan, min(tested))
    if any(one.lost_unevenly for one in losses):
        return [fallback._asdict()]
    by_option = [[group for group in own.values() if group.n] for own in groups.values()]
    usual = None
    if outcome.measure in SHARES and len(outcome.parts) == 1:
        chose = np.array([[round(group.n * group.mean) for group in own] for own in by_option])
        did_not = [group.n for group in by_option[0]] - chose.sum(axis=0)
        usual = chi_square(np.vstack([chose, did_not]).T)
    elif len(by_option) == 1:
        usual = welch_anova(by_option[0])
    return [(usual or fallback)._asdict()]


def _reliability(answers: Answers, grid: Grid) -> dict[str, list[Row]]:
    """Among those who answered every row."""
    given = pd.DataFrame({item.key: values_for(answers, item) for item in grid.items}).dropna()
    if len(grid.rows) < 2 or given.empty:
        return {}
    items = given.sort_values(list(given)).to_numpy()
    items = np.where([row.reversed for row in grid.rows], sum(grid.ends) - items, items)
    fits = [
        {
            "row": row.key,
            "text": row.text,
            "reversed": row.reversed,
            "mean": items[:, place].mean(),
            **item_rest_correlation(items, place).cells("correlation"),
            "alpha_without": cronbach_alpha(np.delete(items, place, axis=1)),
        }
        for place, row in enumerate(grid.rows)
    ]
    scale = {"rows": len(grid.rows), "n": len(items), **alpha_interval(items).cells("alpha")}
    return {"reliability": [scale], "items": Estimates(fits, "correlation").marked()}
