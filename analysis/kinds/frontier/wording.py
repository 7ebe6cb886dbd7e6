"""What training found, in sentences."""

from collections.abc import Iterator

from analysis.jobs.results import Result, Row
from analysis.kinds.frontier.parameters import AUC_TOLERANCE, MAIN_WEIGHT, PLAIN
from survey.rules.prose import listed

MEASURE_NAMES = {
    "consistency": "Consistency",
    "beyond_chance": "Consistency beyond chance",
    "auc": "AUC",
    "accuracy": "Accuracy",
    "flagged": "Share flagged",
    "brier": "Brier score",
    "false_positive_rate": "False positive rate",
    "false_negative_rate": "False negative rate",
    "matched_gap": "Matched gap",
}
ERROR_RATES = ("false_positive_rate", "false_negative_rate")
# The least losses that are named, whether or not they can be told from chance.
LEAST_RATE, LEAST_BRIER = 0.005, 0.0005


def has_rivals(result: Result) -> bool:
    """Release 1.0 trained only MOEW's models, and took no other measures of them."""
    return "headline" in result.tables


def headline_of(result: Result) -> Row:
    rows = result.tables["frontier"]
    return next(row for row in rows if row.get("headline", row["weight"] == MAIN_WEIGHT))


def finding(result: Result) -> str:
    return f"{chosen_model(result)} {simplest_remedy(result)}".strip()


def chosen_model(result: Result) -> str:
    """One sentence, which has what the model gains and everything that it loses."""
    row = headline_of(result)
    if row["point"] == PLAIN:
        return (
            "The simplest model won: on validation cases, no candidate was more consistent than "
            f"the plain logistic model and within {AUC_TOLERANCE:g} of its AUC. On held-out cases "
            f"it has {figures(row)}."
        )
    is_clear = (row["consistency_change_low"] or 0) > 0
    opening = (
        f"On held-out cases, the chosen model (“{row['label']}”) "
        f"{'raises consistency' if is_clear else 'does not clearly raise consistency, which goes'} "
        f"from the plain logistic model’s {_from_to(row, 'consistency')}, while AUC goes from "
        f"{_from_to(row, 'auc')}"
    )
    if not has_rivals(result):
        return f"{opening}."
    if losses := list(_losses(result)):
        return f"{opening}, but it {'; it '.join(losses)}."
    groups = " and each group’s error rates" * bool(result.tables["error_rates"])
    return f"{opening}; it flags about as many, and does about as well on Brier score{groups}."


def cautions(result: Result) -> Iterator[str]:
    if names := result.facts.get("protected_in_metric"):
        yield (
            f"The metric counts {listed(names)}, so a model can treat two cases differently for "
            "that alone and still be consistent. Read the matched gaps, which do not count them."
        )


def group_name(result: Result, column: str, group: str) -> str:
    titles = {column.name: column.title for column in result.job.case_set.columns}
    return f"{titles[column]}: {group}"


def _losses(result: Result) -> Iterator[str]:
    rows = [row for row in result.tables["headline"] if row["change"] is not None]
    for row in (row for row in rows if row["group"] is None):
        if row["measure"] == "flagged" and abs(row["change"]) >= LEAST_RATE:
            yield f"flags {row['headline']:.1%} of cases in place of {row['plain']:.1%}"
        if row["measure"] == "brier" and row["change"] >= LEAST_BRIER:
            yield f"worsens the Brier score from {row['plain']:.4f} to {row['headline']:.4f}"
    for rate in ERROR_RATES:
        worse = [row for row in rows if row["measure"] == rate and row["change"] >= LEAST_RATE]
        if worse:
            yield f"raises the {MEASURE_NAMES[rate].lower()} for " + listed(
                f"“{group_name(result, row['column'], row['group'])}” "
                f"({row['plain']:.1%} to {row['headline']:.1%})"
                for row in sorted(worse, key=lambda row: -row["change"])
            )
    gaps = (row for row in rows if row["measure"] == "matched_gap")
    if wider := [row for row in gaps if abs(row["headline"]) >= abs(row["plain"]) + LEAST_RATE]:
        yield "widens the gap between like cases for " + listed(
            f"“{group_name(result, row['column'], row['group'])}” "
            f"({100 * abs(row['plain']):.1f} to {100 * abs(row['headline']):.1f} percentile points)"
            for row in wider
        )


def simplest_remedy(result: Result) -> str:
    rows = (row for row in result.tables["frontier"] if row["point"] == "without_protected")
    if (row := next(rows, None)) is None:
        return ""
    if row["headline"]:
        return "The simplest remedy won: dropping the protected columns beat every other method."
    return f"Simply dropping the protected columns gives {figures(row)}."


def figures(row: Row) -> str:
    consistency = "undefined" if row["consistency"] is None else f"{row['consistency']:.3f}"
    return f"consistency {consistency} and AUC {row['auc']:.3f}"


def _from_to(row: Row, measure: str) -> str:
    if row[f"{measure}_change"] is None:
        return "one value to another, not both defined"
    return f"{row[measure] - row[f'{measure}_change']:.3f} to {row[measure]:.3f}"
