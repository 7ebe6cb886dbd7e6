"""What a replication package holds for Likewise to read, and where. No Django."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, StringConstraints, ValidationError, model_validator

from analysis.sharing.archives import MEGABYTE, ArchiveReader, Format
from survey.importers.pictures.encoding import MAX_SIDE
from survey.importers.pictures.files import MAX_PICTURES
from survey.rules.columns import Column
from survey.rules.comparisons import PLACES, SIDES, Compared, Selection
from survey.rules.instrument import Instrument
from survey.rules.schema import Line, Markdown, Name, Schema, require_distinct
from survey.rules.shown import OF_MODELS, shown_names

PACKAGE = Format(
    name="likewise-package", noun="replication package", version=1, max_bytes=1_000 * MEGABYTE
)
MAX_JOBS = 200
MAX_LOST = 200_000

PROTOCOL_FILE = "protocol.yaml"
SNAPSHOT_FILE = "frozen/snapshot.json"
MODELS_FILE = "frozen/models.json"  # a snapshot of language models, if the study has any
JOB_FILE = "job.json"

Item = TypeVar("Item")
# A list that may have millions of items, whose first fault is enough to report.
Long = Annotated[list[Item], Field(fail_fast=True)]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Place = Annotated[int, Field(ge=0, lt=2**31)]
Version = Annotated[int, Field(ge=1, le=10_000)]


class Stored(Schema):
    @classmethod
    def read(cls, archive: ArchiveReader, name: str) -> Self:
        try:
            return cls.model_validate_json(archive.read(name))
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            place = " › ".join([name, *map(str, fault["loc"])])
            raise PACKAGE.damaged(f"{place}: {fault['msg']}") from None


class Standing(Schema):
    """What screening knows of a participant, and a snapshot does not."""

    status: Literal["started", "finished"] = "finished"
    checks_failed: Place = 0


class Contents(Stored):
    """A package's part of the manifest."""

    model_config = ConfigDict(extra="ignore")

    study: Name
    credit: Markdown
    case_sets: tuple[Name, ...] = Field(min_length=1, max_length=MAX_JOBS + 1)  # the study's first
    jobs: tuple[Name, ...] = Field(max_length=MAX_JOBS)  # folders, sources before their dependents
    prerequisites: tuple[Name, ...] = Field((), max_length=MAX_JOBS)  # those that others launched
    standings: dict[Text, Standing]  # where it is not the default


class PackedPicture(Schema):
    name: Name
    digest: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    width: Annotated[int, Field(ge=1, le=MAX_SIDE)]
    height: Annotated[int, Field(ge=1, le=MAX_SIDE)]


class PackedVectors(Schema):
    column: Name
    model: Name
    kind: Literal["text", "picture", "given"]
    revision: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,64}$")]
    cases: Long[Name]  # whose rows the file holds
    file: Name


class PackedCases(Stored):
    name: Name
    credit: Markdown
    digest: Line
    columns: tuple[Column, ...]
    # Pairs of id and values, since their order matters and that of JSON's keys does not last.
    cases: Long[tuple[Name, dict[str, Text | int | float | None]]] = Field(min_length=1)
    pictures: Long[PackedPicture] = Field([], max_length=MAX_PICTURES)
    vectors: tuple[PackedVectors, ...] = Field((), max_length=MAX_JOBS)

    @model_validator(mode="after")
    def _cases_fit_columns(self) -> Self:
        require_distinct("case", (key for key, _ in self.cases))
        require_distinct("column", (column.name for column in self.columns))
        require_distinct("model", (f"{one.column}:{one.model}" for one in self.vectors))
        names = {column.name for column in self.columns}
        if not names.issuperset(one.column for one in self.vectors):
            raise ValueError("some vectors are of no column")
        numbers = [column.name for column in self.columns if column.type == "number"]
        for key, values in self.cases:
            if values.keys() != names or any(isinstance(values[name], str) for name in numbers):
                raise ValueError(f"the case “{key}” does not fit the columns")
        require_distinct("picture", (picture.name for picture in self.pictures))
        pictured = [column.name for column in self.columns if column.type == "picture"]
        named = {values[name] for _, values in self.cases for name in pictured}
        if named - {None, *(picture.name for picture in self.pictures)}:
            raise ValueError("a case names a picture that is not listed")
        return self


class PackedJob(Stored):
    id: Name
    kind: Name
    name: Text = ""  # release 1.0 gave none
    parameters: dict[str, Any]
    versions: dict[str, Line]
    case_set: Name  # its file
    sources: tuple[Name, ...]
    uploads: dict[str, Name]  # a parameter, and its file
    includes_simulated: bool


class ColumnTable(Schema):
    """A table held as a list for each column."""

    @model_validator(mode="after")
    def _columns_are_level(self) -> Self:
        if len({len(column) for _, column in self}) > 1:
            raise ValueError("the columns differ in length")
        return self


class FrozenParticipants(ColumnTable):
    participant: Long[Name]
    origin: Long[Literal["live", "imported", "simulated", "model"]]
    condition: Long[Annotated[Text, StringConstraints(max_length=40)]]
    seconds: Long[float | None]
    background: Long[dict[Text, Text | int | float | None]]


class FrozenJudgments(ColumnTable):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Long[Text | None]]  # a column for each question

    participant: Long[Name]
    case: Long[Name]
    showing: Long[Annotated[int, Field(ge=1, lt=2**15)]]
    position: Long[Place | None]
    seconds: Long[float | None]

    @property
    def answers(self) -> dict[str, list[str | None]]:
        return self.__pydantic_extra__


class FrozenTasks(ColumnTable):
    task: Long[Place | None]
    profile: Long[Annotated[int, Field(ge=0, lt=2**15)] | None]


class FrozenComparisons(ColumnTable):
    participant: Long[Name]
    anchor: Long[Name | None]
    left: Long[Name]
    right: Long[Name]
    answer: Long[Name]
    selection: Long[Selection]
    showing: Long[Annotated[Place, Field(ge=1)]]
    position: Long[Place | None]
    seconds: Long[float | None]

    @property
    def rows(self) -> Iterator[tuple[str, Compared]]:
        for participant, *rest in zip(*(column for _, column in self), strict=True):
            yield participant, Compared(*rest)


class FrozenLost(ColumnTable):
    protocol_version: Long[Version]
    condition: Long[Annotated[Text, StringConstraints(max_length=40)]]
    count: Long[Annotated[int, Field(ge=1)]]


class FrozenHistory(Schema):
    version: Version
    earlier: dict[Version, Instrument]
    protocol_version: Long[Version]  # for each participant
    arrival: Long[Place]  # likewise
    lost: FrozenLost

    @model_validator(mode="after")
    def _versions_are_known(self) -> Self:
        used = {*self.protocol_version, *self.lost.protocol_version}
        if (
            not used <= {*self.earlier, self.version}
            or max(self.earlier, default=0) >= self.version
        ):
            raise ValueError("a version of the protocol is missing, or out of order")
        if sum(self.lost.count) > MAX_LOST:
            raise ValueError(f"over {MAX_LOST:,} people started and are not included")
        return self


class Frozen(Stored):
    """A snapshot's file, checked as one that comes from outside must be."""

    format_version: Literal[1, 2]
    instrument: Instrument
    participants: FrozenParticipants
    judgments: FrozenJudgments
    tasks: FrozenTasks | None = None  # a row for each judgment
    shown: dict[Name, Long[Text | int | float | None]] = {}  # likewise
    comparisons: FrozenComparisons | None = None
    study_history: FrozenHistory | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        given = self.judgments
        require_distinct("participant", self.participants.participant)
        if not set(given.participant) <= set(self.participants.participant):
            raise ValueError("a judgment is by an unknown participant")
        keys = zip(given.participant, given.case, given.showing, strict=True)
        if len(set(keys)) < len(given.case):
            raise ValueError("a judgment is given twice")
        if given.answers.keys() != {question.key for question in self.instrument.case_parts}:
            raise ValueError("the answers are not to the protocol’s questions")
        people, history = len(self.participants.participant), self.study_history
        if history and not len(history.protocol_version) == len(history.arrival) == people:
            raise ValueError("the versions are not those of the participants")
        if self.tasks and len(self.tasks.task) != len(given.case):
            raise ValueError("the tasks are not those of the judgments")
        if not self.shown.keys() <= {*shown_names(self.instrument), *OF_MODELS} or any(
            len(column) != len(given.case) for column in self.shown.values()
        ):
            raise ValueError("what was shown does not fit the protocol or the judgments")
        for asked in self.instrument.case_parts:
            # Release 1.1 let a number's range be narrowed after it had answers.
            question = asked.model_copy(update={"minimum": None, "maximum": None})
            for answer in set(given.answers[question.key]):
                if answer is not None and not question.could_store(answer):
                    raise ValueError(f"“{answer}” is not an answer to “{question.key}”")
        return self

    @model_validator(mode="after")
    def _comparisons_fit(self) -> Self:
        given, design = self.comparisons, self.instrument.comparisons
        if given is None:
            return self
        if design is None or not set(given.participant) <= set(self.participants.participant):
            raise ValueError("a comparison is by an unknown participant, or was never asked")
        of_three = (*SIDES, *PLACES) if design.odd_ones else SIDES
        for anchor, answer in set(zip(map(bool, given.anchor), given.answer, strict=True)):
            if answer not in (of_three if anchor else design.likeness):
                raise ValueError(f"“{answer}” is not an answer to a comparison")
        pages = [
            page
            for page in zip(given.participant, given.position, strict=True)
            if page[1] is not None
        ]
        if len(set(pages)) < len(pages):
            raise ValueError("a comparison is given twice")
        return self
