"""An `advice` result in sentences."""

from collections.abc import Iterator

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.layout import Heading
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.advice.judgments import CUTS
from analysis.kinds.shared.arms import arm_cautions
from analysis.kinds.shared.chances import assumed_event
from analysis.kinds.shared.comparing import each_group
from survey.rules.prose import counted

MEASURES = {
    "brier": "Brier score",
    "auc": "AUC",
    "error": "Mean absolute error",
    "accuracy": "Accuracy",
    "weight": "Weight on advice",
    "plain_weight": "Plain weight",
    "weight_up": "Plain weight on higher advice",
    "weight_down": "Plain weight on lower advice",
    "lean": "Move beyond one weight",
    "first": "Mean first answer",
    "final": "Mean final answer",
    "answer": "Mean last answer",
}
JUDGES = {
    "first": "Without advice",
    "final": "After advice",
    "advice": "The advice alone",
    "halfway": "Halfway between first answer and advice",
    "constant": "One answer for every case",
}
OBSTACLES = {
    "unshared": "too few cases were judged by several people",
    "constant": "the advice never varied",
    "weak": "people’s first answers agree on too little beyond what the advice says",
}


def measures(result: Result) -> dict[str, str]:
    if not (options := result.facts["options"]):
        return MEASURES
    no, yes = options
    return MEASURES | {
        "weight_up": f"Plain weight on advice of “{yes}”",
        "weight_down": f"Plain weight on advice of “{no}”",
        **{name: f"Share of “{yes}” in {name} answers" for name in ("first", "final")},
        "answer": f"Share of “{yes}” in last answers",
    }


def finding(result: Result) -> str:
    """How far people moved. Then any cases that they treated otherwise, or else their accuracy."""
    second = unequal_groups(result) or accuracy_by_condition(result) or accuracy(result)
    return f"{_moved(result)} {second}".strip()


def _moved(result: Result) -> str:
    if not (known := known_weights(result)):
        why = OBSTACLES[next(filter(None, result.facts["obstacles"].values()), "unshared")]
        return f"These answers cannot show how far the advice moved people, because {why}."
    if len(compared := of_measure(result, "conditions", "weight")) > 1:
        figures = each_group(compared, Heading("estimate", "", "z.0%"))
        if any(row.get("clear") for row in (*known, *compared)):
            return f"The weight on advice was {figures}."
        return f"The advice did not clearly move people: its weight was {figures}."
    row, weights = known[0], Estimates(known, "weight", format="z.0%")
    is_one_of_several = row["shown"] and len(result.facts["obstacles"]) > 1
    where = f" in “{row['label']}”" if is_one_of_several else ""
    if row["weight_low"] is not None and not row.get("clear"):
        return (
            f"The advice did not clearly move people{where}: its weight is {weights.phrase(row)}."
        )
    if row["weight"] < 0 and row["weight_low"] is not None:
        return (
            f"Participants{where} moved away from the advice: its weight is {weights.phrase(row)}."
        )
    share, _, interval = weights.phrase(row).partition(" ")
    moved = f"moved {share} of the way to the advice"
    if result.facts["options"]:
        moved = f"adopted the advice {share} of the time"
    return f"Participants{where} {moved} {interval}".strip() + "."


def known_weights(result: Result) -> list[Row]:
    """Each condition's or, where none has one, everyone's."""
    known = [row for row in result.tables["influence"] if row["weight"] is not None]
    return [row for row in known if row["shown"]] or known


def of_measure(result: Result, table: str, measure: str) -> list[Row]:
    return [row for row in result.tables[table] if row["measure"] == measure]


def _main_figure(result: Result, key: str) -> Heading:
    measure = result.facts["measures"][0]
    form = {"error": ",.3g", "accuracy": ".0%"}.get(measure, ".3f")
    return Heading(key, _lowered(MEASURES[measure]), form)


def accuracy(result: Result) -> str:
    """Before the advice and after it. Only a condition without advice could show the cause."""
    if not result.tables["differences"] or not result.tables["influence"][0]["judgments"]:
        return ""
    measure = result.facts["measures"][0]
    figure, gaps = _main_figure(result, measure), of_measure(result, "differences", measure)
    score = {row["judge"]: row[measure] for row in result.tables["scores"]}
    if None in map(score.get, ("first", "final", "advice")):
        return ""
    better, tests = 1 if measure in ("auc", "accuracy") else -1, Estimates(gaps, "difference")
    gain = {row["against"]: better * tests.direction(row) for row in gaps}
    first, final, advice = (figure.show(score[judge]) for judge in ("first", "final", "advice"))
    change = {1: "more accurate", 0: "not clearly more or less accurate", -1: "less accurate"}
    beside = {1: "better than", 0: "not clearly different from", -1: "worse than"}
    return (
        f"After advice they were {change[gain['first']]}: their {figure.label} went from "
        f"{first} to {final}, which is {beside[gain['advice']]} the advice alone, at {advice}."
    )


def accuracy_by_condition(result: Result) -> str:
    measures = result.facts["measures"]
    if len(rows := of_measure(result, "conditions", measures[0]) if measures else []) < 2:
        return ""
    figure = _main_figure(result, "estimate")
    return f"Their {figure.label} was {each_group(rows, figure)}."


def quality(result: Result) -> str:
    if not (rows := [row for row in result.tables["quality"] if "clear" in row]):
        return "These answers cannot show whether people told good advice from bad."
    if not (sign := Estimates(rows, "difference").direction(rows[0])):
        return "They did not clearly follow good advice further than bad."
    more, less = ("good", "bad") if sign > 0 else ("bad", "good")
    return f"They followed {more} advice further than {less}."


def unequal_groups(result: Result) -> str:
    """The largest clear difference between groups of cases, overall if there is one."""
    clear = Estimates(
        [row for row in result.tables["groups"] if "clear" in row], "difference"
    ).clear
    if not clear:
        return ""
    row = min(clear, key=lambda row: row["measure"] != "weight")
    advice = measures(result)[row["measure"]].partition(" on ")[2]
    by_group = {one["group"]: one for one in of_measure(result, "groups", row["measure"])}
    more, less = row, by_group[row["against"]]
    if row["difference"] < 0:
        more, less = less, more
    further = f"followed {advice} further for “{more['group']}” than for “{less['group']}”"
    if row["measure"] == "weight":  # the others' figures are plain weights
        further += f": {more['estimate']:z.0%} of the way, against {less['estimate']:z.0%}"
    return f"By {grouped_by(result)}, they {further}."


def grouped_by(result: Result) -> str:
    name = result.parameters["group"]
    title = f"“{column_titles(result)[name]}”"
    return f"{title} as shown" if name in result.facts["drawn"] else title


def cautions(result: Result) -> Iterator[str]:
    facts = result.facts
    high = f"The answer “{facts['options'][1]}”" if facts["options"] else "A high answer"
    yield from assumed_event(facts.get("event"), high)
    if outcome := facts.get("estimated"):
        yield f"The answers are taken to be estimates of “{outcome}”."
    if not facts["measures"]:
        yield (
            "Accuracy, and good and bad advice, need an outcome with two values, or one on the "
            "scale of the answers."
        )
    if unpaired := facts["unpaired"]:
        yield (
            f"{counted(unpaired, 'judgment')} lacked an answer or the advice. If people skipped "
            "the second question when they had not changed their mind, the weight is too high."
        )
    labels = {row["condition"]: row["label"] for row in result.tables["influence"]}
    for arm, obstacle in facts["obstacles"].items():
        if obstacle:
            where = f" in “{labels[arm]}”" if arm else ""
            yield (
                f"No weight on advice can be had{where}, because {OBSTACLES[obstacle]}. Do not "
                "take the plain weight for it: noise alone can put that near a half."
            )
    if facts["arms"]:
        yield from arm_cautions(facts["arms"])
    if facts["participants"] == 1:
        yield "There is one participant, so the intervals hold for this person alone."


def method(result: Result) -> Iterator[str]:
    facts, (first, final) = result.facts, result.facts["questions"]
    column = result.parameters["advice"]
    source = f"the column “{column_titles(result)[column]}”" if column else "what was shown"
    yield (
        f"There are {counted(facts['judgments'], 'judgment')} of {counted(facts['cases'], 'case')} "
        f"by {counted(facts['participants'], 'participant')}. The first answer is to “{first}”, "
        f"the final one to “{final}”, and the advice is {source}."
    )
    yield (
        "The weight on advice is how far the final answer rises when the advice is one point "
        "higher. It comes from regressing the final answer on the advice and the first answer, "
        "with other people’s first answers on that case, and on cases with such features, as the "
        "instrument for the first. So neither noise in a first answer nor hedging on a second look "
        "passes for influence. It uses the cases that several people judged. Where advice came "
        "first, the first answers are another condition’s."
    )
    yield (
        f"{_weight_defined(result)} Noise in a first answer enters both halves of that ratio, and "
        "gives a plain weight even to advice that nobody reads. So a difference between groups of "
        "cases, or between good advice and bad, is named only where the plain weights and a "
        "measure that is free of that noise both show it."
    )
    yield (
        "Intervals are 95%, and treat both participants and cases as samples. Each condition has "
        "its own variance. Differences are paired wherever they share people or cases. What is "
        "called clear has passed Holm’s correction over all that this page could name. Only the "
        "first showing of a repeated case counts."
    )


def _weight_defined(result: Result) -> str:
    ratio = "The plain weight is (final − first) / (advice − first)"
    if not (options := result.facts["options"]):
        return (
            f"{ratio}, unclipped, and averaged over judgments. Where the advice is within "
            f"{result.facts['near']:,.3g} of the first answer that ratio is mostly noise, so those "
            "judgments have none. They count everywhere else."
        )
    cuts = (
        f"A score recommends “{options[1]}” {name.removeprefix('yes_')} {cut:g}. "
        for name in CUTS
        if (cut := result.parameters[name]) is not None
    )
    return (
        f"{''.join(cuts)}{ratio}, counting “{options[1]}” as 1 and “{options[0]}” as 0. So it is "
        "the share of judgments that switched to the advice, among those that disagreed with it."
    )


def _lowered(title: str) -> str:
    return title if title.startswith(("Brier", "AUC")) else title[0].lower() + title[1:]
