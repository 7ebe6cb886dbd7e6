"""An `outcomes` result in sentences."""

from collections import Counter
from collections.abc import Iterator

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.layout import Heading
from analysis.dashboards.phrases import cited, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.outcomes.outcome import SHARES
from analysis.kinds.shared.arms import arm_cautions
from analysis.kinds.shared.comparing import MOST_LISTED
from survey.rules.prose import counted, listed

SUBJECTS = {
    "score": "The mean score on {text}",
    "answer": "The mean answer to {text}",
    "place": "The mean place of “{option}” in {text}",
    "chosen": "The share who answered “{option}” to {text}",
    "ticked": "The share who ticked “{option}” for {text}",
}
POOR_ALPHA = 0.6


def mean_heading(result: Result) -> Heading:
    measure = result.facts["measure"]
    if measure in SHARES:
        return Heading("mean", "Share", ".0%")
    return Heading("mean", f"Mean {measure}", "z,.2f")


def labels_of(result: Result) -> dict[str, str]:
    return {row["condition"]: row["label"] for row in result.tables["means"]}


def has_options(result: Result) -> bool:
    return len({row["option"] for row in result.tables["means"]}) > 1


def contrasts_of(result: Result) -> Estimates:
    labels, is_by_option = labels_of(result), has_options(result)

    def name(row: Row) -> str:
        pair = f"{labels[row['condition']]} − {labels[row['against']]}"
        return f"{row['option']}: {pair}" if is_by_option else pair

    format = "+z.0%" if result.facts["measure"] in SHARES else "+z,.2f"
    return Estimates(result.tables["contrasts"], "difference", name, format)


def items_of(result: Result) -> Estimates:
    return Estimates(result.tables.get("items", []), "correlation", lambda row: row["text"], "z.2f")


def finding(result: Result) -> str:
    """The figures of one option, if there are several, and then what can be said of them."""
    clear = contrasts_of(result).clear
    option = clear[0]["option"] if clear else _leading_option(result)
    rows = [row for row in result.tables["means"] if row["option"] == option and row["n"]]
    text, show = cited(result.facts["text"]), mean_heading(result).show
    subject = SUBJECTS[result.facts["measure"]].format(text=text, option=option)
    if len(rows) == 1:
        people = counted(rows[0]["n"], "participant")
        where = f" in “{rows[0]['label']}”" if rows[0]["condition"] else ""
        return f"{subject} was {show(rows[0]['mean'])}, among {people}{where}.{_alpha(result)}"
    if len(rows) > MOST_LISTED and not clear:
        means = [row["mean"] for row in rows]
        figures = f"from {show(min(means))} to {show(max(means))} in {len(rows)} conditions"
    else:
        if len(rows) > MOST_LISTED:
            rows = [row for row in rows if row["condition"] in _pair(clear[0])]
        figures = listed(f"{show(row['mean'])} in “{row['label']}”" for row in rows)
    own = [row for row in clear if row["option"] == option]
    return f"{subject} was {figures}. {_verdict(result, own, shown=len(rows))}"


def _leading_option(result: Result) -> str | None:
    totals = Counter[str | None]()
    for row in result.tables["means"]:
        totals[row["option"]] += row["n"] * (row["mean"] or 0)
    best = min if result.facts["measure"] == "place" else max
    return best(totals, key=totals.__getitem__)


def _pair(contrast: Row) -> tuple[str, str]:
    return contrast["condition"], contrast["against"]


def _verdict(result: Result, clear: list[Row], shown: int) -> str:
    if not result.tables["overall"]:
        return "These answers are too few or too alike to compare."
    if not clear:
        verdict = "There is no clear difference" + (" in any option" if has_options(result) else "")
    elif shown == 2:
        verdict = "That is a clear difference"
    else:
        ((odd, _),) = Counter(key for row in clear for key in _pair(row)).most_common(1)
        unlike = {key for row in clear if odd in _pair(row) for key in _pair(row)} - {odd}
        labels = labels_of(result)
        others = quoted(label for key, label in labels.items() if key in unlike)
        verdict = f"“{labels[odd]}” clearly differs from {others}"
    if result.facts["is_before"]:
        return f"{verdict}, but this only checks balance: it was asked before the treatment."
    if clear and clear[0]["causal"]:
        return f"{verdict}, and the conditions caused it, since they were drawn at random."
    return f"{verdict}."


def _alpha(result: Result) -> str:
    alpha = next((row["alpha"] for row in result.tables.get("reliability", ())), None)
    if alpha is None:
        return ""
    return f" Its rows have a reliability (alpha) of {items_of(result).show(alpha)}."


def cautions(result: Result) -> Iterator[str]:
    yield from _of_scale(result)
    facts = result.facts
    if arms := facts["arms"]:
        yield from arm_cautions(arms)
        if not arms["is_assigned"]:
            yield (
                "Some answers were imported, so Likewise did not draw their conditions. A "
                "difference is causal only if those were assigned at random."
            )
    if facts["answered"] == facts["participants"]:
        return
    if facts["is_conditional"]:
        yield (
            "This question was shown only after certain answers. The figures are for the "
            f"{facts['answered']:,} of {facts['participants']:,} participants who answered it."
        )
    if arms and facts["answering"]["lost_unevenly"]:
        counts = (
            f"{row['included']:,} of {row['started']:,} in “{row['group']}”"
            for row in facts["answering"]["counts"]
        )
        yield (
            f"Of those who started, {listed(counts)} have an answer to this question. Those may be "
            "different kinds of people, so the intervals of differences are widened by as much as "
            "that could explain."
        )


def _of_scale(result: Result) -> Iterator[str]:
    items = items_of(result)
    if contrary := [row["text"] for row in items.clear if row["correlation"] < 0]:
        runs = "runs" if len(contrary) == 1 else "each run"
        yield (
            f"{quoted(contrary)} {runs} against the other rows, which spoils the score. Check "
            "which rows are marked as reversed, correct that in the design, and run this again."
        )
        return
    for scale in result.tables.get("reliability", ()):
        if scale["low"] is not None and scale["alpha"] < POOR_ALPHA:
            yield (
                f"The rows agree poorly here: alpha is {items.show(scale['alpha'])}. Their mean "
                "may blur different things, so look at each row’s fit below."
            )
