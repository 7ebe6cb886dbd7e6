"""Exports of experiments, which log other screens among the cases: jsPsych, Gorilla and oTree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from survey.importers.judgments.fields import PERSON_FIELDS, PROLIFIC_ID
from survey.importers.judgments.tools.export import ToolExport
from survey.importers.reader import File, InputTable, Problems, fold, is_missing

_JSPSYCH_ANSWERS = ("response", "responses", "button_pressed", "key_press")
_JSPSYCH_PAPERWORK = re.compile(
    r"rt|trial (type|index)|time elapsed|internal node id|plugin version|question order|success"
    r"|slider start|view history|timeout|failed .*|(study|session|run) id"
)
_OTREE_ROUND = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")
_OTREE_PAPERWORK = re.compile(
    r"(participant|session)\..*|.*\.(id_in_group|role|payoff|id_in_subsession|round_number)"
)


def jspsych(file: File) -> ToolExport | None:
    table = file.table
    if not (table.find("trial_type") and (index := table.find("trial_index"))):
        return None
    answers = [name for name in map(table.find, _JSPSYCH_ANSWERS) if name]
    paperwork = [name for name in table.names if _JSPSYCH_PAPERWORK.fullmatch(fold(name))]
    # Its indices start at 0, and pages here at 1.
    places = (str(int(cell) + 1) if cell.isdecimal() else cell for cell in table.columns[index])
    export = ToolExport(table, "jsPsych", {}, answers, paperwork, is_log=True).adding(
        "position", places
    )
    names = [
        n for key in ("participant", "recruiter_id") for n in (key, *PERSON_FIELDS[key].headers)
    ]
    notes = ["jsPsych numbers the options of buttons and Likert scales from 0."]
    if not table.find(*names):
        run = table.find("run_id")  # as Cognition writes it
        own = table.columns[run] if run else [str(PurePath(file.name).with_suffix(""))] * len(table)
        export = export.adding("participant", own)
        notes += [] if run else ["No column names the participants, so each file is taken as one."]
    export = replace(export, table=replace(export.table, notes=[*table.notes, *notes]))
    return _timed(export, "rt")


def gorilla(file: File) -> ToolExport | None:
    table = file.table
    who, kind = table.find("Participant Private ID"), table.find("Zone Type", "Response Type")
    if not (who and kind and table.find("Response")):
        return None
    # The task's spreadsheet follows Gorilla's own columns, or its columns say that they are its.
    own = {n: (n.partition(": ")[2],) for n in table.names if n.startswith("Spreadsheet: ")}
    display = table.find("display")
    first = len(table.names) if own or not display else table.names.index(display) + 1
    aliases = {who: ("participant",), "Trial Number": ("position",), **own}
    export = ToolExport(
        table,
        "Gorilla",
        aliases | _recruiter_ids(table, "Participant Public ID"),
        paperwork=[name for name in table.names[:first] if name not in own],
        is_log=True,
    )
    is_answer = (fold(cell).startswith("response") for cell in table.columns[kind])
    export = export.keeping(is_answer, "that log something other than a response")
    if status := table.find("Participant Status"):
        statuses = export.table.columns[status]
        export = export.adding("finished", (str(fold(s) == "complete") for s in statuses))
    return _timed(_by_screen(export, who), "Reaction Time")


def _by_screen(export: ToolExport, who: str) -> ToolExport:
    """Gorilla logs every question's answer under Response. Each gets a column of its own."""
    table = export.table

    def cells(*names: str) -> list[str]:
        return table.columns[name] if (name := table.find(*names)) else [""] * len(table)

    screens: list[tuple[str, ...]] = list(
        zip(cells("display"), cells("Screen Name", "Screen"), strict=True)
    )
    response = table.require("Response")
    # The buttons of one question are zones too, but only one of them answers in a trial.
    trials, asked = list(zip(cells(who), cells("Trial Number"), strict=True)), screens
    for names in (cells("Zone Name", "Object Name"), cells("Object ID")):
        events = Counter(event[:2] for event in set(zip(trials, asked, names, strict=True)))
        crowded = {question for (_, question), count in events.items() if count > 1}
        asked = [(*q, name if q in crowded else "") for q, name in zip(asked, names, strict=True)]
    questions = set(asked)
    telling = [place for place in range(4) if len({one[place] for one in questions}) > 1]
    if not telling:
        return replace(export, answers=[response])
    labels = {one: " ".join(filter(None, (one[place] for place in telling))) for one in questions}
    export = export.splitting(response, [labels[one] for one in asked])
    aliases = {f"{response}: {label}": (label, one[2], one[1]) for one, label in labels.items()}
    return replace(export, aliases={**export.aliases, **aliases})


def otree(file: File) -> ToolExport | None:
    table = file.table
    if not (code := table.find("participant.code")):
        return None
    apps: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name in table.names:
        if parts := _OTREE_ROUND.fullmatch(name):
            app, number, shared = parts.groups()
            apps[app][number][shared] = name
    repeated = {app: own for app, own in apps.items() if len(own) > 1}
    rounds: dict[str, dict[str, str]] = {}
    for app, own in repeated.items():
        for columns in own.values():
            prefix = f"{app}." if len(repeated) > 1 else ""
            rounds[str(len(rounds) + 1)] = {prefix + n: column for n, column in columns.items()}
    names = [*(name for own in rounds.values() for name in own), *table.names]
    paperwork = [name for name in names if _OTREE_PAPERWORK.fullmatch(name)]
    aliases: dict[str, tuple[str, ...]] = {
        **{name: (name.rpartition(".")[2],) for name in names if name not in paperwork},
        code: ("participant",),
        "participant.time_started_utc": ("started_at",),
        "subsession.round_number": ("position",),
        **_recruiter_ids(table, "participant.label"),
    }
    if any(table.columns.get("participant.mturk_worker_id", ())):
        aliases["participant.mturk_worker_id"] = ("recruiter_id",)
    export = ToolExport(table, "oTree", aliases, paperwork=paperwork, rounds=rounds, is_log=True)
    if bots := table.find("participant._is_bot"):
        is_bot = (fold(cell) in ("1", "true") for cell in table.columns[bots])
        export = export.adding("origin", ("simulated" if bot else "imported" for bot in is_bot))
    pages = [table.find(f"participant._{name}") for name in ("index_in_pages", "max_page_index")]
    if pages[0] and pages[1]:
        reached, last = (table.numbers(name, Problems()) for name in pages if name)
        finished = ((own or 0) >= (end or 1) for own, end in zip(reached, last, strict=True))
        export = export.adding("finished", map(str, finished))
    return export


def _recruiter_ids(table: InputTable, name: str) -> dict[str, tuple[str, ...]]:
    """These labels are free text, so they count only where they are Prolific's."""
    given = {cell for cell in table.columns.get(name, ()) if not is_missing(cell)}
    return {name: ("recruiter_id",)} if given and all(map(PROLIFIC_ID.fullmatch, given)) else {}


def _timed(export: ToolExport, milliseconds: str) -> ToolExport:
    def seconds(name: str) -> Iterator[str]:
        for time in export.table.numbers(name, Problems()):
            yield "" if time is None else f"{time / 1000:.6f}"

    name = export.table.find(milliseconds)
    return export.adding("seconds", seconds(name)) if name else export
