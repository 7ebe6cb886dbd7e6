"""Which model to use, what it gains and costs, and whom it treats worse."""

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.moew.wording import ERRORS, by_weighting, decimals, objective_name, sign
from analysis.kinds.training.terms import TERMS, chosen_terms
from survey.rules.prose import listed


def finding(result: Result) -> str:
    chosen = recommended(result)
    if result.parameters.get("limit") is not None:
        opening = _under_limit(result, chosen)
    else:
        opening = f"{_verdict(result, chosen)}: {_scores(result, chosen)}"
    return f"{opening}. {_harms(result)}".strip()


def recommended(result: Result) -> Row:
    return next(row for row in result.tables["comparison"] if row["recommended"])


def spoken(result: Result, row: Row) -> str:
    """A method as it reads inside a sentence."""
    if row["weighting"] in ("moew", "uniform"):
        name = "MOEW’s model" if row["weighting"] == "moew" else "the unweighted model"
    else:
        name = row["label"].lower()
        name = f"a {name}" if name in ("tuned threshold", "tuned offset") else name
    if not row["reads_group"]:
        return name
    return f"{name} (which reads “{column_titles(result)[result.parameters['groups']]}” to decide)"


def _direction(row: Row, key: str) -> int:
    return Estimates([row], key).direction(row)


def _gains(result: Result, row: Row) -> bool:
    """Clearly, over the plain model. Precision that comes of a lower recall is no gain."""
    exact = _measured(result, "exact_precision").get(row["weighting"])
    if exact and chosen_terms(result.parameters) == ["precision_at_recall"]:
        return min(_direction(row, "gain"), _direction(exact, "change")) > 0
    return _direction(row, "gain") > 0


def _measured(result: Result, key: str) -> dict[str, Row]:
    return by_weighting([row for row in result.tables["measures"] if row["measure"] == key])


def _is_advised(result: Result, chosen: Row) -> bool:
    """Whether the test cases bear the recommendation out."""
    return _gains(result, chosen) and _direction(chosen, "lead") <= 0


def _verdict(result: Result, chosen: Row) -> str:
    rows, name = by_weighting(result.tables["comparison"]), spoken(result, chosen)
    if chosen["gain_low"] is None:
        return "One repeat cannot show whether MOEW helped"
    if not _is_advised(result, chosen):
        if _direction(chosen, "lead") > 0 and _gains(result, rows["moew"]):
            return f"Validation cases favour {name}, though MOEW did better on test cases"
        if any(_gains(result, row) for row in rows.values()):
            return f"Validation cases favour {name}, but test cases do not settle it"
        return "The weights add nothing clear, and nor does anything simpler"
    if chosen["weighting"] != "moew":
        adding = "search adds" if chosen["weighting"].endswith("weights") else "weights add"
        return f"Use {name}, as MOEW’s {adding} nothing clear"
    rivals = [row for key, row in rows.items() if key not in ("uniform", "importance", "moew")]
    if level := [row for row in rivals if _direction(row, "lead") <= 0]:
        closest = max(level, key=lambda row: row["test"])
        return f"Use {name}, though it is not clearly ahead of {spoken(result, closest)}"
    # It is measured even where it may not be recommended, since it reads each case's group.
    by_group = [row for row in result.tables.get("thresholds", ()) if row["measure"] == "score"]
    if by_group and _direction(by_group[0], "difference") <= 0:
        return f"Use {name}, which beat every simple rival except a threshold for each group"
    return f"Use {name}, which beat every simple rival"


def _scores(result: Result, chosen: Row) -> str:
    """The recommended model's, or MOEW's if that is the unweighted one."""
    rows, spec = by_weighting(result.tables["comparison"]), f"z,.{decimals(result)}f"
    shown = rows["moew"] if chosen["weighting"] == "uniform" else chosen
    ours, plain = (_number(sign(result) * row["test"], spec) for row in (shown, rows["uniform"]))
    whose = "" if _is_advised(result, chosen) else f" with {spoken(result, shown)},"
    said = (
        f"on held-out cases, {objective_name(result)} was {ours}{whose} against {plain} for the "
        f"plain model{' (lower is better)' if sign(result) < 0 else ''}"
    )
    if recalls := _measured(result, "recall"):
        found, usual = (recalls[name]["test"] for name in (shown["weighting"], "uniform"))
        said += f", and their recalls were {found:.1%} and {usual:.1%}"
    return said


def _under_limit(result: Result, chosen: Row) -> str:
    """A score under a limit mixes two scales, so its terms are given apart."""
    name, parameters = spoken(result, chosen), result.parameters
    limit, repeats = _number(parameters["limit"], "g"), parameters["repeats"]
    met = f"met the limit of {limit} in {chosen['limit_met']} of {repeats} repeats"
    first, second = (_moved(result, key, chosen["weighting"]) for key in chosen_terms(parameters))
    if chosen["weighting"] == "uniform":
        return f"The unweighted model did best on validation, and on held-out cases it {met}"
    return (
        f"{name[0].upper()}{name[1:]} did best on validation: on held-out cases it {met}, taking "
        f"{second}, and {first}"
    )


def _moved(result: Result, key: str, weighting: str) -> str:
    rows = _measured(result, key)
    before, after = (_number(rows[name]["test"], "z,.3f") for name in ("uniform", weighting))
    return f"the {TERMS[key].name} from {before} to {after}"


def _harms(result: Result) -> str:
    """Every group whose errors clearly rise under the recommended model."""
    rises = [row for row in Estimates(result.tables["groups"], "change").clear if row["change"] > 0]
    if not rises:
        return ""
    titles, parts = column_titles(result), []
    is_one_column = len({row["column"] for row in rises}) == 1
    for measure in dict.fromkeys(row["measure"] for row in rises):
        own = [row for row in rises if row["measure"] == measure]
        names, column = [], own[0]["column"] if is_one_column else None
        for row in own:
            title = "" if row["column"] == column else f"{titles[row['column']]} "
            names.append(f"{title}“{row['group']}”")
            column = row["column"]
        names[0] += f" ({own[0]['rate']:.0%}, up from {own[0]['uniform']:.0%})"
        parts.append(f"more {ERRORS[measure]} for {listed(names)}")
    chosen = recommended(result)
    is_named = _is_advised(result, chosen) or "limit_met" in chosen
    subject = "That" if is_named else f"Using {spoken(result, chosen)}"
    if is_one_column:
        subject = f"By “{titles[rises[0]['column']]}”, {subject[0].lower()}{subject[1:]}"
    return f"{subject} means {', and '.join(parts)}."


def _number(value: float, spec: str) -> str:
    return format(value, spec).replace("-", "−")
