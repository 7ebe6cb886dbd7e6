"""Checks that the study can collect what it sets out to."""

from collections.abc import Iterator

from survey.rules.checklist.item import Design, Item, braced
from survey.rules.features import MAX_FEATURES, feature_count
from survey.rules.instrument import MAX_CASES_EACH
from survey.rules.scales import first_point_of
from survey.rules.vignette import placeholders


def check_questions(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if instrument.comparisons:
        if not (instrument.comparisons.pages or instrument.questions):
            text = "Odd ones out can be imported but not asked, and the study asks nothing else."
            yield Item("fault", "comparisons", text)
        if len(design.cases) < (least := 3 if instrument.comparisons.triplets else 2):
            yield Item("fault", "cases", f"These comparisons need {least} cases or more.")
    elif not instrument.questions:
        yield Item("fault", "questions", "There is no question about the cases.")
    elif instrument.draws_pairs and not instrument.with_role("decision"):
        text = "Nobody is asked to choose between the profiles. The choice is a yes-or-no decision."
        yield Item("warning", "questions", text)
    elif not (instrument.with_role("rating") or instrument.draws_pairs):
        text = "No question is marked as the rating, from which a metric is best learned."
        yield Item("warning", "questions", text)
    for question in instrument.all_questions:
        if placeholders(question.text):
            text = f"Placeholders are not filled in questions: “{question.text}” shows as it is."
            yield Item("warning", "questions", text)
        first = first_point_of([option.label for option in question.options])
        if question.type == "scale" and first not in (None, question.first_point):
            text = f"The labels of “{question.text}” count from {first}, but analyses count from "
            yield Item("warning", "questions", f"{text}{question.first_point}.")
    for question in instrument.screening_questions:
        ending = [option.screens_out for option in question.options]
        if all(ending):
            yield Item("fault", "questions", f"Every answer to “{question.text}” ends the study.")
        elif not any(ending):
            yield Item("warning", "questions", f"“{question.text}” screens nobody out.")


def check_sample(design: Design) -> Iterator[Item]:
    sample, size, each = design.instrument.sample, len(design.cases), design.cases_each
    quota = design.definition.quota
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
    arms = len(design.instrument.conditions) or 1
    if quota and each and quota // arms * each < size:
        where = " in every condition" if arms > 1 else ""
        text = f"A quota of {quota:,} is too small to have all {size:,} cases judged{where}."
        yield Item("warning", "quota", text)


def check_attributes(design: Design) -> Iterator[Item]:
    instrument = design.instrument
    if (factorial := instrument.factorial) is None:
        return
    shown = instrument.columns_ever_shown
    for arm in instrument.arms:
        shown.update(placeholders(advice.text) if (advice := instrument.advice_for(arm)) else ())
    hidden = {column.name for column in design.columns if column.is_hidden}
    for one in factorial.attributes:
        if one.name in hidden:
            text = f"“{one.name}” is an outcome or a score, so its levels cannot be drawn."
            yield Item("fault", "attributes", text)
        elif one.name not in shown:
            text = (
                f"“{one.title}” is drawn but never shown. Put {braced([one.name])} in the vignette."
            )
            yield Item("fault", "vignette", text)
    if not instrument.draws_profiles:
        return
    yield Item("passed", "attributes", f"{factorial.size:,} different profiles can be drawn.")
    if not instrument.draws_pairs and design.cases_each > factorial.size:
        text = "Each participant would rate more profiles than there are, and so some twice."
        yield Item("warning", "attributes", text)


def check_size(design: Design) -> Iterator[Item]:
    """Only a warning, since an analysis can be given fewer columns."""
    factorial = design.instrument.factorial
    usual = {c.name: c for c in design.columns if c.role == "feature" and c.type != "text"}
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


def check_comparisons(design: Design) -> Iterator[Item]:
    if (comparisons := design.instrument.comparisons) is None:
        return
    if not (comparisons.shared or comparisons.repeats):
        text = "No comparison is shared or repeated, so nothing will show how far people agree."
        yield Item("warning", "comparisons", text)
    if design.instrument.only_compares and (
        design.instrument.has_advice or design.instrument.feedback
    ):
        text = "Advice and feedback go with questions about each case, and there are none."
        yield Item("warning", "advice", text)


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
