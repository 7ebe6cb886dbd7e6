"""What a dashboard says of a metric that reads texts or pictures."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from analysis.dashboards.layout import Heading, Section, Table
from analysis.dashboards.phrases import column_titles
from analysis.dashboards.vignettes import describe_cases
from analysis.jobs.results import Result
from survey.rules.prose import listed

ENDS = ("low", "high")
# A metric that captures less than this of what people go by gets a caution where it is used.
MOSTLY = 0.8


def axes_section(result: Result) -> Section:
    rows, titles = result.tables["axis_ends"], column_titles(result)
    cards = describe_cases(result.job, [row["case"] for row in rows], result.facts["embeddings"])
    is_rated = result.job.kind == "metrics"
    labels = ("Rated lower", "Rated higher") if is_rated else ("One end", "The other end")

    def at(table: str, *place: object) -> list[dict[str, Any]]:
        return [r for r in result.tables[table] if (r["column"], r["axis"], r["end"]) == place]

    axes = [
        {
            "title": f"{titles[column]}, axis {axis}: {share:.0%} of its part in the metric",
            "ends": [
                {
                    "label": label if axis == 1 else other,
                    "words": [row["word"] for row in at("axis_words", column, axis, end)],
                    "cards": [
                        {"case": row["case"], **cards[row["case"]]}
                        for row in at("axis_ends", column, axis, end)
                    ],
                }
                for end, label, other in zip(ENDS, labels, ("One end", "The other"), strict=True)
            ],
        }
        for (column, axis, share), _ in groupby(
            rows, lambda r: (r["column"], r["axis"], r["share"])
        )
    ]
    text = (
        "These are the cases at each end of the main axes along which the metric tells them apart."
    )
    if result.tables["axis_words"]:
        text += " The words go with an end, but need not be what participants reacted to."
    headings = [
        Heading("column", "Column", titles.__getitem__),
        Heading("axis", "Axis"),
        Heading("end", "End", str.capitalize),
        Heading("case", "Case"),
        Heading("place", "Place, in standard deviations", "+.1f"),
    ]
    return Section(
        "What it learned, by example",
        text,
        table=Table("axis_ends", headings),
        template="analysis/_axes.html",
        context={"axes": axes},
        most_rows=0,
    )


def only_embedded(result: Result) -> str:
    """The title of the one column, if it is a clear text or picture: its share says nothing."""
    first, *others = result.tables["importance"]
    is_only = not others and first["clear"] and result.facts.get("embeddings")
    return column_titles(result)[first["column"]] if is_only else ""


def embedding_method(result: Result, how_reduced: str) -> Iterator[str]:
    titles = column_titles(result)
    if sources := [
        f"“{titles[column]}” becomes vectors by {listed(names)}."
        for column, names in result.facts.get("embeddings", {}).items()
    ]:
        yield (
            f"{' '.join(sources)} A column’s vectors count as that one column, and are reduced on "
            f"training cases alone. {how_reduced}"
        )


def partly_captured(facts: Mapping[str, Any]) -> Iterator[str]:
    """A caution for a job that builds on a metric which misses much of a text or picture."""
    if (share := facts["captured"]) < MOSTLY:
        yield (
            f"The metric captures about {share:.0%} of what participants go by in the texts or "
            "pictures. Cases that it calls alike still differ to them, so even a score that "
            "follows them exactly has a low consistency here. Compare scores with each other."
        )
