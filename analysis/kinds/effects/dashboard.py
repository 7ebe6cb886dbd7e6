"""The dashboard of an `effects` result."""

from collections.abc import Iterator
from functools import partial

from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table
from analysis.dashboards.phrases import column_titles, direction, quoted, signed
from analysis.jobs.results import Result, Row
from analysis.kinds.effects import charts
from analysis.kinds.shared.groups import CONDITION
from survey.rules.prose import counted, listed

MOST_NAMED = 3
CHANGE = Heading("change", "Change")


def dashboard(result: Result) -> Dashboard:
    comparisons = [_comparison(result, between) for between in ("participants", "cases")]
    sections = [_effects(result), *filter(None, comparisons), _means(result)]
    return Dashboard(_finding(result), sections, _method(result), list(_cautions(result)))


def _finding(result: Result) -> str:
    clear = [row for row in result.tables["effects"] if direction(row)]
    clear.sort(key=lambda row: -abs(row["step_effect"]))
    subject = f"the chance of “{result.facts['yes']}”" if result.facts["yes"] else "the answer"
    if not clear:
        return f"Asked “{result.facts['question']}”, no attribute clearly moves {subject}."
    moves = [f"{_size(result, row['step_effect'])} for {_named(result, row)}" for row in clear]
    more = [f"clearly with {len(moves) - MOST_NAMED} more"] * (len(moves) > MOST_NAMED)
    if _is_experiment(result):
        claim = "The attributes were varied by design, so these are causal effects."
    elif result.facts["tasks"]:
        claim = "These are causal effects only if the attributes were assigned at random."
    else:
        claim = "These are associations, not the results of an experiment."
    return (
        f"Asked “{result.facts['question']}”, {subject} moves, in {charts.unit_of(result)}, by "
        f"{listed([*moves[:MOST_NAMED], *more])}. {claim}"
    )


def _effects(result: Result) -> Section:
    rows, sds = result.tables["effects"], result.facts["sds"]
    has_spread = not result.facts["tasks"]
    text = "Each row changes one attribute, and holds the others still."
    if split := [_named(result, row) for row in rows if row["disputed"]]:
        text += f" Participants disagree on the direction of {listed(split)}, whatever its mean."
    if sds["raters"] is not None:
        text += f" Participants’ mean answers have a standard deviation of {sds['raters']:.2f}."
    text += (
        " For a number, the table’s coefficient is for one unit, or for one unit of log(1 + x) "
        "where the settings below put it on a log scale."
    )
    return Section(
        "How far each attribute moves the answer",
        text + _cut(rows),
        Chart(
            "effects",
            "A forest plot of each attribute’s effect, with 95% intervals and raters’ spread.",
            partial(charts.forest, result),
            (7.5, 1.2 + 0.42 * min(len(rows), charts.MOST_ROWS)),
        ),
        Table(
            "effects",
            [
                _column(result),
                CHANGE,
                *Heading("step_effect", "Effect", "+z.3f").with_interval(),
                *[Heading("step_rater_sd", "SD between participants", ".3f")] * has_spread,
                Heading("estimate", "Coefficient", "+z.3g"),
                Heading("se", "Its error", ".2g"),
                Heading("p", "p", lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"),
            ],
        ),
    )


def _comparison(result: Result, between: str) -> Section | None:
    if not (rows := [row for row in result.tables["interactions"] if row["between"] == between]):
        return None
    first, groups = rows[0]["group"], len({row["group"] for row in rows})
    tested = [row for row in rows if row["difference_low"] is not None]
    found = [
        f"in “{row['group']}” the effect of {_named(result, row)} differs by "
        f"{_size(result, row['difference'])}"
        for row in tested
        if row["difference_low"] > 0 or row["difference_high"] < 0
    ]
    text = f"Beside “{first}”, {'; '.join(found) or 'no effect clearly differs in another group'}."
    text += f" Of {counted(len(tested), 'comparison')}, about one in 20 would seem clear by chance."
    # Both comparisons are in one table, which goes with the last of them.
    is_last = result.tables["interactions"][-1]["between"] == between
    headings = [
        _column(result),
        CHANGE,
        Heading("group", "Group"),
        *Heading("step_effect", "Effect", "+z.3f").with_interval(),
        *Heading("difference", "Minus the first group’s", "+z.3f").with_interval(),
    ]
    return Section(
        f"Do effects differ between {between}, by {_by(result, between)}?",
        f"{text} {_design_of_groups(result, between)}",
        Chart(
            f"between-{between}",
            "Each attribute’s effect in each group, with 95% intervals.",
            partial(charts.interactions, result, between),
            (7.5, 1.3 + (0.3 + 0.1 * groups) * min(len(rows) / groups, charts.MOST_ROWS)),
        ),
        Table("interactions", headings) if is_last else None,
    )


def _means(result: Result) -> Section:
    rows, form = result.tables["means"], ".1%" if result.facts["yes"] else ".2f"
    return Section(
        "Marginal means",
        "The plain mean of the answers about cases with each value. Unlike an effect, it does not "
        f"hold the other attributes still.{_cut(rows)}",
        Chart(
            "means",
            "The mean answer at each level of each attribute, with 95% intervals.",
            partial(charts.means, result),
            (7.5, 1.2 + 0.24 * min(len(rows), charts.MOST_ROWS)),
        ),
        Table(
            "means",
            [
                _column(result),
                Heading("label", "Value"),
                *Heading("mean", "Mean", form).with_interval("low", "high"),
                Heading("cases", "Cases", ","),
                Heading("judgments", "Judgments", ","),
            ],
        ),
    )


def _cautions(result: Result) -> Iterator[str]:
    facts, titles = result.facts, column_titles(result)
    if not _is_experiment(result):
        yield (
            "The cases’ attributes are not known to have been assigned at random. An attribute may "
            "stand in for something else that participants read, such as a case’s wording."
        )
    if unknown := [_named(result, row) for row in result.tables["effects"] if row["se"] is None]:
        yield f"No effect can be given for {listed(unknown)}: other columns always change with it."
    if unseen := facts["unseen_columns"]:
        yield (
            f"The vignette does not show {quoted(titles[name] for name in unseen)}. Any effect "
            "there comes from chance, or from correlation with what people did see."
        )
    if facts["participants"] == 1:
        yield "There is one participant, so the intervals hold for this person alone."
    if not (facts["cases_are_sampled"] or facts["tasks"]):
        yield "There are hardly more cases than terms, so the intervals hold for these cases alone."
    if not facts["converged"]:
        yield "The search for the variances ran out of steps, so the intervals are approximate."
    for between, parameter in [("participants", "by"), ("cases", "by_column")]:
        is_compared = any(row["between"] == between for row in result.tables["interactions"])
        if result.parameters[parameter] and not is_compared:
            yield f"There was nothing to compare by {_by(result, between)}: it makes one group."


def _method(result: Result) -> list[str]:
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


def _design_of_groups(result: Result, between: str) -> str:
    if between == "cases":
        is_causal = _is_experiment(result)
    elif result.parameters["by"] == CONDITION and result.facts["has_imported"]:
        return "This is an experiment only if the imported conditions were assigned at random."
    else:
        is_causal = result.parameters["by"] == CONDITION
    if is_causal:
        return "The groups were assigned by design, so this is an experiment."
    return "Nobody assigned these groups, so a difference is an association."


def _is_experiment(result: Result) -> bool:
    return result.parameters["randomised"] or result.facts["is_factorial"]


def _by(result: Result, between: str) -> str:
    if between == "cases":
        return f"“{column_titles(result)[result.parameters['by_column']]}”"
    trait = result.parameters["by"]
    asked = result.job.study.protocol.instrument.background_questions
    text = next((question.text for question in asked if question.key == trait), trait)
    return CONDITION if trait == CONDITION else f"“{text}”"


def _named(result: Result, row: Row) -> str:
    return f"“{column_titles(result)[row['column']]}” ({row['change']})"


def _size(result: Result, effect: float) -> str:
    return signed(100 * effect, 1) if result.facts["yes"] else signed(effect, 2)


def _column(result: Result) -> Heading:
    return Heading("column", "Attribute", column_titles(result).__getitem__)


def _cut(rows: list[Row]) -> str:
    return f" The chart shows the first {charts.MOST_ROWS} rows." * (len(rows) > charts.MOST_ROWS)
