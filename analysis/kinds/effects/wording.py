"""An `effects` result in sentences."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles, quoted, signed
from analysis.jobs.results import Result, Row
from analysis.kinds.shared.arms import arm_cautions
from analysis.kinds.shared.features import left_out_as_incomplete
from analysis.kinds.shared.groups import CONDITION
from analysis.kinds.shared.seen import AFTER_ADVICE
from survey.rules.prose import counted, listed

MOST_NAMED = 3
CEILING = "may only show that one group’s answers lie nearer an end of the scale"


def finding(result: Result) -> str:
    effects, claim = _effects(result)
    between = next((row["between"] for row in result.tables["interactions"]), None)
    if between is None:
        return f"{_capital(effects)}. {_capital(claim)}." if claim else f"{_capital(effects)}."
    overall = f"{effects}; {claim}" if claim else effects
    if difference := _difference(result):
        return f"{_capital(difference)}. Overall, {overall}."
    return f"{_capital(overall)}. No effect clearly differs by {by(result, between)}."


def effects_of(result: Result, rows: list[Row], key: str = "step_effect") -> Estimates:
    return Estimates(rows, key, partial(named, result), partial(size, result))


def in_each_group(result: Result, row: Row) -> str:
    """A contrast's effect in the first group and in this row's."""
    table, same = result.tables["interactions"], itemgetter("between", "column", "level")
    first = next(other for other in table if same(other) == same(row))
    sizes = (f"{size(result, one['step_effect'])} in “{one['group']}”" for one in (first, row))
    return f"{named(result, row)} counts {listed(sizes)}"


def _effects(result: Result) -> tuple[str, str]:
    """The main effects in a clause, and in another whether they are causal."""
    rows, facts = result.tables["effects"], result.facts
    rows = [row for row in rows if row["causal"]] or rows
    if not (clear := effects_of(result, rows).clear):
        if facts["other_answers"]:
            return f"nothing chosen clearly goes with {_subject(result)}", ""
        none = "no drawn attribute" if facts["drawn"] else "no attribute"
        return f"{none} clearly moves {_subject(result)}", ""
    protected = {column.name for column in result.job.case_set.columns if column.protected}
    # Each column's largest effect. That of a protected one is named, however small.
    leaders = {row["column"]: row for row in reversed(clear)}
    largest, *others = (row for row in clear if leaders[row["column"]] is row)
    chosen = [largest, *([row for row in others if row["column"] in protected] or others[:1])]
    parts = [
        f"{size(result, abs(row['step_effect'])).lstrip('+')}{'' if place else unit(result)} "
        f"{'higher' if row['step_effect'] > 0 else 'lower'} for {named(result, row)}"
        for place, row in enumerate(chosen[:MOST_NAMED])
    ]
    more = len(clear) - len(parts)
    these = f"these, and {more:,} more in the table," if more else "these"
    causal = f"{these} are causal effects" if len(clear) > 1 else "this is a causal effect"
    if not rows[0]["causal"] and len(clear) > 1:
        claim = f"{these} are associations, not the results of an experiment"
    elif not rows[0]["causal"]:
        claim = "this is an association, not the result of an experiment"
    elif facts["drawn"]:
        claim = f"the levels were drawn at random, so {causal}"
    else:
        claim = f"since you say that the attributes were randomised, {causal}"
    return f"{_subject(result)} is {listed(parts)}", claim


def _difference(result: Result) -> str:
    """The clearest way in which groups differ, if they do."""
    interactions, groups = result.tables["interactions"], result.tables["groups"]
    if weights := effects_of(result, interactions, "difference").clear:
        verdict = "a causal difference" if is_causal(result, weights[0]["between"]) else ""
        return f"{in_each_group(result, weights[0])}, {verdict or 'which clearly differ'}"
    if not (levels := Estimates(groups, "difference").clear):
        return ""
    form = ".0%" if result.facts["yes"] else ".2f"
    means = listed(f"{row['mean']:{form}} in “{row['group']}”" for row in (groups[0], levels[0]))
    verdict = "a causal" if is_causal(result, "participants") else "a clear"
    return (
        f"{_subject(result)} averages {means}, {verdict} difference, but no attribute clearly "
        "counts for more in either"
    )


def _subject(result: Result) -> str:
    return f"the chance of “{result.facts['yes']}”" if result.facts["yes"] else "the answer"


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def cautions(result: Result) -> Iterator[str]:
    facts, titles = result.facts, column_titles(result)
    effects, drawn = result.tables["effects"], facts["drawn"]
    if facts["arms"]:
        yield from arm_cautions(facts["arms"])
    yield from left_out_as_incomplete(facts)
    if facts["other_answers"]:
        yield (
            "Answers that go together need not cause each other. People may decide first and find "
            "reasons afterwards, or something else about a case may lie behind both."
        )
    elif facts["is_follow_up"]:
        yield (
            "This question was asked only after certain answers, so participants themselves "
            "decided which cases it is about."
        )
    elif not all(row["causal"] for row in effects):
        subject = f"Apart from {quoted(drawn.values())}, the" if drawn else "The"
        yield (
            f"{subject} cases’ attributes are not known to have been assigned at random. An "
            "attribute may stand in for something else that participants read, such as a case’s "
            "wording."
        )
    if count := facts["unanswered"]:
        yield f"This leaves out {counted(count, 'judgment')} without one of the other answers."
    for one in facts["wordings"]:
        if not one["are_sampled"]:
            yield (
                f"Some levels had only one wording of “{one['title']}”, so their effects are those "
                "of these very words."
            )
    yield from _design_cautions(result)
    unknown = [row for row in effects if row["se"] is None]
    if tied := [named(result, row) for row in unknown if not row["left_out"]]:
        yield f"No effect can be given for {listed(tied)}: other columns always change with it."
    if apart := [named(result, row) for row in unknown if row["left_out"]]:
        yield (
            f"No effect can be given for {listed(apart)}: too few profiles, or none, could have "
            "had either level. Try another level to compare against."
        )
    if facts["followed_advice"]:
        yield AFTER_ADVICE
    if unseen := facts["unseen_columns"]:
        yield (
            f"The vignette does not show {quoted(titles[name] for name in unseen)}. Any effect "
            "there comes from chance, or from correlation with what people did see."
        )
    if facts["participants"] == 1:
        yield "There is one participant, so the intervals hold for this person alone."
    has_real_cases = facts["draws"] == "attributes" or facts["real_cases_in_tasks"]
    if has_real_cases and not facts["cases_are_sampled"]:
        yield "There are under ten real cases, so the intervals hold for these cases alone."
    elif not (facts["cases_are_sampled"] or facts["tasks"] or facts["draws"]):
        yield "There are hardly more cases than terms, so the intervals hold for these cases alone."
    if not facts["converged"]:
        yield "The search for the variances ran out of steps, so the intervals are approximate."
    for between, parameter in [("participants", "by"), ("cases", "by_column")]:
        is_compared = any(row["between"] == between for row in result.tables["interactions"])
        if result.parameters[parameter] and not is_compared:
            yield f"There was nothing to compare by {by(result, between)}: it makes one group."


def _design_cautions(result: Result) -> Iterator[str]:
    titles, balance = column_titles(result), result.tables["balance"]

    def levels(rows: list[Row]) -> str:
        return _some([f"“{titles[row['column']]}” ({row['level']})" for row in rows])

    if result.tables["restricted"]:
        yield (
            f"No profile was shown where {'; or where '.join(result.facts['forbidden'])}. The "
            "effects of those levels assume that attributes do not interact. “Among the profiles "
            "that allow both levels”, below, gives them without that assumption."
        )
    if unbalanced := [row for row in balance if row["unbalanced"]]:
        yield (
            f"The share of answers about {levels(unbalanced)} is further from the design’s than "
            "chance explains. People may have skipped or left when they saw it. Or the design has "
            "so few profiles that sparing people repeats evened out its weights."
        )
    if missing := [row for row in balance if not row["judgments"]]:
        yield f"No answer is about {levels(missing)}, so it has no effect or mean here."


def method(result: Result) -> list[str]:
    facts = result.facts
    if facts["yes"]:
        outcome = (
            f"An answer counts as 1 for “{facts['yes']}” and otherwise 0, so effects are changes "
            "in probability, averaged over these cases."
        )
    elif facts["ends"]:
        (low, high), (first, last) = facts["range"], facts["ends"]
        outcome = f"Answers count from {low}, “{first}”, to {high}, “{last}”, in equal steps."
    else:
        outcome = "Answers count as the numbers that were given."
    scope = (
        f"{counted(facts['judgments'], 'judgment')} of {counted(facts['cases'], 'case')} by "
        f"{counted(facts['participants'], 'participant')}"
    )
    if facts["draws"] or facts["tasks"]:
        model = _least_squares(result, scope, outcome)
    else:
        model = [
            f"A linear mixed model was fitted by restricted maximum likelihood to {scope}. Every "
            "participant has their own level and independent slopes, and every case its own "
            f"level. {outcome} Only the first showing of a repeated case counts.",
            "Intervals are 95%, with Satterthwaite’s degrees of freedom, and treat both "
            "participants and cases as samples. A marginal mean’s is clustered on both, or in a "
            "factorial design on participants. Groups of people each get a model of their own.",
        ]
    if facts["curved"]:
        curved = quoted(column_titles(result)[name] for name in facts["curved"])
        model[0] += f" Natural cubic splines let the effect of {curved} curve."
    for one in facts["wordings"]:
        worded = quoted(facts["drawn"][name] for name in one["attributes"])
        model[1] += (
            f" The wordings of “{one['title']}” count as a sample of all that could stand for "
            f"{worded}, so the errors of those effects are clustered on the wording too."
        )
    if facts["other_answers"]:
        model[0] += (
            " Each other answer is measured from that participant’s own mean, so people who give "
            "high answers to every question make no association."
        )
    return [
        *model,
        "An effect or a difference is clear if it survives Holm’s correction, at 5%, for all that "
        "this page tests. Each interval stands alone, and is not widened for that. A difference "
        "in an effect must also hold in an ordered probit model, where no answer meets the end of "
        "a scale.",
    ]


def _least_squares(result: Result, scope: str, outcome: str) -> list[str]:
    facts, clusters = result.facts, "the participant"
    model = f"The effects are least-squares coefficients, fitted to {scope}. {outcome} "
    if facts["is_conditional"]:
        model += "They depend on people’s other answers, and so are associations."
    elif facts["draws"]:
        model += (
            "For a drawn attribute that is the average marginal component effect: what the level "
            "does, averaged over the other attributes as the design draws them. Where combinations "
            "are forbidden, it is fitted only to the profiles that could have had either level."
        )
    elif not facts["real_cases_in_tasks"]:
        model += (
            "Where attributes were drawn at random, these are average marginal component effects. "
            "Where some combinations were never shown, they hold only among those that were."
        )
    if facts["cases_are_sampled"]:
        clusters += " and on the real case"
    elif not (facts["draws"] or facts["real_cases_in_tasks"]):
        clusters += " and, where several people met the same, on the set of profiles"
    if facts["draws"] == "attributes":
        model += " A drawn attribute counts as it was shown, and not as the case really has it."
    intervals = f"Intervals are 95%, with errors clustered on {clusters}."
    if not facts["tasks"]:
        intervals += " The spread between participants comes from a mixed model."
    return [model.strip(), intervals]


def is_causal(result: Result, between: str) -> bool:
    """Whether chance alone put each person, or each case, in its group."""
    parameters, arms = result.parameters, result.facts["arms"]
    if result.facts["is_conditional"]:
        return False
    if between == "cases":
        return parameters["randomised"] or parameters["by_column"] in result.facts["drawn"]
    is_random = arms and (arms["is_assigned"] or parameters["randomised_conditions"])
    return bool(is_random and not arms["lost_unevenly"])


def design_of_groups(result: Result, between: str) -> str:
    if is_causal(result, between):
        return "The groups were assigned at random, so this is an experiment."
    if result.facts["is_conditional"]:
        return "This depends on people’s other answers, so a difference is an association."
    if between == "cases" or not (arms := result.facts["arms"]):
        return "Nobody assigned these groups, so a difference is an association."
    if arms["lost_unevenly"]:
        return "Dropout differed between them, so a difference is an association."
    return (
        "These conditions were imported, so a difference is an association, unless you say that "
        "they were assigned at random."
    )


def _some(names: list[str]) -> str:
    if (more := len(names) - MOST_NAMED) > 0:
        names = [*names[:MOST_NAMED], f"{more:,} more"]
    return listed(names)


def by(result: Result, between: str) -> str:
    if between == "cases":
        return f"“{column_titles(result)[result.parameters['by_column']]}”"
    trait = result.parameters["by"]
    asked = result.job.study.protocol.instrument.background_parts
    text = next((question.text for question in asked if question.key == trait), trait)
    return CONDITION if trait == CONDITION else f"“{text}”"


def named(result: Result, row: Row) -> str:
    return f"“{column_titles(result)[row['column']]}” ({row['change']})"


def unit(result: Result) -> str:
    """To follow a `size`."""
    return {"scale": " points", "number": ""}.get(result.facts["type"], " percentage points")


def size(result: Result, effect: float) -> str:
    return signed(100 * effect, 1) if result.facts["yes"] else signed(effect, 2)
