"""Which column of a file of cases names pictures, and which picture each of its cells names."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from survey.importers.cases.columns import CaseChoices, by_own_names, id_column_of
from survey.importers.pictures.files import PictureFiles, is_picture_name, parts_of, without_suffix
from survey.importers.reader import BadCell, InputTable, Problems, is_missing, quoted, some
from survey.rules.columns import Column
from survey.rules.refusal import Refusal

CELLS_READ = 500  # of each column, to tell whether it names pictures


class Names:
    """Finds a file by its name in any letter case, with or without its suffix and folders."""

    def __init__(self, pictures: PictureFiles) -> None:
        self.examples = some(pictures.pictures[:3])
        self._by_last_part = defaultdict[str, list[str]](list)
        for name in pictures.files:
            last = parts_of(name)[-1].casefold()
            for spelling in {last, without_suffix(last)}:
                self._by_last_part[spelling].append(name)

    def matching(self, cell: str) -> list[str]:
        """The best matches. Where both give folders, those must agree as far as both go."""
        if not (parts := parts_of(cell)):
            return []
        fits = {}
        for name in self._by_last_part.get(parts[-1].casefold(), ()):
            own = parts_of(name)
            folders = list(zip(own[-2::-1], parts[-2::-1], strict=False))
            if all(one.casefold() == other.casefold() for one, other in folders):
                is_exact = parts[-1] in (own[-1], without_suffix(own[-1]))
                fits[name] = (len(folders), len(own) == len(parts), is_exact)
        return [name for name, fit in fits.items() if fit == max(fits.values())]


def table_of(pictures: PictureFiles) -> InputTable:
    """A row for each picture. Its id is its name, without the suffix unless ids need that."""
    names = pictures.pictures
    stems = list(map(without_suffix, names))
    columns = {"id": stems if len(set(stems)) == len(names) else names, "picture": names}
    return InputTable(columns, rows=list(range(1, len(names) + 1)))


def with_picture_columns(
    table: InputTable, pictures: PictureFiles, choices: CaseChoices
) -> CaseChoices:
    """The choices, with each column that names these files made a picture and a feature."""
    corrections = by_own_names(table, choices.corrections)
    id_column = id_column_of(table, choices)
    typed = [name for name, own in corrections.items() if own.get("type") == "picture"]
    cells = {
        name: _some_of(table.columns[name])
        for name in table.names
        if "type" not in corrections.get(name, {})
        and corrections.get(name, {}).get("role") != "skip"
    }
    names = Names(pictures)
    found = typed + [
        name
        for name, own in cells.items()
        if _are_file_names(own) and any(map(names.matching, own))
    ]
    others = [name for name in found if name != id_column]
    if any(table.columns[name] == table.columns.get(id_column) for name in others):
        found = others
    for name in found or [_naming_without_suffix(table, cells, names, id_column)]:
        usual = {"type": "picture", "role": "feature", "protected": "no"}
        label = {"label": "Picture"} if name == id_column else {}
        corrections[name] = usual | label | corrections.get(name, {})
    return choices.changed(corrections=corrections)


def _some_of(cells: Sequence[str]) -> set[str]:
    return {cell for cell in cells[:CELLS_READ] if not is_missing(cell)}


def _are_file_names(cells: Collection[str]) -> bool:
    return sum(map(is_picture_name, cells)) > len(cells) / 2


def _naming_without_suffix(
    table: InputTable, cells: Mapping[str, Collection[str]], names: Names, id_column: str
) -> str:
    """Where files are numbered, ages name some of them too. So it is the column that names most."""
    counts = {name: sum(bool(names.matching(cell)) for cell in own) for name, own in cells.items()}
    most = max(counts.values(), default=0)
    best = [name for name in cells if counts[name] == most and most > len(cells[name]) / 2]
    if best and all(table.columns[name] == table.columns[best[0]] for name in best):
        return next((name for name in best if name != id_column), id_column)
    if best:
        why = f"Each of {some(best)} could name the pictures. Give one the type “picture”."
        raise Refusal(why, code="which_pictures", field="type")
    raise Refusal(
        f"No column names the pictures, which have names such as {names.examples}.",
        code="no_picture_column",
        field="pictures",
    )


def find_pictures(
    table: InputTable, columns: Sequence[Column], pictures: PictureFiles
) -> dict[str, str]:
    """The file that each cell of the picture columns names. A missing one is refused."""
    names, problems, found = Names(pictures), Problems(), dict[str, str]()
    folders = defaultdict[str, set[tuple[str, ...]]](set)

    def find(cell: str) -> None:
        if not (matches := names.matching(cell)):
            if is_missing(cell):
                return
            raise BadCell("is not among the pictures", code="missing_picture", field="pictures")
        if len(matches) > 1:
            why = f"could be any of {some(matches, 3)}. Give its whole name"
            raise BadCell(why, code="which_picture", field="pictures")
        found[cell] = matches[0]
        if folder := parts_of(cell.casefold())[:-1]:
            folders[matches[0]].add(folder)

    for column in columns:
        if column.type == "picture":
            table.read(column.name, find, problems)
    problems.refuse()
    # As when "men/1.jpg" and "women/1.jpg" were copied into one folder.
    if shared := sorted(name for name, own in folders.items() if len({f[-1] for f in own}) > 1):
        why = f"Cases name {some(shared)} in different folders, but there is only one such file."
        raise Refusal(why, code="missing_picture", field="pictures")
    if not found:
        raise Refusal("No case names a picture.", code="no_picture_column", field="type")
    return found


def explain_pictures(
    table: InputTable,
    columns: Sequence[Column],
    pictures: PictureFiles,
    found: Mapping[str, str],
    kept: Collection[str],
) -> list[str]:
    """`found` is what `find_pictures` gave, and `kept` the files that are stored."""
    named = [column.name for column in columns if column.type == "picture"]
    notes = [f"The cases name their pictures in {some(named)}."]
    for name in named:
        if blanks := sum(cell not in found for cell in table.column(name)):
            notes.append(f"Rows with no picture in {quoted(name)}: {blanks:,}.")
    others = {
        "Pictures that no case names, kept for the study’s texts": {*kept} - {*found.values()},
        "Files left out, as no JPEG, PNG or WebP picture": pictures.files.keys() - {*kept},
    }
    return notes + [f"{what}: {some(sorted(own), 15)}." for what, own in others.items() if own]


def pictures_wanted(table: InputTable) -> list[str]:
    """A note, for a file that came alone, on any columns that seem to name pictures."""
    named = [name for name, cells in table.columns.items() if _are_file_names(_some_of(cells))]
    return [f"{some(named)} can be shown as pictures if those are uploaded too."] if named else []
