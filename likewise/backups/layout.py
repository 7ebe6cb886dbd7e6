"""What a backup holds, and where."""

from datetime import datetime

from pydantic import ConfigDict

from analysis.sharing.archives import MEGABYTE, Format
from survey.domain.imports import pending
from survey.rules.schema import Schema
from work import errands

BACKUP = Format(name="likewise-backup", noun="backup", version=1, max_bytes=500_000 * MEGABYTE)
FILES = "files/"

LEFT_OUT_TABLES = frozenset(
    # Who is signed in or locked out, and which workers are alive, mean nothing at another time.
    {"sessions.session", "axes.accessattempt", "axes.accessattemptexpiration"}
    | {"accounts.formpost", "work.worker", "analysis.worker"}  # the last until release 1.1
    # A token or a key spends money, and each restore notes its own time.
    | {"survey.prolifictoken", "survey.modelserver", "survey.restoration"}
)
# Unfinished jobs' partial outputs, files made for one download, and unconfirmed imports.
LEFT_OUT_FOLDERS = ("units/", f"{errands.FOLDER}/", f"{pending.FOLDER}/")


class TableEntry(Schema):
    columns: tuple[str, ...]
    rows: int


class Contents(Schema):
    """A backup's part of the manifest."""

    model_config = ConfigDict(extra="ignore")

    created_at: datetime
    migrations: tuple[tuple[str, str], ...]
    tables: dict[str, TableEntry]
    missing: tuple[str, ...] = ()  # files that rows name, and that were not there to be saved

    @property
    def summary(self) -> str:
        nouns = {"survey.study": "studies", "survey.participant": "participants"}
        nouns |= {"survey.judgment": "judgments", "analysis.job": "jobs"}
        return ", ".join(
            f"{noun}: {self.tables[label].rows:,}"
            for label, noun in nouns.items()
            if label in self.tables
        )


def table_file(label: str) -> str:
    return f"tables/{label}.jsonl"
