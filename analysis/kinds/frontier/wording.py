"""What training found, in sentences."""

from collections.abc import Iterator

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.frontier.parameters import PLAIN
from analysis.kinds.shared.examples import partly_captured
from analysis.kinds.shared.metric_choice import protected_counted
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
    "overestimate": "Risk overstated by",
    "matched_gap": "Matched gap",
}
ERROR_RATES = ("false_positive_rate", "false_negative_rate")
# What a model does when each measure of a group moves further from 0, the gravest first.
HARMS = {
    "false_positive_rate": "wrongly flags more",
    "false_negative_rate": "misses more",
    "matched_gap": "widens the gap from like cases for",
    "overestimate": "further misjudges the risk of",
}
LEAST_HARM = 0.005  # that is named, however clear
LARGE_HARM = 0.05  # which gets a caution even if it could be chance


def headline_of(result: Result) -> Row:
    return next(row for row in result.tables["frontier"] if row["headline"])


def finding(result: Result) -> str:
    if headline_of(result)["point"] == PLAIN:
        return f"{gains_clause(result)}."
    if harms := harms_clause(result):
        return f"{gains_clause(result)}. It {harms}."
    if result.tables["error_rates"]:
        return f"{gains_clause(result)}. No group is clearly worse off."
    return f"{gains_clause(result)}. No protected column makes groups to check for harm."


def gains_clause(result: Result) -> str:
    """What the chosen model gains in consistency, and what that does to its accuracy."""
    chosen = headline_of(result)
    if chosen["point"] == PLAIN:
        return "No method made the plain logistic model more consistent while keeping its accuracy"
    rows = {row["measure"]: row for row in result.tables["headline"] if row["group"] is None}
    alike, auc = rows["consistency"], rows["auc"]
    changes, said = Estimates([alike, auc], "change"), f"The chosen model, “{chosen['label']}”,"
    if changes.direction(alike) > 0:
        said += (
            " treats like cases more alike than the plain one (consistency "
            f"{_to_from(alike, '.2f')})"
        )
    else:
        said += " is not clearly more consistent than the plain one"
    if direction := changes.direction(auc):
        how = "more" if direction > 0 else "less"
        return f"{said}, and is {how} accurate (AUC {_to_from(auc, '.2f')})"
    return f"{said}, with no clear loss of accuracy"


def harms_clause(result: Result) -> str:
    """Every group that is clearly worse off, by the gravest measure on which it is."""
    return _harms(result, _clear_harms(result))


def cautions(result: Result) -> Iterator[str]:
    named = set(map(_group_of, _clear_harms(result)))
    others = (row for row in _changes(result).rows if _group_of(row) not in named)
    if possible := [row for row in others if _worsening(row) >= LARGE_HARM]:
        yield (
            f"On these test cases the chosen model {_harms(result, possible)}. That could be "
            "chance, so check it on more cases before you use the model."
        )
    yield from protected_counted(result.facts["protected_in_metric"])
    yield from partly_captured(result.facts)


def group_name(result: Result, column: str, group: str) -> str:
    return f"{column_titles(result)[column]}: {group}"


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


def _changes(result: Result) -> Estimates:
    """In each measure of each group."""
    rows = (row for row in result.tables["headline"] if row["measure"] in HARMS)
    return Estimates([row for row in rows if row["change"] is not None], "change")


def _clear_harms(result: Result) -> list[Row]:
    return [row for row in _changes(result).clear if _worsening(row) >= LEAST_HARM]


def _worsening(row: Row) -> float:
    return abs(row["headline"]) - abs(row["plain"])


def _group_of(row: Row) -> tuple[str, str]:
    return row["column"], row["group"]


def _harms(result: Result, rows: list[Row]) -> str:
    clauses, named = [], set()
    for measure, harm in HARMS.items():
        if own := [r for r in rows if r["measure"] == measure and _group_of(r) not in named]:
            named |= set(map(_group_of, own))
            own.sort(key=_worsening, reverse=True)
            groups = listed(f"“{group_name(result, *_group_of(row))}”" for row in own)
            worst = own[0] | {side: abs(own[0][side]) for side in ("plain", "headline")}
            size = _to_from(worst, ".0%")
            if measure not in ERROR_RATES:
                size = size.replace("%", " points", 1).replace("%", "")
            if len(own) > 1:
                size = f"“{worst['group']}” most: {size}"
            clauses.append(f"{harm} {groups} cases ({size})")
    return listed(clauses) if clauses else ""


def _to_from(row: Row, style: str) -> str:
    """Such as "15%, up from 5%", with more digits if the two would look the same."""
    after, before = row["headline"], row["plain"]
    if format(after, style) == format(before, style):
        style = f".{int(style[1]) + 1}{style[2]}"
    return f"{after:{style}}, {'up' if after > before else 'down'} from {before:{style}}"
