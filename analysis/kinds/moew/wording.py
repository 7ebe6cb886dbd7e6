"""The sentences of a `moew` dashboard, computed from its result."""

import math

from analysis.jobs.results import Result, Row
from analysis.kinds.moew.parameters import BUDGETS
from analysis.kinds.moew.terms import TERMS

WEIGHTING_NAMES = {"uniform": "Uniform", "importance": "Importance", "moew": "MOEW"}
# Changes that are large enough to warn of.
ACCURACY_LOST = 0.02
POSITIVE_RATE_MOVED = 0.1


def by_weighting(rows: list[Row]) -> dict[str, Row]:
    return {row["weighting"]: row for row in rows}


def decimals(result: Result) -> int:
    """Three for a rate, and as many as a score on another scale needs."""
    size = max(abs(row["test"]) for row in result.tables["comparison"]) or 1
    return 3 if 0.1 <= size < 10 else max(0, 2 - math.floor(math.log10(size)))


def objective_name(result: Result) -> str:
    parameters = result.parameters
    first = TERMS[parameters["objective"]]
    name = f"minus the {first.name}" if first.is_error else first.name
    if not parameters["second"]:
        return name
    second = TERMS[parameters["second"]]
    if (limit := parameters.get("limit")) is not None:
        return (
            f"{name}, with the {second.name} at {'most' if second.is_error else 'least'} {limit:g}"
        )
    joint = "minus" if second.is_error else "plus"
    return f"{name} {joint} {parameters['weight']:g} × the {second.name}"


def finding(result: Result) -> str:
    rows, places = by_weighting(result.tables["comparison"]), decimals(result)
    moew = rows["moew"]

    def show(value: float, sign: str = "") -> str:
        return f"{value:{sign}z,.{places}f}".replace("-", "−")

    scores = (
        f"on held-out cases it scored {show(moew['test'])} against {show(rows['uniform']['test'])} "
        "with uniform weights"
    )
    if moew["gain_low"] is None:
        return f"One repeat cannot show whether MOEW helped: {scores}."
    verdict = "MOEW helped" if moew["gain_low"] > 0 else "MOEW did not help"
    if moew["gain_high"] < 0:
        verdict = "MOEW did not help, and did harm"
    elif moew["gain_low"] <= 0 < round(moew["gain"], places):
        verdict = "MOEW did not help by more than chance could explain"
    return (
        f"{verdict}: {scores}, a difference of {show(moew['gain'], '+')} (95% interval "
        f"{show(moew['gain_low'], '+')} to {show(moew['gain_high'], '+')})."
    )


def cautions(result: Result) -> list[str]:
    ours = {row["measure"]: row for row in result.tables["measures"] if row["weighting"] == "moew"}
    found = []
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
            "A model that misses the limit scores below −1, and one that just meets it on "
            "validation often misses it on test. Read the measures apart, not the mean score."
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
        f"{size} settings of them, a model is trained for each, and the best on validation is "
        f"kept. Only that model meets the test cases. {baselines}",
        "Importance weights match the outcome’s shares in training to those in validation. Random "
        "splits have nearly the same shares, so expect these to score as uniform weights do.",
        "Intervals are 95% t intervals over repeats, and differences are paired by repeat. Repeats "
        "reuse the same cases, so they show how much the split matters, not how another "
        "population would fare.",
    ]
