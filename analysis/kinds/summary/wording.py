"""A `summary` result in sentences."""

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.layout import Heading
from analysis.dashboards.phrases import cited
from analysis.jobs.results import Result, Row
from analysis.kinds.shared.comparing import each_group
from analysis.kinds.shared.groups import CONDITION, EVERYONE
from analysis.kinds.summary.background_sections import NUMBER
from analysis.kinds.summary.probabilities import beside_score
from survey.rules.prose import counted

BESIDE = {-1: "clearly below", 0: "not clearly different from", 1: "clearly above"}


def finding(result: Result) -> str:
    """The first two that there are of: groups of people, harm, everyone, and the questionnaire."""
    groups, harm, everyone = _groups(result), unequal_errors(result), _everyone(result)
    first, second = (groups, harm or everyone) if groups else (everyone, harm)
    return f"{first} {second or _asked_once(result)}".strip()


def figures(result: Result) -> dict[str, Heading]:
    """What groups of participants are compared in, the most telling first."""
    yes = result.facts["decision"] and result.facts["decision"]["yes"]
    return {
        "accuracy": Heading("mean", "Share of right decisions", ".0%"),
        "brier": Heading("estimate", "Brier score", ".3f"),
        "rating": Heading("mean", "Mean rating", "z,.2f"),
        "decision": Heading("mean", f"Share of “{yes}” decisions", ".0%"),
        "auc": Heading("estimate", "AUC", ".3f"),
        "learning": Heading("estimate", "Change in Brier score", "+z.3f"),
    }


def by_measure(result: Result, *tables: str) -> dict[str, list[Row]]:
    """The rows of each measure that several groups of participants have."""
    rows = [row for table in tables for row in result.tables[table]]
    found = {key: [row for row in rows if row["measure"] == key] for key in figures(result)}
    return {key: own for key, own in found.items() if len(own) > 1}


def compared(result: Result, measure: str, rows: list[Row]) -> str:
    figure = figures(result)[measure]
    name = (
        figure.label if measure in ("brier", "auc") else figure.label[0].lower() + figure.label[1:]
    )
    word = "in" if result.parameters["compare_by"] == CONDITION else "for"
    return f"The {name} was {each_group(rows, figure, word)}."


def _groups(result: Result) -> str:
    if not (found := by_measure(result, "comparison", "probability_comparison")):
        return ""
    measure = max(found, key=lambda key: any(row.get("clear") for row in found[key]))
    return compared(result, measure, found[measure])


def unequal_errors(result: Result) -> str:
    """The largest clear gap between groups of cases: in false positives, if there is one."""
    rows = result.tables["error_gaps"]
    if not (clear := Estimates([row for row in rows if "clear" in row], "difference").clear):
        return ""
    row = min(clear, key=lambda row: row["measure"] != "fpr")
    first = next(one for one in rows if one["measure"] == row["measure"])
    less, more = sorted((row, first), key=lambda one: one["estimate"])
    decision = result.facts["alarm" if row["measure"] == "fpr" else "all_clear"]
    return (
        f"Participants wrongly decided “{decision}” more often for “{more['group']}” than for "
        f"“{less['group']}”: {more['estimate']:.0%} of the time, against {less['estimate']:.0%}."
    )


def _everyone(result: Result) -> str:
    people, cases = counted(result.facts["participants"], "participant"), result.facts["cases"]
    scope = f"{people} judged {counted(cases, 'case')}"
    if not cases and result.job.study.protocol.instrument.comparisons:
        return f"{people} only compared cases. Run “Pairs and triplets”."
    if not cases and result.tables["questionnaire"]:
        return f"{people} answered the questionnaire."
    if result.tables["judges"]:
        return f"{scope} and decided rightly {_accuracy(result)}."
    if result.facts["probability"]:
        return f"{scope}, and their chances have {_chances(result)}."
    within = f" in {counted(tasks, 'task')}" if (tasks := result.facts["tasks"]) else ""
    return f"{scope}, giving {result.facts['judgments']:,} judgments{within}."


def _asked_once(result: Result) -> str:
    """Everyone's first score or, where nobody judged a case, the first thing that they answered."""
    rows = [row for row in result.tables["questionnaire"] if not row["condition"]]
    scored = result.facts["scored"]
    if score := next((row for row in rows if row["question"] in scored), None):
        text = cited(scored[score["question"]])
        return f"The mean score on {text} was {NUMBER.show(score['mean'])}."
    first = next((row for row in rows if row["statistic"] != "count"), None)
    if result.facts["cases"] or not first:
        return ""
    if first["statistic"] == "mean":
        return f"The mean answer to {cited(first['text'])} was {NUMBER.show(first['mean'])}."
    options = (row for row in rows if row["question"] == first["question"])
    commonest = max(options, key=lambda row: row["count"])
    return f"To {cited(first['text'])}, {commonest['share']:.0%} answered “{commonest['answer']}”."


def _accuracy(result: Result) -> str:
    own, _, *scores = result.tables["judges"]
    text = f"{own['accuracy']:.1%} of the time"
    if not scores or scores[0]["accuracy"] is None:
        return text
    beside = _beside(result.tables["paired"])
    return f"{text}, {beside} the {scores[0]['accuracy']:.1%} of {scores[0]['judge']}"


def _chances(result: Result) -> str:
    scores = {r["judge"]: r for r in result.tables["probabilities"] if r["group"] == EVERYONE}
    own = next(iter(scores.values()))
    text = f"a Brier score of {own['brier']:.3f}"
    if own["auc"] is None:
        return text
    text += f" and an AUC of {own['auc']:.3f}"
    if not (gaps := beside_score(result.tables["probability_differences"])):
        return text
    score = scores[gaps[0]["against"]]
    return f"{text}, {_beside(gaps)} the {score['auc']:.3f} of {score['judge']}"


def _beside(gaps: list[Row]) -> str:
    if "clear" not in gaps[0]:
        return "against"
    return BESIDE[Estimates(gaps, "difference").direction(gaps[0])]
