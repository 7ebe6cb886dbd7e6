from functools import partial

from analysis.dashboards.estimates import CLEAR
from analysis.dashboards.layout import Chart, Dashboard, Heading, Section, Table, sections_of
from analysis.jobs.results import Result
from analysis.kinds.shared.arms import arm_cautions
from analysis.kinds.shared.chances import assumed_event
from analysis.kinds.shared.groups import EVERYONE
from analysis.kinds.summary import background_sections, charts, probability_sections, wording

MOST_DRAWN = 6  # questions
METHOD = (
    "Only included participants count, and outside tasks only the first showing of a repeated "
    "case. Means and shares of decisions are worked out for each participant and then averaged, so "
    "everyone counts equally. A decision is "
    "right when it is the option that the protocol marks as right for the case’s outcome. High "
    "confidence is any answer above the middle of the confidence scale."
)
INTERVALS = (
    "Intervals are 95%. Those for participants and for their majority vote treat both the people "
    "and the cases as samples, or the cases alone if there is one participant. A score’s is "
    "Wilson’s, over cases. Any is rough where it rests on under ten people or cases. A tied "
    "vote counts as half right. Each group of participants has its own variance. What is called "
    "clear has passed Holm’s correction over all that this page could name."
)


def dashboard(result: Result) -> Dashboard:
    # Each table's section, and what a study must have for it to be worked out.
    parts = (
        ("judges", _judges, "Accuracy and error rates need a decision, and cases with outcomes."),
        ("paired", _paired, ""),
        ("comparison", _comparison, ""),
        ("questions", _questions, ""),
        ("distribution", _distribution, ""),
        ("questionnaire", background_sections.questionnaire, ""),
        ("demographics", background_sections.demographics, ""),
        ("decision_by_rating", _by_rating, "Decisions by rating need a rating and a decision."),
        ("accuracy", _accuracy, ""),
        ("errors_by_group", _errors, ""),
        ("error_gaps", _error_gaps, ""),
        ("agreement", _agreement, ""),
        ("timing", _timing, "No page times were recorded, so time per page is not shown."),
        ("sample", _sample, ""),
    )
    probability, arms = result.facts["probability"], result.facts["arms"]
    # A study of probabilities is whole without a decision.
    spared = (
        ("decision_by_rating", "judges") if probability and not result.facts["decision"] else ()
    )
    needs = (need for table, _, need in parts if not (result.tables[table] or table in spared))
    cautions = [*(arm_cautions(arms) if arms else ())]
    if result.facts["cases"] or not result.tables["questionnaire"]:
        cautions.append(" ".join(filter(None, needs)))
    answers = {"judges", "paired"}
    if wording.by_measure(result, "comparison"):
        answers.add("comparison")
    if wording.unequal_errors(result):
        answers.add("errors_by_group")
    if not (result.tables["judges"] or probability):  # with nothing to be right about
        answers |= {"questions", "distribution", "questionnaire"}
    if result.facts["scored"]:
        answers.add("questionnaire")
    shown = {table: section for table, section, _ in parts}
    if not result.facts["cases"] and result.tables["questionnaire"]:
        del shown["sample"]
    sections = sections_of(result, shown, answers)
    method = [METHOD, INTERVALS] if result.facts["cases"] else ["Only included participants count."]
    if probability:
        cautions[:0] = assumed_event(probability["event"])
        sections[:0] = probability_sections.sections(result)
        method.append(probability_sections.METHOD)
    return Dashboard(wording.finding(result), sections, method, list(filter(None, cautions)))


def _questions(result: Result) -> Section:
    rows = result.tables["questions"]
    headings = [
        Heading("text", "Question"),
        Heading("type", "Type", lambda name: name.replace("_", " or ").capitalize()),
        Heading("answers", "Answers", ","),
    ]
    if any(row["mean"] is not None for row in rows):
        headings += [
            *Heading("mean", "Mean", ",.2f").with_interval(),
            Heading("sd", "SD", ",.2f"),
            Heading("min", "Lowest", ",g"),
            Heading("max", "Highest", ",g"),
        ]
    has_text = any(row["type"] == "text" for row in rows)
    text = "Answers in words are in the judgments export." if has_text else ""
    return Section("The questions", text, table=Table("questions", headings))


def _distribution(result: Result) -> Section:
    table = result.frame("distribution")
    texts = {row["question"]: row["text"] for row in result.tables["questions"]}
    shown = table[table["question"].isin(table["question"].unique()[:MOST_DRAWN])]
    return Section(
        "How they answered",
        chart=Chart(
            "distribution",
            "The share of answers at each option, or in each band of a number.",
            partial(charts.distribution, table=shown, texts=texts),
            (7.5, 0.5 + 0.45 * shown["question"].nunique() + 0.22 * len(shown)),
        ),
        table=Table(
            "distribution",
            [
                Heading("question", "Question"),
                Heading("answer", "Answer"),
                Heading("count", "Answers", ","),
                Heading("share", "Share", ".1%"),
            ],
        ),
    )


def _comparison(result: Result) -> Section:
    table, found = result.frame("comparison"), wording.by_measure(result, "comparison")
    measures = {key: figure.label for key, figure in wording.figures(result).items()}
    said = " ".join(wording.compared(result, *measure) for measure in found.items())
    return Section(
        "Groups of participants",
        said or "Only one group gave these answers.",
        Chart(
            "comparison",
            "Each group’s means, with 95% intervals.",
            partial(charts.comparison, table=table, measures=measures),
            (7.5, 1.1 + 0.45 * table["group"].nunique()),
        ),
        Table(
            "comparison",
            [
                Heading("measure", "Measure", measures.__getitem__),
                Heading("group", "Group"),
                Heading("participants", "Participants", ","),
                Heading("mean", "Mean", ".3f"),
                *Heading("difference", "Difference from the first", "+z.3f").with_interval(),
                CLEAR,
            ],
        ),
    )


def _by_rating(result: Result) -> Section:
    decision, rows = result.facts["decision"], result.tables["decision_by_rating"]
    return Section(
        "Decisions by rating",
        f"Asked “{decision['text']}”, participants said “{decision['yes']}” for "
        f"{rows[0]['mean']:.1%} of the cases they rated “{rows[0]['label']}”, and for "
        f"{rows[-1]['mean']:.1%} of those they rated “{rows[-1]['label']}”.",
        Chart(
            "decision-by-rating",
            "The share of decisions at each rating: the mean, and the range over participants.",
            partial(
                charts.decision_by_rating,
                table=result.frame("decision_by_rating"),
                yes=decision["yes"],
            ),
        ),
        Table(
            "decision_by_rating",
            [
                Heading("label", "Rating"),
                Heading("mean", "Mean", ".1%"),
                Heading("min", "Lowest", ".1%"),
                Heading("max", "Highest", ".1%"),
                Heading("participants", "Participants who used it", ","),
            ],
        ),
    )


def _judges(result: Result) -> Section:
    individuals = result.frame("accuracy")["overall"].iloc[1:]
    spread = f" (standard deviation {individuals.std():.1%})" if len(individuals) > 1 else ""
    return Section(
        "Accuracy",
        f"Participants ranged from {individuals.min():.1%} to {individuals.max():.1%}{spread}.",
        Chart(
            "accuracy",
            "The accuracy of participants, their majority vote and the score, with intervals.",
            partial(charts.judges, table=result.frame("judges"), individuals=individuals),
            (7.5, 2.3),
        ),
        Table(
            "judges",
            [
                Heading("judge", "Judge"),
                *Heading("accuracy", "Right", ".1%").with_interval(),
            ],
        ),
    )


def _paired(result: Result) -> Section:
    headings = [
        Heading("score", "Score"),
        Heading("cases", "Cases", ","),
        *Heading("difference", "Participants minus the score", "+z.1%").with_interval(
            "low", "high"
        ),
        CLEAR,
    ]
    return Section(
        "Participants beside the score",
        "The intervals above can overlap even when one judge is better, since all are right more "
        "often on the same easy cases. So each decision is paired with the score’s for that case.",
        table=Table("paired", headings),
    )


def _accuracy(result: Result) -> Section:
    mean = result.tables["accuracy"][0]
    high, low = mean["high_confidence"], mean["low_confidence"]
    return Section(
        "Accuracy and confidence, by participant",
        ""
        if None in (high, low)
        else f"Confident decisions were right {high:.1%} of the time, and the rest {low:.1%}.",
        table=Table(
            "accuracy",
            [
                Heading(
                    "participant", "Participant", lambda key: "Mean" if key == EVERYONE else key
                ),
                Heading("origin", "Origin", str.capitalize),
                Heading("overall", "Overall", ".3f"),
                Heading("high_confidence", "High confidence", ".3f"),
                Heading("low_confidence", "Low confidence", ".3f"),
            ],
        ),
    )


def _errors(result: Result) -> Section:
    table, alarm = result.frame("errors_by_group"), result.facts["alarm"]
    is_drawn = result.parameters["group"] in result.facts["drawn"]
    shown = " The groups are the levels that were drawn and shown, which a score never saw."
    return Section(
        "Error rates by group",
        f"A false positive is deciding “{alarm}” when that was wrong. A false negative is failing "
        f"to when it was right.{shown if is_drawn else ''}",
        Chart(
            "errors-by-group",
            "False positive and false negative rates for each group of cases, with intervals.",
            partial(charts.errors_by_group, table=table),
            (7.5, 1.3 + 0.7 * table["group"].nunique()),
        ),
        Table(
            "errors_by_group",
            [
                Heading("group", "Group"),
                Heading("judge", "Judge"),
                Heading("cases", "Cases", ","),
                Heading("fpr", "False positives", ".1%"),
                Heading("fnr", "False negatives", ".1%"),
            ],
        ),
    )


def _error_gaps(result: Result) -> Section:
    errors = {"fpr": "False positives", "fnr": "False negatives"}
    headings = [
        Heading("measure", "Error", errors.__getitem__),
        Heading("group", "Group"),
        Heading("estimate", "Rate", ".1%"),
        *Heading("difference", "Difference from the first", "+z.1%").with_interval(),
        CLEAR,
    ]
    return Section(
        "Do participants’ errors differ between groups?",
        "A gap can come from the cases as well as from the people: unless the groups were drawn, "
        "their cases differ in other ways too.",
        table=Table("error_gaps", headings),
    )


def _agreement(result: Result) -> Section:
    headings = [
        Heading("text", "Question"),
        Heading("level", "Treated as", str.capitalize),
        Heading("alpha", "Krippendorff’s alpha", ".3f"),
    ]
    return Section(
        "Agreement",
        "Alpha is 1 when participants always agree, and 0 when they agree only by chance. It "
        "needs cases that two or more people judged.",
        table=Table("agreement", headings),
    )


def _timing(result: Result) -> Section:
    table, minutes = result.frame("timing"), result.facts["median_minutes"]
    ordered = table.dropna(subset="first_page")
    chart = Chart(
        "timing",
        "Seconds on a case through the study: the median and the quartiles.",
        partial(charts.timing, table=ordered),
        (7.5, 3.0),
    )
    return Section(
        "Time per page",
        f"The median case took {result.facts['median_seconds']:.1f} seconds"
        + (f", and the median participant {minutes:.0f} minutes in all." if minutes else ".")
        + (" A case’s time is that of its first page." if result.facts["has_stages"] else ""),
        chart if len(ordered) > 1 else None,
        Table(
            "timing",
            [
                Heading("first_page", "From page"),
                Heading("last_page", "to"),
                Heading("lower_quartile", "Lower quartile (s)", ".1f"),
                Heading("median", "Median (s)", ".1f"),
                Heading("upper_quartile", "Upper quartile (s)", ".1f"),
            ],
        ),
    )


def _sample(result: Result) -> Section:
    headings = [
        Heading("measure", "Measure"),
        Heading("statistic", "Statistic", str.capitalize),
        Heading("judged", f"Judged cases ({result.facts['cases']:,})", ",.2f"),
        Heading("all", f"All cases ({result.job.case_set.size:,})", ",.2f"),
    ]
    text = "These are the cases’ own values, and not the levels that were drawn for participants."
    return Section(
        "The sample beside the whole case set",
        text if result.facts["drawn"] else "",
        table=Table("sample", headings),
    )
