"""One case, or several side by side, as a participant reads them."""

from collections.abc import Mapping, Sequence
from html import escape
from random import Random

from survey.rules.columns import CaseValues, Column
from survey.rules.instrument import Instrument
from survey.rules.long_text import as_lines
from survey.rules.phrasing import UNPHRASED
from survey.rules.pictures import Pictured, picture_tag
from survey.rules.vignette import fill, render

MOST_SIDE_BY_SIDE = 3


def columns_of(instrument: Instrument, columns: Sequence[Column]) -> list[Column]:
    """The cases' columns, and whatever is drawn besides."""
    names = {column.name for column in columns}
    drawn = instrument.factorial.columns if instrument.factorial else ()
    return [*columns, *(column for column in drawn if column.name not in names)]


def visible(instrument: Instrument, columns: Sequence[Column], values: CaseValues) -> CaseValues:
    """Outcomes and scores are dropped here, whatever a text asks for, and pictures get words."""
    columns = [c for c in columns_of(instrument, columns) if not c.is_hidden and c.name in values]
    shown = {column.name: values[column.name] for column in columns}
    pictures = [column for column in columns if column.type == "picture" and shown[column.name]]
    described = shown | {column.name: instrument.heading_of(column) for column in pictures}
    for column in pictures:
        alt = instrument.phrasing.get(column.name, UNPHRASED).alt
        alt = fill(alt, described, instrument.wording.language, instrument.phrasing).strip()
        shown[column.name] = Pictured(
            alt or instrument.heading_of(column), str(values[column.name])
        )
    return shown


def examples(instrument: Instrument, cases: Sequence[CaseValues]) -> list[CaseValues]:
    """Real cases with levels drawn for them, always the same ones, for a researcher to look at."""
    factorial, random = instrument.factorial, Random(0)
    if factorial is None or instrument.draws_profiles:
        return list(cases)
    return [{**values, **factorial.example(random)} for values in cases]


def cases_html(
    instrument: Instrument,
    condition: str,
    columns: Sequence[Column],
    cases: Sequence[CaseValues],
    headings: Sequence[str] = (),
    rows: Sequence[str] = (),
) -> str:
    """Safe HTML. Several cases need a heading each. `rows` gives a table's rows in their order."""
    cases = [visible(instrument, columns, values) for values in cases]
    if instrument.layout == "table":
        titles = {one.name: instrument.heading_of(one) for one in columns_of(instrument, columns)}
        names = [name for name in rows or instrument.columns_shown(condition) if name in cases[0]]
        return _table(instrument, {name: titles[name] for name in names}, cases, headings)
    text = instrument.vignette_for(condition)
    vignettes = [
        render(text, values, instrument.phrasing, instrument.wording.language) for values in cases
    ]
    if not headings:
        return f'<div class="vignette">{vignettes[0]}</div>'
    each = (
        f'<div class="vignette"><h2>{escape(heading)}</h2>{vignette}</div>'
        for heading, vignette in zip(headings, vignettes, strict=True)
    )
    return f'<div class="side-by-side">{"".join(each)}</div>'


def choice_html(
    instrument: Instrument,
    condition: str,
    columns: Sequence[Column],
    cases: Sequence[CaseValues],
    rows: Sequence[str] = (),
) -> str:
    """The cases of one task, each under its heading."""
    html = cases_html(
        instrument, condition, columns, cases, instrument.headings[: len(cases)], rows
    )
    return f'<div class="alternatives">{html}</div>'


def _table(
    instrument: Instrument,
    titles: Mapping[str, str],
    cases: Sequence[CaseValues],
    headings: Sequence[str],
) -> str:
    def cell(name: str, own: CaseValues) -> str:
        # On a narrow screen so many columns are stacked, and each cell then shows its row's name.
        label = f' data-row="{escape(titles[name])}"' if len(cases) > MOST_SIDE_BY_SIDE else ""
        if isinstance(value := own[name], Pictured):
            return f"<td{label}>{picture_tag(value.name, value)}</td>"
        return f"<td{label}>{as_lines(instrument.show(name, value))}</td>"

    def row(name: str) -> str:
        cells = "".join(cell(name, own) for own in cases)
        return f'<tr><th scope="row">{escape(titles[name])}</th>{cells}</tr>'

    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    head = head and f"<thead><tr><td></td>{head}</tr></thead>"
    return f'<table class="cases">{head}<tbody>{"".join(map(row, titles))}</tbody></table>'
