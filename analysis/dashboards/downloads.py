"""A result table as a file: CSV to compute with, LaTeX to print."""

import re

from analysis.dashboards.layout import Cell, Table
from analysis.dashboards.showing import columns_of, dashboard_of, plain_table
from analysis.jobs.results import Result
from survey.exports.writers import write_csv

_LATEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as an option of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    # pdfLaTeX stops at these unless they are set as mathematics.
    **{
        character: f"${command}$"
        for character, command in {
            **{"−": "-", "±": r"\pm", "×": r"\times", "≤": r"\leq", "≥": r"\geq"},
            **{"≈": r"\approx", "α": r"\alpha", "β": r"\beta", "κ": r"\kappa", "λ": r"\lambda"},
            **{"ρ": r"\rho", "σ": r"\sigma", "τ": r"\tau", "Δ": r"\Delta", "′": "'"},
        }.items()
    },
}


def table_csv(result: Result, name: str) -> bytes:
    """Every column, unrounded. A simulated result gains one that says so."""
    rows = result.tables[name]
    columns = columns_of(rows) or [heading.key for heading in _shown(result, name).headings]
    mark = {"includes_simulated": True} if result.job.is_simulated else {}
    cells = ([*map(row.get, columns), *mark.values()] for row in rows)
    return b"".join(write_csv([*columns, *mark], cells))


def table_latex(result: Result, name: str) -> bytes:
    """A booktabs `tabular`, headed and rounded as on the dashboard."""
    layout = _shown(result, name)
    table = layout.show(layout.rows_of(result))
    alignment = "".join("r" if cell.is_number else "l" for cell in table.header) or "l"
    lines = [
        rf"% Needs \usepackage{{booktabs}}. From Likewise job {result.job.public_id}.",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _latex_row(table.header),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
    ]
    if mark := result.job.simulation_mark:
        lines.append(rf"\multicolumn{{{len(alignment)}}}{{l}}{{\footnotesize {mark}}} \\")
    return "\n".join([*lines, r"\end{tabular}", ""]).encode()


# By extension: the content type and the writer.
TABLE_FORMATS = {
    "csv": ("text/csv; charset=utf-8", table_csv),
    "tex": ("application/x-tex; charset=utf-8", table_latex),
}


def escape_latex(text: str) -> str:
    one_line = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)
    return "".join(_LATEX.get(character, character) for character in one_line)


def _latex_row(cells: list[Cell]) -> str:
    return " & ".join(escape_latex(cell.text) for cell in cells) + r" \\"


def _shown(result: Result, name: str) -> Table:
    """The dashboard's layout of the table or, if it leaves this one out, a plain one."""
    return dashboard_of(result).tables.get(name) or plain_table(name, result.tables[name])
