from dataclasses import replace
from functools import partial

from analysis.dashboards.estimates import CLEAR, P
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table, sections_of
from analysis.jobs.results import Result, Row
from analysis.kinds.outcomes import charts, wording
from analysis.kinds.outcomes.outcome import SHARES
from survey.rules.prose import counted

TALLEST = 14  # inches
MEANS = (
    "Each included participant who answered counts once. Intervals are 95%: Student’s for a mean, "
    "and Wilson’s for a share. They are wider for a group that is small, skewed or near an end of "
    "its scale, which is taken to vary at least as much as the groups do together, and gets "
    "Hall’s allowance for skew."
)
CONTRASTS = (
    "A difference of means has Welch’s interval, so conditions may differ in size and variance, "
    "and a difference of shares has Newcombe’s. Each interval stands alone, but p has Holm’s "
    "correction over all the contrasts here, and decides what is clear. The overall test is "
    "Welch’s F or Pearson’s χ² where that holds, and otherwise the least corrected p."
)
RELIABILITY = (
    "A score is the mean of the rows that someone answered, with reversed ones turned round. "
    "Cronbach’s alpha uses those who answered every row, in all conditions together. Its interval "
    "is Feldt’s, widened to the jackknife’s where that reaches further."
)


def dashboard(result: Result) -> Dashboard:
    parts = {
        "means": _means,
        "contrasts": _contrasts,
        "items": _items,
        "overall": _overall,
        "reliability": _reliability,
    }
    methods = {"means": MEANS, "contrasts": CONTRASTS, "reliability": RELIABILITY}
    return Dashboard(
        wording.finding(result),
        sections_of(result, parts, answers={"means", "contrasts", "items"}),
        [text for table, text in methods.items() if result.tables.get(table)],
        list(wording.cautions(result)),
    )


def _option(result: Result) -> list[Heading]:
    return [Heading("option", "Option")] if wording.has_options(result) else []


def _means(result: Result) -> Section:
    facts, mean, table = result.facts, wording.mean_heading(result), result.frame("means")
    text = f"Of {counted(facts['participants'], 'participant')}, {facts['answered']:,} answered."
    if facts["measure"] == "place":
        text += " The first place is 1."
    headings = [
        *_option(result),
        Heading("label", "Condition"),
        Heading("n", "Answers", ","),
        *mean.with_interval("low", "high"),
    ]
    if not (is_share := facts["measure"] in SHARES):
        headings.append(Heading("sd", "SD", ",.2f"))
    rows = table["option"].nunique() if wording.has_options(result) else len(table)
    return Section(
        "Answers by condition" if facts["arms"] else "The answers",
        text,
        Chart(
            "means",
            f"The {mean.label.lower()} in each condition, with 95% intervals.",
            partial(
                charts.means, table=table, axis=mean.label, ends=facts["ends"], is_share=is_share
            ),
            (7.5, min(1.1 + 0.3 * rows + 0.15 * len(table), TALLEST)),
        ),
        Table("means", headings),
    )


def _contrasts(result: Result) -> Section:
    contrasts, label = wording.contrasts_of(result), wording.labels_of(result).__getitem__
    if is_share := result.facts["measure"] in SHARES:
        effect_size = [Heading("effect_size", "Cohen’s h", "+z.2f")]
    else:
        effect_size = Heading("effect_size", "Hedges’ g", "+z.2f").with_interval()
    headings = [
        *_option(result),
        Heading("condition", "Condition", label),
        Heading("against", "Minus", label),
        *contrasts.headings("Difference"),
        *effect_size,
        replace(P, label="Corrected p"),
        CLEAR,
    ]
    chart = contrasts.chart(
        "contrasts",
        "The difference between each pair of conditions, with 95% intervals.",
        "Difference in share" if is_share else f"Difference in mean {result.facts['measure']}",
    )
    return Section(
        "Differences between conditions",
        " ".join(map(_in_words, result.tables["overall"])),
        chart,
        Table("contrasts", headings),
    )


def _in_words(test: Row) -> str:
    p = f"p {P.show(test['p'])}" if test["p"] < 0.001 else f"p = {P.show(test['p'])}"
    if test["statistic"] is None:
        return f"The overall test, which is the least corrected p, gives {p}."
    df = ", ".join(f"{round(test[key], 1):g}" for key in ("df", "df_within") if test[key])
    return f"The overall test gives {test['test']}({df}) = {test['statistic']:.2f}, {p}."


def _overall(result: Result) -> Section:
    headings = [
        Heading("test", "Test"),
        Heading("statistic", "Statistic", ".2f"),
        Heading("df", "Degrees of freedom", "g"),
        Heading("df_within", "Within conditions", ".1f"),
        P,
    ]
    text = "It asks whether the conditions differ at all."
    return Section("The overall test", text, table=Table("overall", headings))


def _items(result: Result) -> Section:
    items = wording.items_of(result)
    alpha = replace(items, key="alpha").phrase(result.tables["reliability"][0])
    headings = [
        Heading("text", "Row"),
        Heading("reversed", "Reversed"),
        Heading("mean", "Mean, as scored", "z.2f"),
        *items.headings("Correlation with the rest"),
        Heading("alpha_without", "Alpha without it", "z.2f"),
    ]
    return Section(
        "Do the rows measure one thing?",
        f"Cronbach’s alpha is {alpha}. A row fits if it rises with the sum of the others. One that "
        "falls may need reversing.",
        items.chart(
            "items",
            "Each row’s correlation with the sum of the others, with 95% intervals.",
            "Correlation with the other rows",
        ),
        Table("items", headings),
    )


def _reliability(result: Result) -> Section:
    headings = [
        Heading("rows", "Rows"),
        Heading("n", "Answered them all", ","),
        *Heading("alpha", "Cronbach’s alpha", "z.2f").with_interval("low", "high"),
    ]
    return Section("Reliability", table=Table("reliability", headings))
