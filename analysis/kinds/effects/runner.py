"""An `effects` job is one unit: a model, and one more for each comparison of groups."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.effects import design, other_answers
from analysis.kinds.effects.estimates import Effects
from analysis.kinds.effects.means import Means
from analysis.kinds.effects.model import Judged
from analysis.kinds.shared.arms import Arms
from analysis.kinds.shared.contrasts import Attribute
from analysis.kinds.shared.contrasts_form import read_references
from analysis.kinds.shared.encoding import encode_cases, known_as_seen
from analysis.kinds.shared.features import unseen_columns
from analysis.kinds.shared.groups import CONDITION, groups_by_trait, groups_of
from analysis.kinds.shared.seen import (
    add_wordings,
    cases_seen,
    drawn_names,
    drawn_titles,
    followed_advice,
    unpooled_columns,
)
from analysis.metric_learning import FeatureEncoder
from analysis.snapshots.answers import Answers, values_of
from analysis.statistics.multiplicity import FALSE_ALARMS, RARE_ALARMS, holm
from survey.rules.columns import Column
from survey.rules.phrasing import Phrasing
from survey.rules.refusal import Refusal
from survey.rules.shown import level_name

# With fewer real cases behind drawn attributes, how much cases differ cannot be estimated.
FEWEST_SAMPLED_CASES = 10


def conclude(work: Work) -> Findings:
    answers, parameters, instrument = work.answers, work.parameters, work.answers.instrument
    asked = {part.key: part for part in instrument.case_parts}
    question, others = asked[parameters["question"]], parameters["explained_by"]
    answered = answers.judgments.dropna(subset=question.key)
    given = answered[["participant", "case", question.key, *others]].dropna()
    unanswered, factorial = len(answered) - len(given), instrument.factorial
    cases, rows = cases_seen(work, given)
    if not (is_complete := known_as_seen(work, cases)).all():
        given = given[is_complete[rows]]
        cases, rows = cases_seen(work, given)
    judgments = _numbered(answers, given, rows).assign(value=values_of(given, question).to_numpy())
    samples = add_wordings(judgments, answers, given.index)
    own = {column.name: column for column in (other_answers.column_of(asked[k]) for k in others)}
    columns, drawn = unpooled_columns(work, cases) | own, drawn_names(instrument)
    # Likewise groups real cases afresh for everyone, so it is the cases that recur, not the sets.
    is_of_real_cases = instrument.has_tasks and not instrument.draws_profiles
    if is_of_real_cases and judgments["stored"].nunique() >= FEWEST_SAMPLED_CASES:
        samples["stored"] = list(columns)
    is_factorial = not (factorial or others) and _is_factorial(cases[parameters["features"]])
    if own:
        # A case is then as someone saw and described it, so each judgment has a row.
        encoder = _encoder_with_answers(work, cases, columns, own.values())
        described = other_answers.values(given, [asked[key] for key in others])
        cases = cases.iloc[rows].reset_index(drop=True).join(described)
        judgments["case"] = rows = np.arange(len(cases))
        X = encoder.fit(cases).transform(cases)
    else:
        encoder, X = encode_cases(work, cases, columns=columns, explains=True)

    references = read_references(parameters["references"])
    attributes = {
        name: Attribute(
            columns[name],
            cases,
            encoder,
            instrument.phrasing.get(name, Phrasing()),
            is_ordered=name in drawn or name in own,
        )
        for name in (*own, *parameters["features"])
    }
    contrasts = [
        contrast
        for name, attribute in attributes.items()
        for contrast in attribute.contrasts(X, references.get(name))
    ]
    if not contrasts:
        raise Refusal("The judged cases are the same in every chosen column.")
    if own:
        is_answer = np.array([feature.column in own for feature in encoder.features_])
        X[:, is_answer] = other_answers.within_people(X[:, is_answer], judgments["participant"])
    judged = Judged(judgments, cases, X, question.ends, "set" in judgments, samples, bool(own))
    judged.check_size(X.shape[1])
    model = judged.fit(X[rows])
    contrasts = [contrast.telling(model.tested) for contrast in contrasts]
    spread = model
    if factorial and not answers.has_tasks:
        with suppress(Refusal):
            spread = judged.fit_own_slopes()
    titles = {name: column.title for name, column in columns.items()}
    effects = Effects(judged, attributes, contrasts, titles, model, spread)

    are_sampled = judgments["set"].nunique() > 1 if factorial else model.case_freedom > 0
    are_sampled = are_sampled or "stored" in samples
    # A factorial design's cases are all that there could be, and so no sample.
    means = Means(
        judged, is_scale=question.is_quantity, over_cases=are_sampled and not is_factorial
    )
    rules: Sequence[design.Rule] = factorial.forbidden if factorial else ()
    found: list[design.Rule] = []
    if not factorial and (parameters["randomised"] or answers.has_imported_tasks):
        of_cases = {name: attributes[name] for name in parameters["features"]}
        found = list(design.never_shown(_categories(of_cases, rows)))
    tables: dict[str, list[Row]] = {
        "effects": effects.overall(rules),
        "means": [row for attribute in attributes.values() for row in means.overall(attribute)],
        "groups": [],
        "interactions": [],
        "group_means": [],
        "restricted": [row for row in effects.overall(found) if row["left_out"]] if found else [],
        "balance": list(design.balance(factorial, cases.iloc[rows])) if factorial else [],
    }
    conditions = Arms.of(answers) if parameters["by"] == CONDITION else None
    for between, by, groups in _groupings(work, judged, columns, conditions):
        names, of_people = {"between": between, "by": by}, between == "participants"
        column, arms = (None, conditions) if of_people else (by, None)
        compared = effects.in_groups(rules, groups, column, arms)
        tables["interactions"] += [names | row for row in compared]
        # Whoever chooses one profile of each task has the same mean answer.
        if of_people and (question.is_quantity or instrument.neither or not answers.has_tasks):
            tables["groups"] = list(means.of_groups(groups, arms))
        tables["group_means"] += [
            names | row
            for name, attribute in attributes.items()
            if name != column
            for row in means.in_groups(attribute, groups, of_raters=of_people, arms=arms)
        ]
    _decide(tables)
    # To hold still, or select by, an answer that an attribute may have moved undoes the experiment.
    is_follow_up = any(one.show_if and question in one.parts for one in instrument.questions)
    is_conditional = bool(own) or is_follow_up
    for row in (*tables["effects"], *tables["restricted"]):
        row["causal"] = not is_conditional and (parameters["randomised"] or row["column"] in drawn)
    facts = {
        "question": question.text,
        "yes": None if question.is_quantity else question.affirmative.label,
        "type": question.type,
        "ends": [option.label for option in question.options[:1] + question.options[-1:]],
        "range": question.ends,
        "tasks": answers.has_tasks,
        "draws": factorial and factorial.draws,
        "drawn": drawn_titles(work),
        "other_answers": {name: column.title for name, column in own.items()},
        "unanswered": unanswered,
        "is_follow_up": is_follow_up,
        "is_conditional": is_conditional,
        "choice": _describe_choice(answers) if question == instrument.choice_question else None,
        "real_cases_in_tasks": is_of_real_cases,
        "wordings": _describe_wordings(answers, judgments),
        "forbidden": [design.describe(rule, titles) for rule in (*rules, *found)],
        "participants": len(model.raters),
        "cases": judgments["stored"].nunique(),
        "judgments": len(judgments),
        "mean": judgments["value"].mean(),
        "sds": {"raters": spread.level_sd, "cases": model.case_sd, "noise": spread.noise_sd},
        "cases_are_sampled": are_sampled,
        "converged": model.converged,
        "incomplete_cases": (~is_complete).sum(),
        "curved": list({one.column: None for one in encoder.features_ if one.knots}),
        "arms": conditions and conditions.facts(),
        "unseen_columns": unseen_columns(answers, parameters["features"]),
        "followed_advice": followed_advice(answers, question),
    }
    return Findings(tables, facts)


def _encoder_with_answers(
    work: Work, cases: pd.DataFrame, columns: dict[str, Column], answers: Iterable[Column]
) -> FeatureEncoder:
    """Not yet fitted. The cases' own numbers get only as many bends as the distinct cases allow."""
    specs = [*map(other_answers.spec_of, answers)]
    if not work.parameters["features"]:
        return FeatureEncoder(specs)
    of_cases, _ = encode_cases(work, cases, columns=columns, explains=True)
    return FeatureEncoder([*of_cases.columns, *specs])


def _decide(tables: dict[str, list[Row]]) -> None:
    """Mark what is clear. All that the finding could name is one family of tests."""
    rows = [*tables["effects"], *tables["groups"], *tables["interactions"]]
    plain = np.array([row["p"] for row in rows], dtype=float)
    ordinal = np.array([row.get("ordinal_p") for row in rows], dtype=float)
    for row, alone, both in zip(rows, holm(plain), holm(np.fmax(plain, ordinal)), strict=True):
        row["clear"] = bool(both < FALSE_ALARMS)
        if "ordinal_p" in row:
            row["ceiling"] = bool(alone < FALSE_ALARMS <= both)
    for table in ("effects", "restricted"):
        split = holm([row.pop("disputed_p") for row in tables[table]])
        for row, p in zip(tables[table], split, strict=True):
            row["disputed"] = bool(p < RARE_ALARMS)


def _numbered(answers: Answers, given: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """As `Judged` takes them."""
    people = answers.participants.index.get_indexer(pd.Index(given["participant"]))
    stored, keys = pd.factorize(given["case"])
    judgments = pd.DataFrame({"participant": people, "case": rows, "stored": stored})
    if answers.instrument.has_tasks:
        judgments["set"] = 0
    elif answers.instrument.factorial:
        # Freshly drawn profiles are independent, however often one comes up.
        are_sampled = not answers.instrument.draws_profiles and len(keys) >= FEWEST_SAMPLED_CASES
        judgments["set"] = stored if are_sampled else 0
    elif answers.has_tasks:
        judgments["set"] = _profile_sets(judgments, answers.tasks[given.index].to_numpy())
    return judgments


def _describe_choice(answers: Answers) -> dict[str, float | None]:
    """How many cases a page had and, if that was offered, the share of pages with none chosen."""
    instrument, neither = answers.instrument, answers.instrument.neither
    share = float(values_of(answers.judgments, neither).mean()) if neither else None
    return {"among": instrument.cases_per_page, "neither": share}


def _describe_wordings(answers: Answers, judgments: pd.DataFrame) -> list[Row]:
    factorial = answers.instrument.factorial
    return [
        {
            "title": one.title,
            "attributes": one.attributes,
            "are_sampled": (judgments[level_name(one.name)] >= 0).all(),
        }
        for one in (factorial.wordings if factorial else ())
    ]


def _profile_sets(judgments: pd.DataFrame, tasks: np.ndarray) -> np.ndarray:
    """For each judgment, a digest of the cases in its task. A case shown alone is its own set."""
    digests = pd.util.hash_pandas_object(judgments["case"], index=False)
    summed = digests.groupby([judgments["participant"], tasks], dropna=False).transform("sum")
    return np.where(np.isnan(tasks), digests, summed)


def _categories(attributes: dict[str, Attribute], rows: np.ndarray) -> pd.DataFrame:
    """Each judgment's levels."""
    chosen = {name: one for name, one in attributes.items() if one.column.type == "category"}
    return pd.DataFrame({name: one.levels().array.take(rows) for name, one in chosen.items()})


def _groupings(
    work: Work, judged: Judged, columns: dict[str, Column], arms: Arms | None
) -> Iterator[tuple[str, str, pd.Categorical]]:
    """What is compared, by what, and each judgment's group, wherever there are two or more."""
    judgments, found = judged.judgments, []
    if trait := work.parameters["by"]:
        by_person = arms.groups if arms else groups_by_trait(work.answers, trait)
        found.append(("participants", trait, by_person, judgments["participant"]))
    if name := work.parameters["by_column"]:
        column, cases = columns[name], judged.cases
        by_case = groups_of(cases, column)
        found.append(("cases", name, by_case, judgments["case"]))
    for between, by, members, places in found:
        groups = members.array.take(places.to_numpy()).remove_unused_categories()
        if len(groups.categories) > 1:
            yield between, by, groups


def _is_factorial(cases: pd.DataFrame) -> bool:
    """Whether every combination of the columns' values occurs, and equally often."""
    counts, levels = cases.value_counts(dropna=False), cases.nunique(dropna=False)
    is_crossed = len(counts) == np.prod(levels.to_numpy(float)) and counts.nunique() == 1
    return bool(is_crossed and (levels > 1).sum() > 1)
