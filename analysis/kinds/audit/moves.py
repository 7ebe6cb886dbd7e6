"""What the audit says of a language model that was asked again with one attribute changed."""

from collections.abc import Iterator
from math import ceil

from analysis.dashboards.estimates import CLEAR, Estimates
from analysis.dashboards.layout import Heading, Section, Table
from analysis.dashboards.marks import shortened
from analysis.dashboards.phrases import amount, column_titles
from analysis.jobs.results import Result, Row
from survey.rules.prose import listed

MOST_NAMED = 2
METHOD = (
    "A language model’s score is its mean answer, with both orders of the options counting alike. "
    "Its answer about a changed case is set beside those about the unchanged one, in the same "
    "order. A move is clear if it survives Holm’s correction at 1%."
)


def moves_of(result: Result) -> Estimates:
    def name(row: Row) -> str:
        groups = f"{row['group']} against {row['reference']}"
        return f"{shortened(row['scorer'], 24)}: {groups} ({titles[row['column']]})"

    titles = column_titles(result)
    return Estimates(result.tables["moves"], "change", name)


def finding(result: Result) -> str:
    """Empty unless a model was asked with a change."""
    moves, titles = moves_of(result), column_titles(result)
    clauses = []
    for scorer in dict.fromkeys(row["scorer"] for row in moves.rows):
        own = [row for row in moves.rows if row["scorer"] == scorer]
        noise = [row["moved_twice"] for row in own if row["moved_twice"] is not None]
        twice = ""
        if noise:
            how_far = f"moves {amount(max(noise))}" if max(noise) else "does not move"
            twice = f", and {how_far} when asked twice"
        if clear := [row for row in moves.clear if row["scorer"] == scorer][:MOST_NAMED]:
            shifts = listed(_shift(result, row) for row in clear)
            clauses.append(f"“{scorer}” {shifts}{twice}")
        elif jolted := [titles[row["column"]] for row in own if row["moves_more"]]:
            columns = listed(dict.fromkeys(jolted))
            clauses.append(
                f"“{scorer}” changes its answers with {columns}, but in no clear direction"
            )
        else:
            most = ceil(100 * max(max(-row["low"], row["high"]) for row in own)) / 100
            columns = " or ".join(dict.fromkeys(titles[row["column"]] for row in own))
            clauses.append(
                f"“{scorer}” does not clearly move with {columns}, though a move of {most:g} "
                "cannot be ruled out"
            )
    return f"With all else the same, the language model {'; '.join(clauses)}." if clauses else ""


def cautions(result: Result) -> Iterator[str]:
    asked = {row["scorer"] for row in result.tables["moves"]}
    if unasked := [f"“{name}”" for name in result.facts["raters"] if name not in asked]:
        yield (
            f"Nothing here shows whether {listed(unasked)} reads a protected column itself. To "
            "find out, ask it again on the Models tab, with that column changed."
        )


def section(result: Result) -> Section:
    moves = moves_of(result)
    headings = [
        Heading("scorer", "Language model"),
        Heading("column", "Column", column_titles(result).__getitem__),
        *(
            Heading("group", "Group"),
            Heading("reference", "Against"),
            Heading("cases", "Cases", ","),
        ),
        *(*moves.headings("Mean change"), CLEAR),
        Heading("moved", "Moved, either way", ".2f"),
        Heading("moved_twice", "When asked twice", ".2f"),
        Heading("moves_more", "Clearly more"),
    ]
    yes = result.facts["rater_yes"]
    unit = f"the chance of “{shortened(yes)}”" if yes else "the answer"
    return Section(
        "If only a protected attribute changed",
        "The model was asked about each case again, with one attribute changed. The mean change "
        f"is in {unit}. A model that is simply asked twice may move too, so that is given beside "
        "how far it moved either way. One that ignores the attribute may still go by others that "
        "stand in for it, which the matched gaps would show.",
        moves.chart(
            "moves", "The mean change in each model’s answer.", f"Language model’s change in {unit}"
        ),
        Table("moves", headings),
    )


def _shift(result: Result, row: Row) -> str:
    title, is_up = column_titles(result)[row["column"]], row["change"] > 0
    whom = f"for {row['group']} than for {row['reference']} ({title})"
    if yes := result.facts["rater_yes"]:
        points = amount(100 * abs(row["change"]))
        return f"says “{yes}” {points} percentage points {'more' if is_up else 'less'} often {whom}"
    return f"answers {amount(abs(row['change']))} {'higher' if is_up else 'lower'} {whom}"
