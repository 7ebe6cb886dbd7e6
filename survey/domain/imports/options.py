"""The options of each import. The commands take them as arguments, and the API as fields."""

from survey.importers.judgments.layouts.registry import LAYOUTS
from survey.rules.options import Option

FORMATS = "CSV, TSV, xlsx, JSON, SPSS, Stata or zip"


def _many(name: str, takes: str, help: str) -> Option:
    return Option(name, help, takes, repeats=True)


def _table(help: str, *, repeats: bool = False) -> Option:
    return Option("file", help, "FILE", kind="file", repeats=repeats, is_required=True)


DRY_RUN = Option("dry_run", "show what would be stored, and store nothing", kind="switch")
MISSING = _many("missing", "VALUE", "one that means “missing”, such as Unknown")
ROWS = (
    _many("only", "COLUMN=VALUE", "read just these rows"),
    _many("skip", "COLUMN=VALUE", "leave these rows out"),
)
# What the cases' columns are.
COLUMNS = (
    Option("outcome", "what really happened", "COLUMN"),
    Option(
        "positive", "which of the outcome's two values is the event that scores predict", "VALUE"
    ),
    _many("type", "COLUMN=TYPE", "number, category, text or picture"),
    _many(
        "role", "COLUMN=ROLE", "feature, detail, outcome, score, held_out, or skip to leave it out"
    ),
    _many("protected", "COLUMN=VALUE", "yes or no"),
    _many("label", "COLUMN=TEXT", "what pages call the column"),
)
# How answers are read, whether they are judgments or comparisons.
ANSWERS = (
    _many("rename", "OLD=NEW", "what a column holds; OLD= leaves it out"),
    _many(
        "code",
        "QUESTION:CODE=OPTION",
        "what a value means, such as bail:2=no or finished:Klaar=yes",
    ),
    MISSING,
    *ROWS,
    Option("origin", "each participant is a language model of that name", choices=["model"]),
    _many("model_column", "COLUMN=MODEL", "a language model's answers, beside people's"),
    Option(
        "similar_ids",
        "whether ids such as ANNA and anna, or 7 and 7.0, are one participant's",
        choices=["same", "different"],
    ),
    Option("time_zone", "of times that state none; UTC if not given", "ZONE"),
    Option("dates", "how to read 01/02/2024", choices=["dmy", "mdy"]),
    DRY_RUN,
)

CASES = (
    Option("name", "a short name for the case set", is_required=True),
    Option(
        "file", f"{FORMATS}; without one, each picture is a case", "FILE", "file", by_place=True
    ),
    Option("pictures", "the JPEG, PNG or WebP files that a column names", "ZIP_OR_FOLDER", "file"),
    Option("id", "the column of ids", "COLUMN"),
    Option("header", "whether the file has one", choices=["yes", "no"]),
    *COLUMNS,
    MISSING,
    *ROWS,
)
JUDGMENTS = (
    _table(FORMATS, repeats=True),
    Option("cases", "the case set, which a new study needs", "NAME"),
    Option("template", "a new study's design, such as bail", "NAME"),
    _many("new_question", "COLUMN=TYPE", "scale, yes_no, choice, number, probability or text"),
    _many("scale", "COLUMN=1..7", "a new scale's ends"),
    _many("question", "KEY", "what each one-question file answers, in order"),
    _many("split", "COLUMN=BY", "the column that says which question an answer is to; or order"),
    _many("task_columns", "NAME=A,B", "in a conjoint export, a question's column for each task"),
    Option("case_columns", "make the case set from these columns", "A,B"),
    *COLUMNS,
    Option("layout", "worked out from the file if not given", choices=LAYOUTS),
    Option("pattern", "a wide file's headers: Defendant_{case}_{question}"),
    Option("loop_map", "a table with the columns loop and case", "FILE", kind="file"),
    Option("participants", "shaped like the participants export", "FILE", kind="file"),
    Option(
        "unnamed",
        "whether respondents without ids are those whom an earlier such file brought",
        choices=["same", "different"],
    ),
    *ANSWERS,
)
COMPARISONS = (
    _table("with participant, left and right, and either anchor and chosen, or alike"),
    Option("cases", "the case set; else the ids in the file", "NAME"),
    *ANSWERS,
)
DEMOGRAPHICS = (_table("Prolific's export, or a table with a participant column"), *ROWS, DRY_RUN)
VECTORS = (
    Option("column", "its column of texts or pictures", is_required=True),
    Option("model", "the name of the model that made the vectors", is_required=True),
    _table("a table of ids and numbers, or a .npy file with a row for each case"),
)
