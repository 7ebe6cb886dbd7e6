"""A consensus is one unit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.consensus.ratings import Ratings
from analysis.kinds.shared.comparing import compared_arms
from analysis.kinds.shared.groups import CONDITION, groups_by_trait
from analysis.statistics.consensus.agreement import agreement
from analysis.statistics.consensus.categories import Categories, estimate_categories
from analysis.statistics.consensus.quantities import Quantities, estimate_quantities
from analysis.statistics.consensus.splits import find_splits
from analysis.statistics.multiplicity import FALSE_ALARMS, RARE_ALARMS
from survey.rules.columns import as_text
from survey.rules.vignette import placeholders

LONGEST_TEXT = 160
NEAREST_SPLITS = 10  # rows, if fewer than this are clear
CARELESS = 0.05  # a chance of attending
FULL_WEIGHT = 0.95  # which takes evidence, since raters start lower
EVERYONE, THE_REST = "Everyone", "The rest"


def conclude(work: Work) -> Findings:
    ratings = Ratings.of(work.answers, work.parameters["question"])
    question, fit = ratings.question, _fit(work, ratings)
    texts = _texts(work, ratings.cases)
    cases = pd.DataFrame({"case": ratings.cases, "text": texts, "n": ratings.design.by_case()})
    cases = cases.assign(**_answers(ratings, fit)).set_index("case", drop=False)
    raters = pd.DataFrame(
        {
            "participant": ratings.participants,
            "origin": work.answers.participants["origin"][ratings.participants].to_numpy(),
            "n": ratings.design.by_rater(),
            **({"leniency": fit.leniency} if isinstance(fit, Quantities) else {}),
            "attention": fit.attention,
            "weight": fit.weight,
            "careless": fit.attention < CARELESS,
        }
    )
    tables: dict[str, Any] = {
        "cases": cases.loc[work.cases.index.intersection(ratings.cases, sort=False)],
        "raters": raters,
        "agreement": [_agreement(EVERYONE, ratings, fit.attention)],
        "splits": [],
    }
    facts = {
        "question": question.title,
        "options": {} if question.is_quantity else {o.key: o.label for o in question.options},
        "raters": len(raters),
        "is_relative": work.answers.has_tasks and not question.is_quantity,
        "unjudged": len(set(work.job.study.protocol.case_keys).difference(ratings.cases)),
        "groups": None,
    }
    if work.parameters["by"]:
        by_group, tables["splits"], facts["groups"] = _compare(work, ratings, fit, cases["text"])
        tables["agreement"] += by_group
    return Findings(tables, facts)


def _fit(work: Work, ratings: Ratings) -> Quantities | Categories:
    question, design = ratings.question, ratings.design
    if question.is_quantity:
        return estimate_quantities(design, ratings.values, question.ends, work.seed("errors"))
    return estimate_categories(design, ratings.values, len(question.options))


def _answers(ratings: Ratings, fit: Quantities | Categories) -> dict[str, Any]:
    design, options = ratings.design, ratings.question.options
    if isinstance(fit, Quantities):
        plain = design.by_case(ratings.values) / design.by_case()
        return {"estimate": fit.estimate, "low": fit.low, "high": fit.high, "plain_mean": plain}
    best = fit.probabilities.argmax(axis=1)
    return {
        "label": np.array([option.key for option in options])[best],
        "probability": fit.probabilities.max(axis=1),
        "votes": design.by_case(ratings.values == best[design.case]).astype(int),
        **{f"probability_{o.key}": fit.probabilities[:, at] for at, o in enumerate(options)},
    }


def _texts(work: Work, keys: pd.Index) -> list[str]:
    """The start of each case's text or, if it has none, of its values."""
    visible = [column for column in work.columns.values() if not column.is_hidden]
    named = placeholders(work.answers.instrument.vignette_for(work.parameters["condition"]))
    shown = [column for column in visible if column.name in named] or visible
    written = [column for column in shown if column.type == "text"]
    values = work.cases.loc[keys, [column.name for column in written or shown]]
    prefixes = ["" if written else f"{column.title}: " for column in written or shown]

    def words(row: np.ndarray) -> Iterator[str]:
        for prefix, value in zip(prefixes, row, strict=True):
            if pd.notna(value):
                yield prefix + " ".join(as_text(value).split())

    texts = (" · ".join(words(row)) for row in values.to_numpy(object))
    return [text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…" for text in texts]


def _agreement(name: str, ratings: Ratings, attention: np.ndarray) -> Row:
    question = ratings.question
    level = "ordinal" if question.is_quantity else "nominal"
    found = agreement(ratings.design, ratings.values, level if question.is_choice else "interval")
    return {
        "group": name,
        "raters": len(ratings.participants),
        "careless": np.sum(attention < CARELESS),
        "shared_cases": ratings.design.shared_cases,
        **found.columns("alpha"),
    }


def _compare(
    work: Work, ratings: Ratings, fit: Quantities | Categories, texts: pd.Series
) -> tuple[list[Row], list[Row], dict[str, Any]]:
    """Each group's agreement, the splits, and facts about both."""
    trait = work.parameters["by"]
    arms = compared_arms(work) if trait == CONDITION else None
    groups = arms.groups if arms else groups_by_trait(work.answers, trait)
    groups = groups[ratings.participants].cat.remove_unused_categories()
    by_group, follows_group = [], np.zeros(len(groups), bool)
    for name in groups.cat.categories:
        is_member = (groups == name).to_numpy()
        own = ratings.given_by(is_member)
        by_group.append(_agreement(name, own, fit.attention[is_member]))
        # A minority with a view of its own looks careless beside the majority.
        if own.design.shared_cases:
            follows_group[is_member] = _fit(work, own).weight > FULL_WEIGHT
    is_heeded = (fit.attention >= 0.5) | follows_group
    splits, facts = _splits(work, ratings, groups.where(is_heeded), texts)
    facts["dissenters"] = np.sum(follows_group & (fit.weight < 0.5))
    facts["ungrouped"] = groups.isna().sum()
    facts["lost_unevenly"] = bool(arms and arms.lost_unevenly)
    return by_group, splits, facts


def _splits(
    work: Work, ratings: Ratings, groups: pd.Series, texts: pd.Series
) -> tuple[list[Row], dict[str, Any]]:
    """The clearest splits first, and facts about the search. `groups` lacks whoever is left out."""
    kept, question = ratings.given_by(groups.notna().to_numpy()), ratings.question
    members = groups.dropna().cat.remove_unused_categories()
    if len(names := members.cat.categories) < 2:
        return [], {"tested": 0}
    labels: list[str | None] = [None]
    values = kept.values[:, None]
    if not question.is_quantity:
        # Of two options, one says it all.
        options = [question.affirmative] if len(question.options) == 2 else question.options
        labels = [option.key for option in options]
        values = (values == list(map(question.options.index, options))).astype(float)
    found = find_splits(kept.design, values, members.cat.codes.to_numpy(), work.seed("shuffles"))
    if not len(found.case):
        return [], {"tested": 0}

    is_clear, span = found.p < FALSE_ALARMS, np.ptp(question.ends) if question.is_quantity else 1
    means = found.means.T.round(12)
    difference = means[0] - means[1]
    table = pd.DataFrame(
        {
            "case": kept.cases[found.case],
            "text": texts[kept.cases[found.case]].to_numpy(),
            "group": names[found.group],
            "against": names[1] if len(names) == 2 else THE_REST,
            "label": [labels[column] for column in found.column],
            "n": found.sizes[:, 0],
            "n_against": found.sizes[:, 1],
            "mean": means[0],
            "mean_against": means[1],
            "difference": difference,
            "low": (difference - found.margin).clip(min=-span),
            "high": (difference + found.margin).clip(max=span),
            "p": found.p,
            "clear": is_clear,
        }
    )
    clearest = np.lexsort([-found.strength.round(9), ~is_clear])
    rows: list[Any] = table.iloc[clearest[: max(is_clear.sum(), NEAREST_SPLITS)]].to_dict("records")
    return rows, {
        "tested": len(table),
        "names": list(names),
        "nameable": np.isfinite(found.p).sum(),
        "overall_p": found.overall_p,
        "differ_by_case": found.overall_p < RARE_ALARMS,
    }
