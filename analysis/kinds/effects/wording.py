"""An `effects` result in sentences."""

from collections.abc import Iterator

from analysis.dashboards.phrases import column_titles, direction, quoted, signed
from analysis.jobs.results import Result, Row
from analysis.kinds.effects import charts
from analysis.kinds.shared.groups import CONDITION
from analysis.kinds.shared.seen import AFTER_ADVICE
from survey.rules.prose import counted, listed

MOST_NAMED = 3
FEWEST_JUDGMENTS = 10


def finding(result: Result) -> str:
    rows, drawn = result.tables["effects"], result.facts.get("drawn", {})
    if drawn_rows := [row for row in rows if row["column"] in drawn]:
        rows = drawn_rows
    clear = [row for row in rows if direction(row) and not _is_thin(result, row)]
    clear.sort(key=lambda row: -abs(row["step_effect"]))
    subject = f"the chance of “{result.facts['yes']}”" if result.facts["yes"] else "the answer"
    if not clear:
        none = "no drawn attribute" if drawn_rows else "no attribute"
        return f"Asked “{result.facts['question']}”, {none} clearly moves {subject}."
    moves = [f"{size(result, row['step_effect'])} for {named(result, row)}" for row in clear]
    others = len(moves) - MOST_NAMED
    more = f" The chart also shows {counted(others, 'smaller clear effect')}." * (others > 0)
    if drawn_rows:
        claim = "The levels were drawn at random, so these are causal effects."
    elif _is_experiment(result):
        claim = "The attributes were varied by design, so these are causal effects."
    elif result.facts["tasks"]:
        claim = "These are causal effects only if the attributes were assigned at random."
    else:
        claim = "These are associations, not the results of an experiment."
    return (
        f"Asked “{result.facts['question']}”, {subject} moves, in {charts.unit_of(result)}, by "
        f"{listed(moves[:MOST_NAMED])}.{more} {claim}"
    )


def cautions(result: Result) -> Iterator[str]:
    facts, titles = result.facts, column_titles(result)
    effects, drawn = result.tables["effects"], facts.get("drawn", {})
    if not _is_experiment(result) and any(row["column"] not in drawn for row in effects):
        subject = f"Apart from {quoted(drawn.values())}, the" if drawn else "The"
        yield (
            f"{subject} cases’ attributes are not known to have been assigned at random. An "
            "attribute may stand in for something else that participants read, such as a case’s "
            "wording."
        )
    yield from _design_cautions(result)
    unknown = [row for row in effects if row["se"] is None]
    if tied := [named(result, row) for row in unknown if not row.get("left_out")]:
        yield f"No effect can be given for {listed(tied)}: other columns always change with it."
    if apart := [named(result, row) for row in unknown if row.get("left_out")]:
        yield (
            f"No effect can be given for {listed(apart)}: too few profiles, or none, could have "
            "had either level. Try another level to compare against."
        )
    if facts.get("followed_advice"):
        yield AFTER_ADVICE
    if unseen := facts["unseen_columns"]:
        yield (
            f"The vignette does not show {quoted(titles[name] for name in unseen)}. Any effect "
            "there comes from chance, or from correlation with what people did see."
        )
    if facts["participants"] == 1:
        yield "There is one participant, so the intervals hold for this person alone."
    if facts.get("draws") == "attributes" and not facts["cases_are_sampled"]:
        yield "There are under ten real cases, so the intervals hold for these cases alone."
    elif not (facts["cases_are_sampled"] or facts["tasks"] or facts.get("draws")):
        yield "There are hardly more cases than terms, so the intervals hold for these cases alone."
    if not facts["converged"]:
        yield "The search for the variances ran out of steps, so the intervals are approximate."
    for between, parameter in [("participants", "by"), ("cases", "by_column")]:
        is_compared = any(row["between"] == between for row in result.tables["interactions"])
        if result.parameters[parameter] and not is_compared:
            yield f"There was nothing to compare by {by(result, between)}: it makes one group."


def _design_cautions(result: Result) -> Iterator[str]:
    titles, balance = column_titles(result), result.tables.get("balance", [])

    def levels(rows: list[Row]) -> str:
        return _some([f"“{titles[row['column']]}” ({row['level']})" for row in rows])

    if result.tables.get("restricted"):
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
    if thin := [row for row in result.tables["effects"] if row["se"] and _is_thin(result, row)]:
        yield (
            f"Under {FEWEST_JUDGMENTS} judgments lie behind the effect of "
            f"{_some([named(result, row) for row in thin])}, so its interval may be far too narrow."
        )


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
    if draws := facts.get("draws"):
        clusters = "the participant"
        if facts["cases_are_sampled"]:
            clusters += " and on the real case"
        return [
            f"The effects are least-squares coefficients, fitted to {scope}. {outcome} For a drawn "
            "attribute that is the average marginal component effect: what the level does, "
            "averaged over the other attributes as the design draws them. Where combinations are "
            "forbidden, it is fitted only to the profiles that could have had either level."
            + " A drawn attribute counts as it was shown, and not as the case really has it."
            * (draws == "attributes"),
            f"Intervals are 95%, with errors clustered on {clusters}. None is adjusted for making "
            "several comparisons."
            + " The spread between participants comes from a mixed model with a slope for each."
            * (not facts["tasks"]),
        ]
    if facts["tasks"]:
        return [
            f"Profiles were shown in tasks, so the effects are least-squares coefficients, fitted "
            f"to {scope}. {outcome} Where attributes were drawn at random, these are average "
            "marginal component effects. Where some combinations were never shown, they hold "
            "only among those that were.",
            "Intervals are 95%, with errors clustered on the participant. An effect’s are also "
            "clustered on the set of profiles, where several people met the same. None is "
            "adjusted for making several comparisons.",
        ]
    return [
        f"A linear mixed model was fitted by restricted maximum likelihood to {scope}. Every "
        "participant has their own level "
        f"and independent slopes, and every case its own level. {outcome} A missing attribute is "
        "put at its mean, and only the first showing of a repeated case counts.",
        "Intervals are 95%, with Satterthwaite’s degrees of freedom, and treat both participants "
        "and cases as samples. A marginal mean’s is clustered on both, or in a factorial design on "
        "participants. Any is rough where it rests on under ten cases. Groups are compared in a "
        "further model that gives each its own slopes, and takes participants to vary equally in "
        "all. No interval is adjusted for making several comparisons.",
    ]


def design_of_groups(result: Result, between: str) -> str:
    if between == "cases":
        is_drawn = result.parameters["by_column"] in result.facts.get("drawn", ())
        is_causal = is_drawn or _is_experiment(result)
    elif result.parameters["by"] == CONDITION and result.facts["has_imported"]:
        return "This is an experiment only if the imported conditions were assigned at random."
    else:
        is_causal = result.parameters["by"] == CONDITION
    if is_causal:
        return "The groups were assigned by design, so this is an experiment."
    return "Nobody assigned these groups, so a difference is an association."


def _is_experiment(result: Result) -> bool:
    return result.parameters["randomised"] or result.facts["is_factorial"]


def _is_thin(result: Result, row: Row) -> bool:
    """Least squares learns how noisy a level is from that level's own judgments."""
    is_clustered = result.facts["tasks"] or result.facts.get("draws")
    return bool(is_clustered) and row.get("judgments", FEWEST_JUDGMENTS) < FEWEST_JUDGMENTS


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], *[f"{more:,} more"] * (more > 0)])


def by(result: Result, between: str) -> str:
    if between == "cases":
        return f"“{column_titles(result)[result.parameters['by_column']]}”"
    trait = result.parameters["by"]
    asked = result.job.study.protocol.instrument.background_questions
    text = next((question.text for question in asked if question.key == trait), trait)
    return CONDITION if trait == CONDITION else f"“{text}”"


def named(result: Result, row: Row) -> str:
    return f"“{column_titles(result)[row['column']]}” ({row['change']})"


def size(result: Result, effect: float) -> str:
    return signed(100 * effect, 1) if result.facts["yes"] else signed(effect, 2)
