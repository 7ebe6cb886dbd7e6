"""Making a row for each profile of a Qualtrics conjoint export, which has one for each respondent.

`F-2-3` names the attribute in row 3 of task 2, which differs between respondents, and `F-2-1-3`
is its level in profile 1. Some studies write K for F.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from string import ascii_lowercase

from survey.importers.doubts import Doubt, Way
from survey.importers.judgments.choices import Choices, NewQuestion
from survey.importers.judgments.codes import Coding
from survey.importers.judgments.tools.export import ToolExport
from survey.importers.reader import InputTable, fold, is_missing, plain, quoted, some
from survey.importers.reader.limits import check_shape
from survey.rules.refusal import Refusal

CHOSEN, TASK, PROFILE = "chosen", "task", "profile"
NEITHER = "0"
MOST_ATTRIBUTES = 100
# R and SPSS respell the hyphens.
_DRAWN = re.compile(r"([FK])[-_.](\d{1,3})[-_.](\d{1,3})(?:[-_.](\d{1,3}))?", re.IGNORECASE)
_PLACES = {"left": 1, "first": 1, "right": 2, "second": 2, "third": 3}
_PLACES |= {letter: place for place, letter in enumerate(ascii_lowercase, start=1)}

# For each task and profile, its rows: the column that names an attribute, and that of its level.
Drawn = dict[tuple[int, int], list[tuple[str, str]]]


def drawn_in(table: InputTable) -> Drawn:
    """Empty, unless the table is a conjoint export. Of two experiments, it gives the first."""
    found = {parts.groups(): name for name in table.names if (parts := _DRAWN.fullmatch(name))}
    drawn: Drawn = defaultdict(list)
    for (letter, task, profile, row), name in found.items():
        if row and letter == next(iter(found))[0] and (letter, task, row, None) in found:
            drawn[int(task), int(profile)].append((found[letter, task, row, None], name))
    return dict(sorted(drawn.items()))


def by_profile(export: ToolExport, choices: Choices) -> ToolExport:
    table = export.table
    if not (drawn := drawn_in(table)):
        return export
    levels = _levels(table, drawn)
    used = {name for rows in drawn.values() for pair in rows for name in pair}
    asked, doubts = _task_columns(table, drawn, used, choices)
    answers, notes, texts = {}, [], dict(table.texts)
    for name, columns in asked.items():
        answers[name], unknown = _answers(table, drawn, name, columns, choices.codes)
        texts[name] = table.texts.get(columns[0], "").partition("\n")[0]
        notes.append(f"Took {some(columns, 20)} as {quoted(name)}, in the order of the tasks.")
        doubts += unknown
        used.update(columns)
    places = {
        name: [str(place[part]) for place in drawn for _ in table.rows]
        for part, name in enumerate((TASK, PROFILE))
    }
    own = {**places, **answers, **levels}
    taken = set(map(fold, own))
    rest = {
        f"{name} (respondent)" if fold(name) in taken else name: cells
        for name, cells in table.columns.items()
        if name not in used
    }
    check_shape(cells=len(table) * len(drawn) * (len(rest) + len(own)))
    long = replace(
        table,
        columns={name: cells * len(drawn) for name, cells in rest.items()} | own,
        rows=table.rows * len(drawn),
        notes=[*table.notes, *notes],
        texts=texts,
    )
    has_levels = map(any, zip(*levels.values(), strict=True))
    long = long.keeping(has_levels, "of profiles that were never drawn")
    if lacking := [name for name in levels if not all(long.columns[name])]:
        long.notes.append(f"Some profiles have no level of {some(lacking)}.")
    return replace(
        export,
        table=long,
        answers=list(answers),
        attributes=list(levels),
        of_respondents=list(rest),
        parts={column: [name] for name, columns in asked.items() for column in columns},
        doubts=doubts,
    )


def as_profiles(choices: Choices, export: ToolExport) -> Choices:
    """The choices, where they name the export's own columns in place of those made from them."""
    if not export.attributes:
        return choices
    described = {name: own for name, own in choices.case_columns.items() if export.find(name)}
    if not set(map(export.find, described)).intersection(export.attributes):
        described |= {name: {} for name in export.attributes}
    levels = {"type": "category", "role": "feature"}
    questions = {}
    for name, asked in choices.questions.items():
        (made,) = export.parts.get(name, [name])
        is_choice = made == CHOSEN and asked.type == "choice"
        questions[made] = NewQuestion(type="yes_no") if is_choice else asked
    return choices.changed(
        questions=questions,
        case_columns={
            name: levels | own if export.find(name) in export.attributes else own
            for name, own in described.items()
        },
    )


def _levels(table: InputTable, drawn: Drawn) -> dict[str, list[str]]:
    """A column for each attribute, in the order of the profiles and then of the respondents."""
    named = _given(table, (name for rows in drawn.values() for name, _ in rows))
    usual = {fold(cell): cell for cell, _ in reversed(named.most_common())}
    spellings, attributes = {cell: usual[fold(cell)] for cell in named}, sorted(usual.values())
    if not 0 < len(attributes) <= MOST_ATTRIBUTES:
        raise Refusal(
            f"A conjoint export needs from 1 to {MOST_ATTRIBUTES} attributes, and this one names "
            f"{len(attributes):,}.",
            code="conjoint_attributes",
            field="file",
        )
    check_shape(rows=len(table) * len(drawn), cells=len(table) * len(drawn) * len(attributes))
    levels = {name: [""] * (len(table) * len(drawn)) for name in attributes}
    for number, rows in enumerate(drawn.values()):
        for pair in rows:
            cells = zip(*(table.columns[name] for name in pair), strict=True)
            for place, (attribute, level) in enumerate(cells, start=number * len(table)):
                if attribute in spellings:
                    levels[spellings[attribute]][place] = level
    return levels


def _task_columns(
    table: InputTable, drawn: Drawn, used: set[str], choices: Choices
) -> tuple[dict[str, list[str]], list[Doubt]]:
    """Each question's columns: as given, or else the one numbered run that could be the choices."""
    if choices.task_columns:
        require = partial(table.require, field="task_columns")
        return {name: list(map(require, own)) for name, own in choices.task_columns.items()}, []
    tasks, profiles = _shape(drawn)
    runs = list(_runs(table, [name for name in table.names if name not in used], profiles))
    named = set(map(table.find, choices.questions))
    fitting = [run for run in runs if len(run) == len(tasks)]
    if len(fitting := [run for run in fitting if named.intersection(run)] or fitting) == 1:
        return {CHOSEN: fitting[0]}, []
    likely = [run[: len(tasks)] for run in runs if len(run) >= len(tasks)][:3]
    ways = [Way(some(run, 20), "task_columns", [f"{CHOSEN}={','.join(run)}"]) for run in likely]
    example = ",".join(f"Q{task}" for task in tasks)
    ways.append(Way("Name them in order", "task_columns", [f"{CHOSEN}={example}"], True))
    question = f"Which columns hold the choices in the {len(tasks)} tasks?"
    return {}, [Doubt("task_columns", question, ways)]


def _runs(table: InputTable, names: Iterable[str], profiles: Sequence[int]) -> Iterator[list[str]]:
    """Columns whose names differ in one number, and whose few values could each name a profile."""
    families: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in names:
        if 0 < len(_given(table, [name])) <= len(profiles) + 2:  # neither, and a code for no answer
            for number in re.finditer(r"\d{1,6}", name):
                families[name[: number.start()], name[number.end() :]][int(number[0])] = name
    for run in dict.fromkeys(tuple(own[n] for n in sorted(own)) for own in families.values()):
        values = _given(table, run)
        places = {_usual_profile(profiles, cell) for cell in values}
        if len(values) <= len(profiles) or places.issuperset(map(str, profiles)):
            yield list(run)


def _answers(
    table: InputTable,
    drawn: Drawn,
    name: str,
    columns: Sequence[str],
    codes: Mapping[str, Mapping[str, str]],
) -> tuple[list[str], list[Doubt]]:
    """From a column for each profile, or from one for each task that names the chosen profile."""
    tasks, profiles = _shape(drawn)
    if len(columns) == len(drawn):
        return [cell for column in columns for cell in table.column(column)], []
    if len(columns) != len(tasks):
        raise Refusal(
            f"{quoted(name)} needs a column for each of the {len(tasks)} tasks, or for each of the "
            f"{len(drawn)} profiles. It has {len(columns)}.",
            code="task_columns",
            field="task_columns",
        )
    options = {str(number): f"Profile {number}" for number in profiles}
    options |= {NEITHER: "None of them", "": "No answer"}
    coding, given = (
        Coding(PROFILE, options, partial(_usual_profile, profiles)),
        _given(table, columns),
    )
    chosen = coding.meanings(given, codes.get(PROFILE, {}))
    words = {
        (cell, profile): "yes" if own == str(profile) else "no"
        for (cell, own), profile in product(chosen.items(), profiles)
        if own
    }
    answers = [
        words.get((cell, profile), "")
        for task, profile in drawn
        for cell in table.column(columns[tasks.index(task)])
    ]
    unknown = Counter({cell: count for cell, count in given.items() if cell not in chosen})
    return answers, coding.doubts(columns[0], unknown)


def _usual_profile(profiles: Sequence[int], cell: str) -> str | None:
    """The number of the profile in “2”, “Candidate 2”, “Community B” or “Right”."""
    last = plain(cell).rpartition(" ")[2]
    place = int(last) if re.fullmatch(r"[0-9]{1,3}", last) else _PLACES.get(last)
    return str(place) if place in profiles else None


def _shape(drawn: Drawn) -> tuple[list[int], list[int]]:
    return sorted({task for task, _ in drawn}), sorted({profile for _, profile in drawn})


def _given(table: InputTable, names: Iterable[str]) -> Counter[str]:
    """“None” is a choice, where “NA” is not."""
    cells = Counter(cell for name in names for cell in table.columns[name])
    return Counter({c: n for c, n in cells.items() if not is_missing(c) or fold(c) == "none"})
