"""The questionnaire and the demographics as a paper prints them: a column for each condition."""

from collections.abc import Mapping, Sequence
from functools import partial

from analysis.dashboards.layout import Heading, Section, Table
from analysis.jobs.results import Result, Row

NUMBER = Heading("", "", "z,.2f")
STATISTICS = {"mean": "Mean (SD)", "count": "Number of answers"}


def questionnaire(result: Result) -> Section:
    return Section(
        "What was asked once",
        "Each figure is of those who answered. Answers in words are counted here, and are in the "
        "participants export. For intervals, tests between conditions and a scale’s reliability, "
        "run “Outcomes”.",
        table=_table(result, "questionnaire", "Question", {}),
        most_rows=60,
    )


def demographics(result: Result) -> Section:
    return Section(
        "Who took part",
        "These are the imported demographics. Rare values are pooled, and a column of free text "
        "is only counted.",
        table=_table(result, "demographics", "Trait", result.job.study.trait_wording),
    )


def _table(result: Result, name: str, subject: str, wording: Mapping[str, str]) -> Table:
    labels = {arm.key: arm.label for arm in result.job.study.protocol.instrument.conditions}
    conditions = dict.fromkeys(row["condition"] for row in result.tables[name])
    headings = [
        Heading("text", subject),
        Heading("answer", "Answer"),
        *(Heading(f"in {key}", labels.get(key, key) or "Everyone") for key in conditions),
    ]
    return Table(name, headings, arrange=partial(_side_by_side, wording=wording))


def _side_by_side(rows: Sequence[Row], wording: Mapping[str, str]) -> list[Row]:
    lines: dict[tuple[str, str, str], Row] = {}
    begun = set()
    for row in rows:
        key, statistic = row["question"], row["statistic"]
        text = "" if key in begun else row.get("text") or wording.get(key, key)
        start = {"text": text, "answer": row["answer"] or STATISTICS[statistic]}
        lines.setdefault((key, statistic, row["answer"]), start)[f"in {row['condition']}"] = _cell(
            row
        )
        begun.add(key)
    return list(lines.values())


def _cell(row: Row) -> str | None:
    if row["statistic"] == "count":
        return f"{row['n']:,}"
    if not row["n"]:
        return None
    if row["statistic"] == "share":
        return f"{row['share']:.0%} ({row['count']:,}/{row['n']:,})"
    return f"{NUMBER.show(row['mean'])} ({NUMBER.show(row['sd'])}), n={row['n']:,}"
