"""An `effects` job is one unit: a mixed model, and one more for each comparison of groups."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.effects.contrasts import Attribute, Contrast
from analysis.kinds.effects.kind import read_references
from analysis.kinds.effects.model import Judged, Model, compare_groups
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.groups import groups_by_trait, groups_of, halves
from analysis.snapshots.answers import values_of
from analysis.statistics.intervals import Interval
from analysis.statistics.two_way import Mean
from survey.rules.refusal import Refusal
from survey.rules.vignette import Phrasing


def conclude(work: Work) -> Findings:
    answers, parameters = work.answers, work.parameters
    question = next(q for q in answers.instrument.questions if q.key == parameters["question"])
    is_scale = question.is_quantity
    given = answers.judgments[["participant", "case", question.key]].dropna()
    cases = work.cases[work.cases.index.isin(given["case"])]
    judgments = pd.DataFrame(
        {
            "participant": answers.participants.index.get_indexer(pd.Index(given["participant"])),
            "case": cases.index.get_indexer(pd.Index(given["case"])),
            "value": values_of(given, question).to_numpy(),
        }
    )
    if answers.has_tasks:
        judgments["set"] = _profile_sets(judgments, answers.tasks[given.index].to_numpy())
    encoder, X = encode_cases(work, cases)
    judged = Judged(judgments, cases, X, question.ends, answers.has_tasks)
    judged.check_size(X.shape[1])

    phrasing, references = answers.instrument.phrasing, read_references(parameters["references"])
    attributes = {
        name: Attribute(work.columns[name], cases, encoder, phrasing.get(name, Phrasing()))
        for name in parameters["features"]
    }
    contrasts = [
        contrast
        for name, attribute in attributes.items()
        for contrast in attribute.contrasts(X, references.get(name))
    ]
    if not contrasts:
        raise Refusal("The judged cases are the same in every chosen column.")
    model = judged.fit(X[judgments["case"]])
    is_factorial = _is_factorial(cases[parameters["features"]])
    # A factorial design's cases are all that there could be, and so no sample.
    over_cases = model.case_freedom > 0 and not is_factorial
    tables = {
        "effects": [_effect(judged, model, contrast) for contrast in contrasts],
        "means": [
            row
            for attribute in attributes.values()
            for row in _means(judged, attribute, is_scale=is_scale, over_cases=over_cases)
        ],
        "interactions": list(_interactions(work, judged, attributes, contrasts)),
    }
    facts = {
        "question": question.text,
        "yes": None if is_scale else question.affirmative.label,
        "type": question.type,
        "ends": [option.label for option in question.options[:1] + question.options[-1:]],
        "range": question.ends,
        "tasks": answers.has_tasks,
        "participants": len(model.raters),
        "cases": len(cases),
        "judgments": len(judgments),
        "mean": judgments["value"].mean(),
        "sds": {"raters": model.level_sd, "cases": model.case_sd, "noise": model.noise_sd},
        "cases_are_sampled": model.case_freedom > 0,
        "converged": model.converged,
        "is_factorial": is_factorial,
        "has_imported": bool((answers.participants["origin"] == "imported").any()),
        "unseen_columns": unseen_columns(answers, parameters["features"]),
    }
    return Findings(tables, facts)


def _profile_sets(judgments: pd.DataFrame, tasks: np.ndarray) -> np.ndarray:
    """For each judgment, a digest of the cases in its task. A case shown alone is its own set."""
    digests = pd.util.hash_pandas_object(judgments["case"], index=False)
    summed = digests.groupby([judgments["participant"], tasks], dropna=False).transform("sum")
    return np.where(np.isnan(tasks), digests, summed)


def _effect(judged: Judged, model: Model, contrast: Contrast) -> Row:
    change = contrast.change
    effect, error, freedom = model.effect(change), np.nan, np.nan
    if is_known := model.can_estimate(change):
        error, freedom = model.standard_error(change), model.freedom(change)
    stepped = judged.stepped(effect, contrast)
    spread = model.rater_sd(change) if is_known else np.nan
    return {
        **contrast.row(),
        **(effect if contrast.level is None else stepped)._asdict(),
        "se": error,
        "df": freedom,
        "p": 2 * special.stdtr(freedom, -abs(effect.estimate) / (error or np.nan)),
        "rater_sd": spread,
        **stepped.columns("step_effect"),
        "step_rater_sd": spread * contrast.step,
        "disputed": is_known and model.is_disputed(np.outer(change, change)),
    }


def _means(
    judged: Judged, attribute: Attribute, *, is_scale: bool, over_cases: bool
) -> Iterator[Row]:
    levels = attribute.levels().array.take(judged.judgments["case"].to_numpy())
    for level, own in judged.judgments.groupby(levels, observed=True):
        mean = Mean.of(own if over_cases else own.assign(case=0), own["value"], by_person=False)
        found = mean.interval().within(*judged.ends) if is_scale else mean.share_interval()
        if over_cases and len(mean.by_case) == 1:
            found = Interval(mean.estimate, np.nan, np.nan)
        yield {
            "column": attribute.column.name,
            "level": level,
            "label": attribute.wording(str(level)),
            **dict(zip(("mean", "low", "high"), found, strict=True)),
            "cases": own["case"].nunique(),
            "judgments": len(own),
        }


def _interactions(
    work: Work, judged: Judged, attributes: dict[str, Attribute], contrasts: Sequence[Contrast]
) -> Iterator[Row]:
    judgments, everything = judged.judgments, np.ones(judged.X.shape[1], dtype=bool)
    if trait := work.parameters["by"]:
        by_person = groups_by_trait(work.answers, trait)
        groups = by_person.array.take(judgments["participant"].to_numpy())
        for row in compare_groups(judged, contrasts, groups, everything, of_raters=True):
            yield {"between": "participants", "by": trait, **row}
    if name := work.parameters["by_column"]:
        column, cases = work.columns[name], judged.cases
        by_case = halves(cases[name]) if column.type == "number" else groups_of(cases, column)
        others = ~attributes[name].is_own if name in attributes else everything
        rest = [contrast for contrast in contrasts if contrast.column != name]
        groups = by_case.array.take(judgments["case"].to_numpy())
        for row in compare_groups(judged, rest, groups, others, of_raters=False):
            yield {"between": "cases", "by": name, **row}


def _is_factorial(cases: pd.DataFrame) -> bool:
    """Whether every combination of the columns' values occurs, and equally often."""
    counts, levels = cases.value_counts(dropna=False), cases.nunique(dropna=False)
    is_crossed = len(counts) == np.prod(levels.to_numpy(float)) and counts.nunique() == 1
    return bool(is_crossed and (levels > 1).sum() > 1)
