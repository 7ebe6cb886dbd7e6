"""The dashboard of a `consensus` result."""

from collections.abc import Iterator
from functools import partial
from math import floor, log10
from statistics import median

from analysis.dashboards.estimates import CLEAR, MOST_DRAWN, Estimates, P
from analysis.dashboards.layout import PARTICIPANT, Chart, Dashboard, Heading, Link, Section, Table
from analysis.dashboards.marks import shortened
from analysis.dashboards.phrases import amount
from analysis.jobs.results import Result, Row
from analysis.kinds.consensus import charts
from analysis.statistics.consensus.splits import FEWEST_TO_NAME
from survey.rules.prose import counted

CASE = [Heading("text", "Case", partial(shortened, most=90)), Heading("case", "Id")]
RATERS = Heading("n", "Raters", ",")
SURE = 0.9
DOWNLOADS = [
    Link("Download the labels as CSV", file="labels.csv"),
    Link("As JSON Lines", file="labels.jsonl"),
]

QUANTITIES = (
    "A case’s estimate is of the mean answer that attentive raters like these would give it. Each "
    "rater’s leniency is measured on the cases that they share with others, and taken out. Raters "
    "whose answers do not follow the others’, or scatter widely, count for less. Each case is then "
    "drawn toward the rest by empirical Bayes, the more so the fewer its raters. So intervals hold "
    "for 95% of cases, and less often for the truly extreme ones."
)
CATEGORIES = (
    "A case’s label is the option that most attentive raters like these would choose. The model is "
    "Dawid and Skene’s, which learns what each rater confuses with what. It also allows that a "
    "rater ignores the cases, and that a case is contested in itself."
)
SPLITS = (
    "On each case, each group is set against the rest by Welch’s statistic, if both have two "
    "raters. A split must show both in the answers as given and once leniency is taken out. Raters "
    "who follow neither the panel nor their own group are left out. The p values and intervals "
    "allow for every case, group and option at once, by shuffling raters among the groups "
    "(Westfall and Young’s max-T), and by Bonferroni’s correction. The same shuffles test all "
    "cases together, at the 1% level."
)
AGREEMENT = (
    "Agreement is Krippendorff’s α, among all raters, careless or not. Its interval is from a "
    "jackknife over raters and over cases."
)


def dashboard(result: Result) -> Dashboard:
    has_labels = bool(result.facts["options"])
    sections = list(_labels(result)) if has_labels else [_estimates(result)]
    method = [CATEGORIES if has_labels else QUANTITIES, AGREEMENT]
    if result.tables["splits"]:
        sections.append(_splits(result))
        method.append(SPLITS)
    sections += [_agreement(result), _raters(result)]
    finding = f"{_answered(result)} {_split(result)}".strip()
    return Dashboard(finding, sections, method, list(_cautions(result)))


def _answered(result: Result) -> str:
    rows = result.tables["cases"]
    cases, each = counted(len(rows), "case"), counted(round(median(r["n"] for r in rows)), "rater")
    if result.facts["options"]:
        sure = sum(row["probability"] >= SURE for row in rows)
        return (
            f"With about {each} each, {sure:,} of {cases} have a label that is at least "
            f"{SURE:.0%} sure."
        )
    lowest, *_, highest = sorted(row["estimate"] for row in rows)
    show = _number(result).show
    margin = median(row["high"] - row["low"] for row in rows) / 2
    return (
        f"With about {each} each, the answers for {cases} run from {show(lowest)} to "
        f"{show(highest)}, and are typically known to within {amount(margin)}."
    )


def _split(result: Result) -> str:
    groups = result.facts["groups"]
    if not groups or not groups["tested"]:
        return ""
    compared = f"{counted(groups['tested'], 'case')} compared"
    if clear := sum(row["clear"] for row in result.tables["splits"]):
        return f"The groups of raters split clearly on {clear:,} of the {compared}."
    if groups["differ_by_case"]:
        return (
            "The groups of raters differ more on some cases than on others, but no single case "
            "stands out clearly."
        )
    return f"The groups of raters show no clear split on the {compared}."


def _cautions(result: Result) -> Iterator[str]:
    facts, everyone, groups = result.facts, result.tables["agreement"][0], result.facts["groups"]
    if everyone["alpha_low"] is not None and everyone["alpha_low"] <= 0:
        yield (
            "These raters do not clearly agree more than they would by chance, so their answers "
            "may say little about the cases."
        )
    if careless := everyone["careless"]:
        yield (
            f"The answers of {careless:,} of the {counted(facts['raters'], 'rater')} do not follow "
            "the others’, and count for almost nothing. This touches neither screening nor pay."
        )
    if facts["unjudged"]:
        yield f"Nobody answered for {counted(facts['unjudged'], 'case')} of the study’s sample."
    if facts["is_relative"]:
        yield "Cases were shown side by side, so a case’s label depends on what stood beside it."
    if not groups:
        return
    if groups["dissenters"]:
        yield (
            f"The answers of {counted(groups['dissenters'], 'rater')} count for little, though "
            "they agree with their own group. One answer for each case leaves out their view."
        )
    if not groups["tested"]:
        yield "No case has two raters from one group and two from others, so none can show a split."
    elif few := groups["tested"] - groups["nameable"]:
        yield (
            f"A split can be pinned to a case only if it has {FEWEST_TO_NAME} raters or more, "
            f"which {few:,} of those compared lack. They still count toward the test of all cases "
            "together."
        )
    if groups["ungrouped"]:
        yield f"Comparing groups leaves out {counted(groups['ungrouped'], 'rater')} with no group."
    if groups["lost_unevenly"]:
        yield "Dropout differed by condition, so a split may come from who stayed."


def _number(result: Result, key: str = "", label: str = "") -> Heading:
    """With about three digits of the cases' range, whatever its unit."""
    rows = result.tables["cases"]
    span = max(row["high"] for row in rows) - min(row["low"] for row in rows)
    return Heading(key, label, f"z,.{max(2 - floor(log10(span or 1)), 0)}f")


def _estimates(result: Result) -> Section:
    rows = result.tables["cases"]
    drawn = min(len(rows), charts.MOST_CASES)
    some = "every case" if drawn == len(rows) else f"{drawn} cases, evenly spaced in rank,"
    return Section(
        "Each case’s answer",
        f"The chart shows {some} from the highest answer to the lowest. The labels have every "
        "case, with its whole text.",
        Chart(
            "estimates",
            "Some cases by their text, each with its estimate, its interval and its plain mean.",
            partial(charts.estimates, result),
            (7.5, 1.5 + 0.5 * drawn),
        ),
        Table(
            "cases",
            [
                *CASE,
                RATERS,
                *_number(result, "estimate", "Estimate").with_interval("low", "high"),
                _number(result, "plain_mean", "Plain mean"),
            ],
        ),
        DOWNLOADS,
    )


def _labels(result: Result) -> Iterator[Section]:
    options, drawn = result.facts["options"], min(len(result.tables["cases"]), charts.MOST_CASES)
    yield Section(
        "Each case’s label",
        "The labels have every case, with its whole text and the probability of each option.",
        Chart(
            "labels",
            "How many cases have each label, and how sure those labels are.",
            partial(charts.labels, result),
            (7.5, 1.3 + 0.4 * len(options)),
        ),
        Table(
            "cases",
            [
                *CASE,
                Heading("label", "Label", options.get),
                Heading("probability", "Probability", _chance),
                Heading("votes", "Votes for it", ","),
                RATERS,
            ],
        ),
        DOWNLOADS,
    )
    yield Section(
        "The least sure cases",
        "These would gain most from more raters, or from clearer instructions.",
        Chart(
            "least-sure",
            "The cases whose labels are least sure, by their text, with each label’s probability.",
            partial(charts.doubtful, result),
            (7.5, 1.5 + 0.5 * drawn),
        ),
    )


def _chance(probability: float) -> str:
    if 0.01 <= probability <= 0.99:
        return f"{probability:.0%}"
    return "> 99%" if probability > 0.5 else "< 1%"


def _differences(result: Result) -> Estimates:
    options, is_one_pair = result.facts["options"], len(result.facts["groups"]["names"]) == 2

    def name(row: Row) -> str:
        who = [] if is_one_pair else [row["group"]]
        what = [options[row["label"]]] if len(options) > 2 else []
        return ": ".join([*(shortened(one, 16) for one in who + what), charts.name_of(row)])

    return Estimates(result.tables["splits"], "difference", name, "+z.2f")


def _splits(result: Result) -> Section:
    differences, options = _differences(result), result.facts["options"]
    first = differences.rows[0]
    measure = "mean answer"
    if options:
        chosen = f"“{options[first['label']]}”" if len(options) == 2 else "the option"
        measure = f"share who chose {chosen}"
    names = result.facts["groups"]["names"]
    group, against = [f"“{name}”" for name in names] if len(names) == 2 else ("a group", "the rest")
    mean = Heading("mean", "Share", ".2f") if options else _number(result, "mean", "Mean")
    text = (
        f"The {measure} in {group}, minus that in {against}, on the cases that come nearest to a "
        "split. Intervals and p values allow for the number of cases looked at."
    )
    if len(differences.rows) > MOST_DRAWN:
        text += f" The chart has the first {MOST_DRAWN}."
    description = "Cases by their text, each with the difference between groups of raters."
    chart = differences.chart("splits", description, f"Difference in the {measure}")
    return Section(
        "Where groups split",
        text,
        chart if any(row["low"] is not None for row in differences.rows) else None,
        Table(
            "splits",
            [
                *CASE,
                *([Heading("label", "Option", options.get)] if options else []),
                *(Heading("group", "Group"), RATERS, mean),
                *(Heading("against", "Against"), Heading("n_against", "Raters", ",")),
                Heading("mean_against", mean.label, mean.format),
                *differences.headings("Difference"),
                *(P, CLEAR),
            ],
        ),
        is_detail=not differences.clear,
    )


def _agreement(result: Result) -> Section:
    return Section(
        "Agreement",
        "Krippendorff’s α is 1 if raters always agree, and 0 if they agree only by chance. A "
        "group’s is on the cases that two or more of its members answered.",
        table=Table(
            "agreement",
            [
                Heading("group", "Group"),
                *Heading("alpha", "α", ".2f").with_interval(),
                Heading("raters", "Raters", ","),
                Heading("careless", "Careless", ","),
                Heading("shared_cases", "Shared cases", ","),
            ],
        ),
    )


def _raters(result: Result) -> Section:
    text = (
        "Attention is the chance that someone’s answers follow the others’. Under 5% they are "
        "called careless, though they may hold a view of their own."
    )
    headings = [*PARTICIPANT, Heading("n", "Cases", ",")]
    if not result.facts["options"]:
        text += " Leniency is how far above the others they answer, on the same cases."
        headings += [Heading("leniency", "Leniency", "+z.2f"), Heading("weight", "Weight", ".2f")]
    headings += [Heading("attention", "Attention", _chance), Heading("careless", "Careless")]
    return Section("Raters", text, table=Table("raters", headings), is_detail=True)
