"""The dashboard of an `effects` result."""

from functools import partial

from analysis.dashboards.estimates import CLEAR, MOST_DRAWN, P
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table, details
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.effects import charts, wording
from analysis.kinds.shared.comparing import each_group
from survey.rules.prose import listed

BETWEEN = ("participants", "cases")
CHANGE = Heading("change", "Change")
LEFT_OUT = Heading("left_out", "Leaves out profiles where")
MOST_IN_WORDS = 3


def dashboard(result: Result) -> Dashboard:
    answers = [
        _effects(result),
        _groups(result),
        *(_comparison(result, between) for between in BETWEEN),
    ]
    means = [_means(result), *(_group_means(result, between) for between in BETWEEN)]
    return Dashboard(
        wording.finding(result),
        [*filter(None, answers), *details([_restricted(result), *means, _balance(result)])],
        wording.method(result),
        list(wording.cautions(result)),
    )


def _effects(result: Result) -> Section:
    rows, sds = result.tables["effects"], result.facts["sds"]
    headings = [
        _column(result),
        CHANGE,
        *Heading("step_effect", "Effect", "+z.3f").with_interval(),
        P,
        CLEAR,
    ]
    title = "How far each attribute moves the answer"
    compares = "changes one attribute, and holds the others still"
    if result.facts["other_answers"]:
        title = "What goes with the answer"
        compares = "compares one person’s judgments that differ in that row and not in the others"
    text = (
        f"Each row {compares}, for the question “{result.facts['question']}”. It is clear if it "
        "stands out after allowing for the number of tests."
    )
    if choice := result.facts["choice"]:
        text += f" A case’s chance is that of being chosen among {choice['among']} like these."
        if choice["neither"] is not None:
            text += f" On {choice['neither']:.0%} of pages none was, which counts as a no for each."
    if result.facts["curved"]:
        text += " A number’s effect may curve, so it is for the step that its row names."
    if split := [wording.named(result, row) for row in rows if row["disputed"]]:
        text += f" Participants disagree on the direction of {listed(split)}, whatever its mean."
    if sds["raters"] is not None:
        text += f" Participants’ mean answers have a standard deviation of {sds['raters']:.2f}."
    if not result.facts["tasks"]:
        headings.append(Heading("step_rater_sd", "SD between participants", ".3f"))
    if any(row["left_out"] for row in rows):
        headings.append(LEFT_OUT)
        text += (
            f" The design forbids profiles where {'; or where '.join(result.facts['forbidden'])}. "
            "So an effect marked † is only among the profiles where both its levels are allowed, "
            "and the table says which that leaves out."
        )
    has_long_names = any(len(row["change"]) > charts.LINE for row in rows)
    return Section(
        title,
        text + _cut(rows),
        Chart(
            "effects",
            "A forest plot of each attribute’s effect, with 95% intervals and raters’ spread.",
            partial(charts.forest, result),
            (7.5, 1.2 + (0.56 if has_long_names else 0.42) * min(len(rows), MOST_DRAWN)),
        ),
        Table("effects", headings),
    )


def _groups(result: Result) -> Section | None:
    if not (rows := result.tables["groups"]):
        return None
    form = _format(result)
    mean = Heading("mean", "Mean", form)
    headings = [
        Heading("group", "Group"),
        *mean.with_interval("low", "high"),
        *Heading("difference", "Minus the first group’s", f"+z{form}").with_interval(),
        CLEAR,
    ]
    return Section(
        f"The mean answer, by {wording.by(result, 'participants')}",
        f"It is {each_group(rows, mean)}.",
        table=Table("groups", headings),
    )


def _restricted(result: Result) -> Section | None:
    if not result.tables["restricted"]:
        return None
    headings = [
        _column(result),
        CHANGE,
        *Heading("step_effect", "Effect", "+z.3f").with_interval(),
        LEFT_OUT,
    ]
    return Section(
        "Among the profiles that allow both levels",
        "Some combinations never occur, so the design seems to have forbidden them. Here each "
        "effect that they touch is fitted again, only to the profiles that could have had either "
        "of its levels. Only combinations of two attributes are looked for.",
        table=Table("restricted", headings),
    )


def _comparison(result: Result, between: str) -> Section | None:
    if not (rows := [row for row in result.tables["interactions"] if row["between"] == between]):
        return None
    groups = len({row["group"] for row in rows})
    clear = wording.effects_of(result, rows, "difference").clear
    found = [f"{wording.in_each_group(result, row)}." for row in clear[:MOST_IN_WORDS]]
    if len(clear) > MOST_IN_WORDS:
        found.append(f"The table marks {len(clear) - MOST_IN_WORDS} more clear differences.")
    text = " ".join(found) or "No attribute clearly counts for more in one group than in another."
    if squeezed := [row for row in rows if row["ceiling"]]:
        text += f" {wording.in_each_group(result, squeezed[0])}, but that {wording.CEILING}."
    # Both comparisons are in one table, which goes with the last of them.
    is_last = result.tables["interactions"][-1]["between"] == between
    headings = [
        _column(result),
        CHANGE,
        Heading("group", "Group"),
        *Heading("step_effect", "Effect", "+z.3f").with_interval(),
        *Heading("difference", "Minus the first group’s", "+z.3f").with_interval(),
        CLEAR,
        Heading("ceiling", "Perhaps only a ceiling"),
    ]
    return Section(
        f"Do effects differ between {between}, by {wording.by(result, between)}?",
        f"{text} {wording.design_of_groups(result, between)}",
        Chart(
            f"between-{between}",
            "Each attribute’s effect in each group, with 95% intervals.",
            partial(charts.interactions, result, between),
            (7.5, 1.3 + (0.3 + 0.1 * groups) * min(len(rows) / groups, MOST_DRAWN)),
        ),
        Table("interactions", headings) if is_last else None,
    )


def _means(result: Result) -> Section:
    rows, form = result.tables["means"], _format(result)
    notes = ""
    if result.facts["other_answers"]:
        notes = " Nor does it allow for people who give high answers to every question."
    if result.facts["forbidden"]:
        notes += " A level’s mean is over the profiles that allow it, which differ between levels."
    return Section(
        "Marginal means",
        "The plain mean of the answers about cases with each value. Unlike an effect, it does not "
        f"hold the other attributes still.{notes}{_cut(rows)}",
        Chart(
            "means",
            "The mean answer at each level of each attribute, with 95% intervals.",
            partial(charts.means, result),
            (7.5, 1.2 + 0.24 * min(len(rows), MOST_DRAWN)),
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


def _group_means(result: Result, between: str) -> Section | None:
    table = result.tables["group_means"]
    if not (rows := [row for row in table if row["between"] == between]):
        return None
    groups, form = len({row["group"] for row in rows}), _format(result)
    headings = [
        _column(result),
        Heading("label", "Value"),
        Heading("group", "Group"),
        *Heading("mean", "Mean", form).with_interval("low", "high"),
        *Heading("difference", "Minus the first group’s", f"+z{form}").with_interval(),
    ]
    return Section(
        f"Marginal means, by {wording.by(result, between)}",
        "A difference between groups’ effects depends on which level they are measured against. "
        "These means do not, so they show better what each group prefers.",
        Chart(
            f"means-between-{between}",
            "The mean answer at each level in each group, with 95% intervals.",
            partial(charts.group_means, result, between),
            (7.5, 1.3 + (0.12 + 0.1 * groups) * min(len(rows) / groups, MOST_DRAWN)),
        ),
        Table("group_means", headings) if table[-1]["between"] == between else None,
    )


def _balance(result: Result) -> Section | None:
    if not (rows := result.tables["balance"]):
        return None
    furthest = max(abs(row["share"] - row["expected"]) for row in rows)
    verdict = "more" if any(row["unbalanced"] for row in rows) else "no more"
    headings = [
        _column(result),
        Heading("level", "Level"),
        Heading("judgments", "Judgments", ","),
        Heading("share", "Share", ".1%"),
        Heading("expected", "By design", ".1%"),
        P,
    ]
    return Section(
        "Was the draw balanced?",
        f"The levels’ shares of the answers differ from the design’s by {verdict} than chance "
        f"explains, and by at most {100 * furthest:.1f} percentage points. The design’s shares "
        "allow for its weights and forbidden combinations.",
        table=Table("balance", headings),
    )


def _format(result: Result) -> str:
    return ".1%" if result.facts["yes"] else ".2f"


def _column(result: Result) -> Heading:
    return Heading("column", "Attribute", column_titles(result).__getitem__)


def _cut(rows: list[Row]) -> str:
    return f" The chart shows the first {MOST_DRAWN} rows." if len(rows) > MOST_DRAWN else ""
