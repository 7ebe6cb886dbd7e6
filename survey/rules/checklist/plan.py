"""Checks that the study can collect what it sets out to."""

import math
from collections.abc import Iterator

from survey.rules.checklist.item import Design, Item, braced
from survey.rules.choice import asked_once
from survey.rules.features import MAX_FEATURES, feature_count
from survey.rules.instrument import MAX_CASES_EACH
from survey.rules.prose import counted
from survey.rules.vignette import placeholders

USUAL_RATERS = 5


def check_questions(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    visible = [column.name for column in design.columns if not column.is_hidden]
    for question in instrument.all_questions:
        named = {name for one in (question, *question.parts) for name in placeholders(one.text)}
        if named and question not in instrument.questions:
            text = f"Only a question about a case can show its values: “{question.text}” cannot."
            yield Item("warning", "questions", text)
        elif unknown := sorted(named.difference(visible)):
            text = (
                f"“{question.text}” cannot show {braced(unknown)}. It can use what a vignette can."
            )
            yield Item("warning", "questions", text)
        yield from (Item("warning", "questions", text) for text in question.warnings())


def check_case_questions(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if instrument.comparisons:
        return
    has_features = any(one.is_tabular and not one.is_hidden for one in design.columns)
    if not instrument.questions:
        yield Item("fault", "questions", "There is no question about the cases.")
    elif instrument.has_tasks and not instrument.with_role("decision"):
        text = "Nobody is asked to choose among the cases. The choice is a yes-or-no decision."
        yield Item("warning", "questions", text)
    elif has_features and not (instrument.with_role("rating") or instrument.has_tasks):
        text = "No question is marked as the rating, from which a metric is best learned."
        yield Item("warning", "questions", text)


def check_sample(design: Design) -> Iterator[Item]:
    sample, size, each = design.instrument.sample, len(design.cases), design.cases_each
    if design.instrument.draws_profiles:
        return
    if each > MAX_CASES_EACH:
        yield Item(
            "fault",
            "cases",
            f"Each participant would judge {each:,} cases, and {MAX_CASES_EACH:,} is the most. "
            "Take a sample, or give each a subset.",
        )
    if sample.method == "random" and (sample.size or 0) > size:
        text = f"The sample asks for {sample.size:,} cases, but the case set has only {size:,}."
        yield Item("warning", "cases", text)
    if each and (design.definition.quota or each < size):
        yield _raters_for_each_case(design)


def _raters_for_each_case(design: Design) -> Item:
    """Newcomers get the cases judged least, so each condition spreads its judgments evenly."""
    size, each, quota = len(design.cases), design.cases_each, design.definition.quota
    arms = len(design.instrument.conditions) or 1
    where = " in each condition" if arms > 1 else ""

    def quota_for(raters: int) -> str:
        return f"{arms * math.ceil(raters * size / each):,}"

    if not quota:
        needed = quota_for(USUAL_RATERS)
        text = f"It takes {needed} participants to give every case {USUAL_RATERS} raters{where}."
        return Item("passed", "quota", text)
    fewest, most = quota // arms * each // size, math.ceil(math.ceil(quota / arms) * each / size)
    if not fewest:
        text = (
            f"A quota of {quota:,} is too small to have all {size:,} cases judged{where}. That "
            f"takes {quota_for(1)}, and {USUAL_RATERS} raters for every case take "
            f"{quota_for(USUAL_RATERS)}."
        )
        return Item("warning", "quota", text)
    text = f"With a quota of {quota:,}, every case gets {counted(fewest, 'rater')}{where}"
    if most > fewest:
        text += f", and some get {most:,}. A quota of {quota_for(most)} would give all {most:,}"
    return Item("passed", "quota", f"{text}.")


def check_choice(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if not instrument.has_tasks:
        return
    among, once = instrument.cases_per_page, asked_once(instrument.questions)
    for question in instrument.questions:
        if question.key in once and placeholders(question.text):
            text = f"“{question.text}” is asked once for the page, so it can show no case’s values."
            yield Item("warning", "questions", text)
    if (factorial := instrument.factorial) and instrument.draws_profiles:
        if factorial.size < among and not factorial.wordings:
            text = (
                f"Each page needs {among} profiles, but only {factorial.size} different ones exist."
            )
            yield Item("fault", "attributes", text)
        return
    if not design.cases_each:
        yield Item(
            "fault", "cases", f"Each participant needs at least {among} cases, for one page."
        )
    elif design.cases_each < min(instrument.cases_each or len(design.cases), len(design.cases)):
        text = f"Each participant gets only {design.cases_each:,} cases, to fill pages of {among}."
        yield Item("warning", "cases", text)
    if instrument.practice.size % among:
        text = f"The practice cases must fill pages of {among}."
        yield Item("fault", "practice", text)


def check_attributes(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if (factorial := instrument.factorial) is None:
        return
    shown = instrument.columns_ever_shown
    for arm in instrument.arms:
        shown.update(placeholders(advice.text) if (advice := instrument.advice_for(arm)) else ())
    worded = {name for wordings in factorial.wordings for name in wordings.attributes}
    hidden = {column.name for column in design.columns if column.is_hidden}
    for one in factorial.attributes:
        if one.name in hidden:
            text = f"“{one.name}” is an outcome or a score, so its levels cannot be drawn."
            yield Item("fault", "attributes", text)
        elif one.name not in shown | worded:
            text = (
                f"“{one.title}” is drawn but never shown. Put {braced([one.name])} in the vignette."
            )
            yield Item("fault", "vignette", text)
    if not instrument.draws_profiles:
        return
    yield Item("passed", "attributes", f"{factorial.size:,} different profiles can be drawn.")
    if not (instrument.has_tasks or factorial.wordings) and design.cases_each > factorial.size:
        text = "Each participant would rate more profiles than there are, and so some twice."
        yield Item("warning", "attributes", text)


def check_wordings(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if (factorial := instrument.factorial) is None:
        return
    columns = {column.name: column for column in design.columns}
    cases = instrument.answers_for(design.cases_each + instrument.practice.size)
    for one in factorial.wordings:
        chances, lists = factorial.combinations(one.attributes), one.by_levels
        if columns[one.name] != one.column:
            text = f"The cases have a column “{one.name}”, so its wordings need another name."
            yield Item("fault", "wordings", text)
        if one.name not in instrument.columns_ever_shown:
            text = f"“{one.title}” is never shown. Put {braced([one.name])} in the vignette."
            yield Item("fault", "vignette", text)
        if empty := [own for own in chances if own not in lists]:
            text = f"“{one.title}” has no wording for “{', '.join(empty[0])}”."
            yield Item("fault", "wordings", text)
        elif short := [
            own for own in chances if 1 < len(lists[own]) < _often_drawn(cases, chances[own])
        ]:
            yield Item(
                "warning",
                "wordings",
                f"The {len(lists[short[0]])} wordings for “{', '.join(short[0])}” would run out "
                "for some participants, who would then meet one twice.",
            )


def _often_drawn(cases: int, chance: float) -> float:
    """About the most times that something comes up, for all but one participant in forty."""
    return min(cases * chance + 2 * math.sqrt(cases * chance * (1 - chance)), cases)


def check_size(design: Design) -> Iterator[Item]:
    """Only a warning, since an analysis can be given fewer columns."""
    factorial = design.instrument.factorial
    usual = {c.name: c for c in design.columns if c.role == "feature" and c.is_tabular}
    for one in factorial.attributes if factorial else ():
        usual[one.name] = one.column.changed(levels=one.levels)
    if (count := sum(feature_count(one, design.cases) for one in usual.values())) > MAX_FEATURES:
        text = f"The cases’ attributes make {count:,} features, and analyses take up to"
        remedy = "Use fewer levels or attributes, or" if factorial else "You will have to"
        yield Item(
            "warning",
            "attributes" if factorial else "cases",
            f"{text} {MAX_FEATURES}. {remedy} analyse only some of them at a time.",
        )


def check_conditions(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    seen: dict[tuple[str, ...], str] = {}
    for arm in instrument.conditions:
        shown = (
            instrument.vignette_for(arm.key),
            instrument.instructions_for(arm.key),
            instrument.feedback_for(arm.key),
            repr(instrument.advice_for(arm.key)),
        )
        if shown in seen:
            text = f"The conditions “{seen[shown]}” and “{arm.label}” show the same things."
            yield Item("warning", "conditions", text)
        seen[shown] = arm.label
    untold = [
        arm for arm in instrument.conditions if not instrument.instructions_for(arm.key).strip()
    ]
    for arm in untold if len(untold) < len(instrument.conditions) else ():
        text = f"“{arm.label}” has no instructions, though another condition has."
        yield Item("warning", "conditions", text)


def check_screening(design: Design) -> Iterator[Item]:
    least, expected = design.definition.screening.min_minutes, design.instrument.expected_minutes
    if least and expected and least >= expected:
        yield Item(
            "warning",
            "screening",
            f"Anyone who finishes in under {least:g} minutes is excluded from the analysis, "
            f"though the study is expected to take {expected}.",
        )
