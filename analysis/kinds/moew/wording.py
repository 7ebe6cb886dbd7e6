"""The sentences of a `moew` dashboard, computed from its result."""

import math

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.terms import TERMS, chosen_terms

WEIGHTING_NAMES = {
    "uniform": "Uniform",
    "importance": "Importance",
    "moew": "MOEW",
    "thresholds": "Group thresholds",
}
ERRORS = {"fpr": "false positives", "fnr": "false negatives"}
# Changes that are large enough to warn of.
ACCURACY_LOST = 0.02
FALSE_POSITIVES_ADDED = 0.03
POSITIVE_RATE_MOVED = 0.1
NEARLY_PERFECT = 0.999
INTERVALS = (
    "Intervals on test figures are for what these models would score on the population that "
    "the cases came from. They are 95% t intervals over repeats, widened by Nadeau and "
    "Bengio’s correction because repeats share cases, and differences are paired by repeat. "
    "They err on the wide side: in simulations they held the truth 94 to 100% of the time, "
    "and most did so 98% of the time or more. They leave out that a gap or a worst error "
    "looks larger on few cases than it is. Those on the search and on the weights describe "
    "this case set alone, and leave out the luck of the sample. A group is named only if the rise "
    "in its errors passes Holm’s correction over all groups and both kinds of error."
)


def by_weighting(rows: list[Row]) -> dict[str, Row]:
    return {row["weighting"]: row for row in rows}


def decimals(result: Result) -> int:
    """Three for a rate, and as many as a score on another scale needs."""
    size = max(abs(row["test"]) for row in result.tables["comparison"]) or 1
    return 3 if 0.1 <= size < 10 else max(0, 3 - math.floor(math.log10(size)))


def sign(result: Result) -> int:
    """−1 where the score is minus an error. Pages then show the error, and lower is better."""
    is_error = all(TERMS[key].is_error for key in chosen_terms(result.parameters))
    return -1 if is_error and result.parameters.get("limit") is None else 1


def objective_name(result: Result) -> str:
    """Of the quantity that pages show: the stored score times `sign`."""
    parameters, is_error = result.parameters, sign(result) < 0
    first = TERMS[parameters["objective"]]
    name = f"minus the {first.name}" if first.is_error != is_error else first.name
    if not parameters["second"]:
        return name
    second = TERMS[parameters["second"]]
    if (limit := parameters.get("limit")) is not None:
        return (
            f"{name}, with the {second.name} at {'most' if second.is_error else 'least'} {limit:g}"
        )
    joint = "minus" if second.is_error != is_error else "plus"
    return f"{name} {joint} {parameters['weight']:g} × the {second.name}"


def score_label(result: Result) -> str:
    """A short name for that quantity."""
    if not result.parameters["second"]:
        return TERMS[result.parameters["objective"]].title
    return "Score" if sign(result) > 0 else "Error"


def searched_cases(result: Result) -> str:
    """The cases on which candidates were scored."""
    pooled = result.facts["with_training_rows"]
    if not pooled:
        return "validation cases"
    if pooled == (repeats := result.parameters["repeats"]):
        return "training and validation cases together"
    return f"validation cases, joined by the training cases in {pooled} of {repeats} repeats"


def rival(result: Result) -> Row | None:
    """The score of a threshold for each group, if the result has one."""
    return next(iter(result.tables.get("thresholds", [])), None)


def finding(result: Result) -> str:
    """Whether it helped, and then any group that fares worse."""
    if uncounted := _at_others_expense(result):
        return f"{uncounted} {harm(result)}".strip()
    return f"{_verdict(result)}: {_scores(result)}{_against_rival(result)}. {harm(result)}".strip()


def _verdict(result: Result) -> str:
    moew = by_weighting(result.tables["comparison"])["moew"]
    if moew["gain_low"] is None:
        return "One repeat cannot show whether MOEW helped"
    if moew["gain_low"] > 0:
        return "MOEW helped"
    if moew["gain_high"] < 0:
        return "MOEW did not help, and did harm"
    if round(moew["gain"], decimals(result)) > 0:
        return "MOEW did not help by more than chance could explain"
    return "MOEW did not help"


def _scores(result: Result) -> str:
    if result.parameters.get("limit") is not None:
        return _against_limit(result)
    rows, spec = by_weighting(result.tables["comparison"]), f"z,.{decimals(result)}f"
    ours, plain = (_number(sign(result) * rows[key]["test"], spec) for key in ("moew", "uniform"))
    return (
        f"on held-out cases, {objective_name(result)} was {ours} against {plain} with uniform "
        f"weights{' (lower is better)' if sign(result) < 0 else ''}"
    )


def _harms(result: Result) -> list[Row]:
    return [row for row in Estimates(result.tables["groups"], "change").clear if row["change"] > 0]


def harm(result: Result) -> str:
    """The largest clear rise in a group's errors. A group that nothing watched over comes first."""
    if not (harms := _harms(result)):
        return ""
    row = min(harms, key=lambda row: row["is_counted"])
    return (
        f"By “{column_titles(result)[row['column']]}”, it gives “{row['group']}” more "
        f"{ERRORS[row['measure']]}: {row['moew']:.0%}, up from {row['uniform']:.0%}."
    )


def _at_others_expense(result: Result) -> str:
    """Said in place of any verdict, if a gap may have been closed on groups that it leaves out.

    That needs no proof of harm, and so it names no group.
    """
    if "fpr_gap" not in chosen_terms(result.parameters):
        return ""
    own = [row for row in result.tables["groups"] if row["column"] == result.parameters["groups"]]
    rates = [row for row in own if row["measure"] == "fpr"]
    if all(row["is_counted"] for row in rates):
        return ""
    scope = f"MOEW’s objective counts only {quoted(result.facts['compared'])}"
    before, after = (
        max(row[key] for row in rates) - min(row[key] for row in rates)
        for key in ("uniform", "moew")
    )
    if round(after, 2) > round(before, 2):
        return (
            f"{scope}, and over all groups the gap in false positive rates went from {before:.2f} "
            f"to {after:.2f}."
        )
    worse = [row for row in rates if row["change"] > FALSE_POSITIVES_ADDED] + _harms(result)
    if any(row in own and not row["is_counted"] for row in worse):
        return f"{scope}, and a group that it leaves out may fare worse."
    return ""


def _number(value: float, spec: str) -> str:
    return format(value, spec).replace("-", "−")


def _against_limit(result: Result) -> str:
    """A score under a limit mixes two scales, so its terms are given apart."""
    parts = []
    for key in chosen_terms(result.parameters):
        rows = by_weighting([row for row in result.tables["measures"] if row["measure"] == key])
        ours, plain = (_number(rows[name]["test"], "z,.3f") for name in ("moew", "uniform"))
        parts.append(f"{TERMS[key].name} was {ours} against {plain}")
    limit = _number(result.parameters["limit"], "g")
    return f"on held-out cases, {parts[0]} with uniform weights, and {parts[1]} (limit {limit})"


def _against_rival(result: Result) -> str:
    if (row := rival(result)) is None:
        return ""
    if "clear" not in row:
        return ""
    direction = Estimates([row], "difference").direction(row)
    verdict = {-1: "did better", 0: "did about as well", 1: "did worse"}[direction]
    return f", and a threshold for each group {verdict}"


def cautions(result: Result) -> list[str]:
    ours = {row["measure"]: row for row in result.tables["measures"] if row["weighting"] == "moew"}
    found = []
    is_perfect = any(
        row["measure"] in ("accuracy", "auc") and row["test"] >= NEARLY_PERFECT
        for row in result.tables["measures"]
    )
    if (suspect := result.facts["suspect"]) or is_perfect:
        column = f"“{suspect}” follows it most closely" if suspect else "look for one set after it"
        found.append(
            "The model predicts held-out cases perfectly, which real data seldom allow. The "
            f"outcome may have leaked into a feature: {column}. If so, run again without it."
        )
    if result.facts["unvaried"]:
        found.append("Every candidate had the same score, so the search had nothing to choose by.")
    if "accuracy" in ours and ours["accuracy"]["change"] < -ACCURACY_LOST:
        found.append(
            f"MOEW’s weights cost {-100 * ours['accuracy']['change']:.1f} points of accuracy. "
            "Check that this is a trade you want."
        )
    if (rate := ours.get("positive_rate")) and abs(rate["change"]) > POSITIVE_RATE_MOVED:
        found.append(
            f"MOEW’s model flags {rate['test']:.0%} of cases, against "
            f"{rate['test'] - rate['change']:.0%} with uniform weights. Flagging nearly everyone "
            "or no one is an easy way to game an objective; a fixed share rules it out."
        )
    if result.parameters.get("limit") is not None:
        found.append(
            "A model that misses the limit scores below −1, and one that just meets it in "
            "the search often misses it on test. Read the measures apart, not the mean score."
        )
    if failed := result.facts["failed"]:
        found.append(f"{len(failed):,} candidates could not be scored and were passed over.")
    if left_out := result.facts["left_out"]:
        found.append(f"Left out for having no outcome: {left_out:,} of the cases.")
    return found


def method(result: Result) -> list[str]:
    facts, parameters = result.facts, result.parameters
    (train, validation, test), (batches, size) = facts["sizes"], BUDGETS[parameters["budget"]]
    target = f"The model predicts “{facts['outcome']}”"
    if len(facts["classes"]) == 2:
        target += f", with “{facts['classes'][1]}” as the positive class"
        if facts["compared"]:
            target += f". The groups compared are: {'; '.join(facts['compared'])}"
    if facts["judged"]:
        target += f". The {facts['judged']:,} cases that participants judged are set aside"
    baselines = (
        f"The two baselines train {batches * size} networks each, with their weights fixed."
        if parameters["model"] == "network"
        else "With fixed weights a linear model has one optimum, so each baseline is fitted once."
    )
    return [
        f"{target}. Each repeat divides the cases at random into {train:,} for training, "
        f"{validation:,} for validation and {test:,} for test.",
        f"MOEW (metric-optimised example weights) gives each training case a weight set by "
        f"{facts['dimensions']} parameters. A Gaussian process proposes {batches} batches of "
        f"{size} settings of them, a model is trained for each, and the best on the "
        f"{searched_cases(result)} is kept. Only that model meets the test cases. {baselines}",
        "Importance weights match the outcome’s shares in training to those in validation. Random "
        "splits have nearly the same shares, so expect these to score as uniform weights do.",
        INTERVALS,
    ]
