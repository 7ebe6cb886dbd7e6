"""What an `alignment` job found, in sentences."""

from collections import defaultdict
from collections.abc import Iterator

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.marks import shortened
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.alignment.responses import LEAST_PAIRED
from analysis.statistics.stand_in import FEWEST_CASES, PASS_MARK
from survey.rules.prose import counted, listed

MOST_NAMED = 3
NEARLY_ALL = 0.95
OBSTACLES = {
    "position": "follows where an option stands, and not the case, so it has no views to compare",
    "constant": "gives every case the same answer, so it has no views to compare",
    "unasked": "has no answers to this question from these people’s conditions",
}
FIGURE = Estimates([], "agreement", format="z.2f").show


def finding(result: Result) -> str:
    said = [_agreement(result), _weights(result)]
    obstacles = list(_obstacles(result))
    if not any(said) and not obstacles:
        return "The models and the people answered too few of the same cases to be compared."
    return " ".join(filter(None, said if any(said) else obstacles))


def cautions(result: Result) -> Iterator[str]:
    facts, stand_in = result.facts, result.tables["stand_in"]
    if result.tables["agreement"] or result.tables["effects"]:
        yield from _obstacles(result)
    yield from facts["cautions"]
    if any((row.get("constant_rate") or 0) >= PASS_MARK for row in stand_in):
        yield (
            "People disagree so much that one fixed answer to every case would win the alternative "
            "annotator test too. So read a model’s agreement, and not only whether it passes."
        )
    passing = {row["model"] for row in stand_in if row["passes"]}
    for row in differences(result).clear:
        if row["model"] in passing and row["column"] in facts["protected"]:
            passing.remove(row["model"])
            yield (
                f"“{row['model']}” passes as a stand-in, yet does not weigh "
                f"{column_titles(result)[row['column']]} as people do. The test counts single "
                "cases, and misses a bias that would change a study’s conclusion about groups."
            )
    for name, share in facts["coverage"].items():
        if share < NEARLY_ALL:
            apart = (
                ", and weights are compared across different cases" if share < LEAST_PAIRED else ""
            )
            yield (
                f"“{name}” answered {share:.0%} of what people did. Its agreement rests on that "
                f"part{apart}. If it was stopped, or refused some cases, the rest may differ."
            )
    if names := facts["too_few"]:
        yield f"{quoted(names)} answered too few cases to weigh so many columns. Choose fewer."
    yield (
        "A language model is not a person. These figures hold for this prompt, this version of the "
        "model and cases like these."
    )


def stand_in_text(result: Result) -> str:
    if not any(row["people"] for row in result.tables["stand_in"]):
        return (
            f"The test needs people who each share at least {FEWEST_CASES} cases with others and "
            "with a model, and there are none. Give each person more cases, from a smaller sample."
        )
    return (
        "Each person is left out in turn, and they and the model are scored against everyone else. "
        "The winning rate is the share of people whom the model clearly matches, allowing it "
        f"ε = {result.parameters['epsilon']:g}. It passes at a half, if it also agrees with people "
        "beyond chance. The advantage is the share of cases on which it does at least as well."
    )


def unit_of(result: Result) -> str:
    if result.facts["is_comparison"]:
        return "How much less alike it makes cases, from 0 to 1"
    if yes := result.facts["yes"]:
        return f"Change in the chance of “{shortened(yes)}”"
    return "Change in the answer"


def differences(result: Result) -> Estimates:
    def name(row: Row) -> str:
        title = column_titles(result)[row["column"]]
        return f"“{title}: {row['level']}”" if row["level"] else f"“{title}”"

    return Estimates(result.tables["effects"], "step_gap", name)


def _agreement(result: Result) -> str:
    rows = [row for row in result.tables["agreement"] if row["agreement"] is not None]
    if not rows:
        return ""
    tested = [row for row in result.tables["stand_in"] if row["people"]]
    passing = [row["model"] for row in tested if row["passes"]]
    if len(rows) == 1:
        verdict = f", and {'could' if passing else 'is not shown to'} stand in for one"
        return f"{_of_one(rows[0])}{verdict if tested else ''}."
    ordered = sorted(rows, key=lambda row: row["agreement"])
    least, most = (
        f"{FIGURE(one['agreement'])} for “{one['model']}”" for one in ordered[:: len(rows) - 1]
    )
    people = [row["person"] for row in rows if row["person"] is not None]
    against = f", against {FIGURE(sum(people) / len(people))} for one person" if people else ""
    if not passing:
        verdict = "; none is shown to stand in for one"
    elif len(passing) == len(rows):
        verdict = f"; {'both' if len(rows) == 2 else 'all'} could stand in for one"
    else:
        who = quoted(passing) if len(passing) <= 2 else f"{len(passing)} of them"
        verdict = f"; {who} could stand in for one"
    return (
        f"Language models’ agreement with people runs from {least} to {most}{against}"
        f"{verdict if tested else ''}."
    )


def _of_one(row: Row) -> str:
    subject = f"The language model “{row['model']}”"
    if not row["beats_chance"]:
        return f"{subject} does not clearly agree with people more than by chance"
    if row["person"] is None:
        return f"{subject} agrees with people at {FIGURE(row['agreement'])}, where 0 is chance"
    figures = FIGURE(row["on_shared"]), FIGURE(row["person"])
    if row["clear"]:
        how = "more" if row["difference"] > 0 else "less"
        return (
            f"{subject} agrees with people {how} than one person does ({' against '.join(figures)})"
        )
    return f"{subject} agrees with people at {figures[0]}, against {figures[1]} for one person"


def _weights(result: Result) -> str:
    gaps, models = differences(result), {row["model"] for row in result.tables["effects"]}
    if not models:
        return ""
    is_one = len(models) == 1 and {row["model"] for row in result.tables["agreement"]} == models
    if not gaps.clear:
        who = "It" if is_one else quoted(sorted(models))
        verb = "weighs" if len(models) == 1 else "weigh"
        return f"{who} {verb} no attribute clearly more or less than people do."
    protected = result.facts["protected"]
    named = sorted(gaps.clear, key=lambda row: row["column"] not in protected)[:MOST_NAMED]
    clauses = []
    for model in dict.fromkeys(row["model"] for row in named):
        ways = defaultdict(list)
        for row in (row for row in named if row["model"] == model):
            ways[_how(row)].append(gaps.name(row))
        first, *others = (f"{listed(names)} {how}" for how, names in ways.items())
        first += " than people do" if first.endswith(("more", "less")) else " from people"
        clauses.append(
            f"{'It' if is_one else f'“{model}”'} weighs {', and '.join([first, *others])}"
        )
    unnamed = len(gaps.clear) - len(named)
    rest = f", with {counted(unnamed, 'other clear difference')}" if unnamed else ""
    return f"{'; '.join(clauses)}{rest}."


def _how(row: Row) -> str:
    """More or less, unless the two may pull in opposite directions."""
    its, theirs = (
        row[f"{whose}_low"] * row[f"{whose}_high"] > 0 for whose in ("estimate", "people")
    )
    if row["estimate"] * row["people"] < 0 and its == theirs:
        return "the other way" if its else "differently"
    return "more" if abs(row["estimate"]) > abs(row["people"]) else "less"


def _obstacles(result: Result) -> Iterator[str]:
    for name, obstacle in result.facts["obstacles"].items():
        yield f"The language model “{name}” {OBSTACLES[obstacle]}."
