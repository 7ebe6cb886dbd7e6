"""An `advice` result in sentences."""

from collections.abc import Iterator, Mapping

from analysis.dashboards.phrases import clear_differences, column_titles, direction
from analysis.jobs.results import Result, Row
from analysis.kinds.advice.judgments import CUTS
from analysis.kinds.shared.chances import assumed_event
from survey.rules.prose import counted, listed

MEASURES = {
    "brier": "Brier score",
    "auc": "AUC",
    "error": "Mean absolute error",
    "accuracy": "Accuracy",
    "weight": "Weight on advice",
    "weight_up": "Weight on higher advice",
    "weight_down": "Weight on lower advice",
    "corrected_weight": "Corrected weight",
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
WEIGHTS = ("weight", "weight_up", "weight_down")
DOUBT = ", though regression to the mean could explain that"
UNMEASURED = "These answers cannot show how far advice moved people."
REGRESSION = (
    "Regression to the mean could explain this, since a noisy first answer is followed by a more "
    "ordinary one whatever the advice."
)


def measures(result: Result) -> dict[str, str]:
    if not (options := result.facts["options"]):
        return MEASURES
    no, yes = options
    return MEASURES | {
        "weight_up": f"Weight on advice of “{yes}”",
        "weight_down": f"Weight on advice of “{no}”",
        **{name: f"Share of “{yes}” in {name} answers" for name in ("first", "final")},
        "answer": f"Share of “{yes}” in last answers",
    }


def finding(result: Result) -> str:
    moved = list(filter(None, (_moved(result), _moved_at_once(result)))) or [UNMEASURED]
    rest = (_accuracy(result), quality(result), _groups_in_brief(result))
    return " ".join(filter(None, (*moved, *rest)))


def _moved(result: Result) -> str:
    if (everyone := result.tables["influence"][0])["weight"] is None:
        return ""
    revised = f"They changed {everyone['revised']:.0%} of their answers."
    if direction(everyone, "weight") <= 0 and everyone["weight_low"] is not None:
        weight = _share(everyone, "weight")
        return f"The weight on advice is {weight}, so it did not clearly draw people. {revised}"
    moved = f"Participants moved {_share(everyone, 'weight', ' of the way to the advice')}."
    if result.facts["options"]:
        switched = _share(everyone, "weight", " of the time")
        moved = f"Where the advice disagreed with them, participants switched to it {switched}."
    if (
        everyone["corrected_weight_low"] is not None
        and direction(everyone, "corrected_weight") <= 0
    ):
        free = _share(everyone, "corrected_weight")
        return f"{moved} {REGRESSION} A weight that is free of it is {free}. {revised}"
    return f"{moved} {revised}"


def _moved_at_once(result: Result) -> str:
    verb, of = ("swayed", " of the time") if result.facts["options"] else ("moved", " of the way")
    moved = [
        f"{_share(row, 'corrected_weight', of)} in “{row['label']}”"
        for row in result.tables["influence"]
        if row["shown"] == "first" and row["corrected_weight"] is not None
    ]
    return f"Advice that came first {verb} people {listed(moved)}." if moved else ""


def _accuracy(result: Result) -> str:
    if not result.tables["differences"]:
        return ""
    measure = result.facts["measures"][0]
    score = {row["judge"]: row[measure] for row in result.tables["scores"]}
    gain = {
        row["against"]: direction(row) * (1 if measure in ("auc", "accuracy") else -1)
        for row in result.tables["differences"]
        if row["measure"] == measure
    }
    if None in map(score.get, ("first", "final", "advice")):
        return ""
    form = {"error": ",.3g", "accuracy": ".1%"}.get(measure, ".3f")
    first, final, advice = (format(score[judge], form) for judge in ("first", "final", "advice"))
    change = {1: "more accurate", 0: "not clearly more or less accurate", -1: "less accurate"}
    name = _lowered(MEASURES[measure])
    beside = {1: "better than", 0: "not clearly different from", -1: "worse than"}
    return (
        f"With advice they were {change[gain['first']]}: their {name} went from "
        f"{first} to {final}, which is {beside[gain['advice']]} the advice alone, at {advice}."
    )


def quality(result: Result) -> str:
    rows = [row for row in result.tables["quality"] if row["difference_low"] is not None]
    if not rows:
        return ""
    if not (sign := direction(rows[0], "difference")):
        return "They did not clearly follow good advice further than bad."
    more, less = ("good", "bad") if sign > 0 else ("bad", "good")
    doubt = DOUBT * (direction(rows[0], "lean") != sign)
    return f"They followed {more} advice further than {less}{doubt}."


def _groups_in_brief(result: Result) -> str:
    rows = [row for row in result.tables["groups"] if row["measure"] in WEIGHTS]
    if all(row["difference_low"] is None for row in rows):
        return ""
    clear = [row for row in rows if direction(row, "difference")]
    overall = [row for row in clear if row["measure"] == "weight"]
    kinds = {name: measures(result)[name].removeprefix("Weight on ") for name in WEIGHTS}
    found = [
        f"{kinds[row['measure']]} {'further' if row['difference'] > 0 else 'less far'} for "
        f"“{row['group']}” than for “{row['against']}”"
        for row in overall or clear
    ]
    if not found:
        return f"How far they moved did not clearly depend on {grouped_by(result)}."
    sound = {
        row["group"]
        for row in result.tables["groups"]
        if row["measure"] in ("corrected_weight", "lean") and direction(row, "difference")
    }
    doubt = DOUBT * any(row["group"] not in sound for row in overall or clear)
    return f"By {grouped_by(result)}, they followed {listed(found)}{doubt}."


def grouped_by(result: Result) -> str:
    name = result.parameters["group"]
    return f"“{column_titles(result)[name]}”{' as shown' * (name in result.facts['drawn'])}"


def differences(rows: list[Row], titles: Mapping[str, str]) -> str:
    tested = [row for row in rows if row["difference_low"] is not None]
    found = clear_differences(rows, {measure: _lowered(titles[measure]) for measure in titles})
    chance = (
        f" Of {counted(len(tested), 'comparison')}, about one in 20 would seem clear by chance."
    )
    return found + chance * (len(tested) > 1)


def cautions(result: Result) -> Iterator[str]:
    facts, everyone = result.facts, result.tables["influence"][0]
    if facts["may_be_unscaled"]:
        yield (
            "The advice never passes 10, where the answers run to 100. If it was a decile or a "
            "fraction, these figures mean nothing: map it to percentages in the study’s design."
        )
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
    if everyone["weight"] is not None and everyone["corrected_weight_low"] is None:
        yield (
            "Regression to the mean cannot be ruled out, because too little of the gap between "
            "advice and first answer could be foreseen. More answers on each case would help."
        )
    if facts["participants"] == 1:
        yield "There is one participant, so the intervals hold for this person alone."


def method(result: Result) -> Iterator[str]:
    facts, (first, final) = result.facts, result.facts["questions"]
    column = result.parameters["advice"]
    source = f"the column “{column_titles(result)[column]}”" if column else "what was shown"
    yield (
        f"There are {counted(facts['judgments'], 'judgment')} of {counted(facts['cases'], 'case')} "
        f"by {counted(facts['participants'], 'participant')}. The first answer is to “{first}”, "
        f"the final one to “{final}”, and the advice is {source}. {_weight_defined(result)}"
    )
    yield (
        "Noise in a first answer enters both halves of that ratio, and gives some weight even to "
        "advice that nobody reads. The corrected weight is free of that. It takes only the gap "
        "that can be foreseen from the advice and from other people’s first answers on the case, "
        "and says what share of it the final answers close. Where advice came first, those people "
        "are from another condition. Wide gaps count for more, so the two weights can differ "
        "without any noise. Such noise can also make plain weights differ between groups of cases, "
        "or between good advice and bad. So a difference is put in doubt unless the moves also "
        "differ by more than one corrected weight for every case would give."
    )
    yield (
        "Intervals are 95%, and treat both participants and cases as samples. Differences are "
        "paired wherever they share people or cases. Any interval is rough where it rests on under "
        "ten people or cases, and none is adjusted for making several comparisons. Only the first "
        "showing of a repeated case counts."
    )


def _weight_defined(result: Result) -> str:
    ratio = "The weight on advice is (final − first) / (advice − first)"
    if not (options := result.facts["options"]):
        return (
            f"{ratio}, unclipped, and averaged over judgments. Where the advice is within "
            f"{result.facts['near']:,.3g} of the first answer that ratio is mostly noise, so those "
            "judgments have no weight. They count everywhere else."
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


def _share(row: Row, column: str, of: str = "") -> str:
    value, low, high = (row[f"{column}{end}"] for end in ("", "_low", "_high"))
    interval = "" if low is None else f" (95% interval {low:z.0%} to {high:z.0%})"
    return f"{value:z.0%}{of}{interval}".replace("-", "−")


def _lowered(title: str) -> str:
    return title if title.startswith(("Brier", "AUC")) else title[0].lower() + title[1:]
