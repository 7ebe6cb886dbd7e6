"""The names, cautions and method of a `moew` dashboard, computed from its result."""

import math

from analysis.dashboards.phrases import quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.training.parameters import BUDGETS
from analysis.kinds.training.terms import TERMS, chosen_terms

ERRORS = {"fpr": "false positives", "fnr": "false negatives"}
# Changes that are large enough to warn of.
ACCURACY_LOST = 0.02
POSITIVE_RATE_MOVED = 0.1
NEARLY_PERFECT = 0.999
INTERVALS = (
    "The 95% intervals on test figures are for what these models would score, on average, on the "
    "population that the cases came from. Each model is scored again on random halves of the "
    "cases, the same in every repeat. That shows the luck of the sample, and how much larger a gap "
    "or a worst error looks on few cases than it is, so an interval may lie to one side of its "
    "figure. Agreement with ratings takes a t interval over repeats, with Nadeau and Bengio’s "
    "correction. Those on the search and on the weights describe this case set alone. A group is "
    "named only if the rise in its errors passes Holm’s correction over both kinds of error: "
    "among the compared groups, or among the rest."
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


def names(result: Result) -> dict[str, str]:
    return {row["weighting"]: row["label"] for row in result.tables["comparison"]}


def cautions(result: Result) -> list[str]:
    (chosen,) = (row["weighting"] for row in result.tables["comparison"] if row["recommended"])
    ours = {row["measure"]: row for row in result.tables["measures"] if row["weighting"] == chosen}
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
            f"The recommended model costs {-100 * ours['accuracy']['change']:.1f} points of "
            "accuracy. Check that this is a trade you want."
        )
    if (rate := ours.get("positive_rate")) and abs(rate["change"]) > POSITIVE_RATE_MOVED:
        found.append(
            f"The recommended model flags {rate['test']:.0%} of cases, against "
            f"{rate['test'] - rate['change']:.0%} with uniform weights. Flagging nearly everyone "
            "or no one is an easy way to game an objective; a fixed share rules it out."
        )
    if (scarce := result.facts["scarce"]) and "fpr_gap" in chosen_terms(result.parameters):
        found.append(
            f"The false positive rate of {quoted(scarce)} rests on very few cases, so much of the "
            "gap is chance. Use more cases, or a column with larger groups."
        )
    if result.parameters.get("limit") is not None:
        found += _limit_missed(result, chosen)
    if failed := result.facts["failed"]:
        found.append(f"{len(failed):,} candidates could not be scored and were passed over.")
    if left_out := result.facts["left_out"]:
        found.append(f"Left out for having no outcome: {left_out:,} of the cases.")
    return found


def _limit_missed(result: Result, chosen: str) -> list[str]:
    rows = by_weighting(result.tables["comparison"])
    if 2 * rows[chosen]["limit_met"] >= result.parameters["repeats"]:
        return []
    notice = "The recommended model mostly misses the limit on new cases, so do not rely on it."
    surest = max(rows.values(), key=lambda row: row["limit_met"])
    if surest["limit_met"] > rows[chosen]["limit_met"]:
        notice += f" “{surest['label']}” met it most often, at the cost shown below."
    return [notice]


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
        f"Every other method trains {batches * size} networks too."
        if parameters["model"] == "network"
        else "With fixed weights a linear model has one optimum, so it is fitted once."
    )
    return [
        f"{target}. Each repeat divides the cases at random into {train:,} for training, "
        f"{validation:,} for validation and {test:,} for test.",
        f"MOEW (metric-optimised example weights) gives each training case a weight set by "
        f"{facts['dimensions']} parameters. A Gaussian process proposes {batches} batches of "
        f"{size} settings of them, a model is trained for each, and the best on the "
        f"{searched_cases(result)} is kept. Only that model meets the test cases. {baselines}",
        "The rivals are what one would try first, on the same cases and by the same objective: a "
        "threshold or offset tuned for the unweighted model, and a random search of as many "
        "weights for each class, or each class in each group. A rival that could not change the "
        "score is left out.",
        "A search flatters itself on the cases that it chose by. So each method is also run "
        "without a third of the validation cases, and scored on that third. The best there is "
        "recommended, unless a simpler one is within half a standard error of it, or its lead over "
        "the unweighted model fails a one-sided t test at 10%. A limit is judged on the cases that "
        "the search chose by, as that third is too small. Test cases play no part in this.",
        "Importance weights match the outcome’s shares in training to those in validation. Random "
        "splits have nearly the same shares, so expect these to score as uniform weights do.",
        INTERVALS,
    ]
