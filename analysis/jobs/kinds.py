"""What a kind of job is made of, and which of its results a correction has superseded."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.module_loading import import_string

from analysis.dashboards.layout import Dashboard
from analysis.jobs.results import Redaction, Result
from analysis.models import Job
from survey.models import Study
from survey.rules.instrument import Instrument
from survey.rules.refusal import Refusal

if TYPE_CHECKING:  # `Answers` imports pandas, and every process imports this module as it starts
    from analysis.jobs.parameters import ParametersForm
    from analysis.snapshots.answers import Answers

CONCLUDE = "conclude"
BUILT_ON = "It builds on an analysis whose method has since been corrected."


class Call:
    """One unit of work: the runner's `function(work, **arguments)`, taking up to a minute or so."""

    def __init__(self, function: str, **arguments: Any) -> None:
        self.function = function
        self.arguments = arguments


Stages = Sequence[Sequence[Call]]


class Topic(StrEnum):
    """The headings under which researchers are offered the analyses."""

    PEOPLE = "About your participants"
    MODELS = "About a score or a model"
    METHOD = "About your method"


@dataclass(frozen=True)
class Correction:
    """A change of method that supersedes earlier results.

    `notice` tells their readers what was wrong. `tables` names what now comes out differently:
    a whole table, or one column as "table.column". `resets` names parameters whose old default
    was part of the fault, so that an older job takes the new default when it runs again.
    """

    notice: str
    tables: Sequence[str]
    resets: Sequence[str] = ()


@dataclass(frozen=True)
class Kind:
    """
    Attributes
    ----------
    runner
        The dotted name of the module that computes, so that the web process never imports it.
        It has a function for each planned call, and `conclude(work) -> Findings`.
    question, topic
        What a researcher who wants it is asking, and what about.
    needs
        Each says why a study's data cannot answer that, or returns "". They decide only what is
        offered: the form and `plan` decide what is launched.
    plan
        From the parameters and the snapshot, if there is one, to the calls that come before
        `conclude`. Those of a stage run in parallel, once the stage before is done. It raises
        `Refusal` if the answers cannot support the job.
    pages
        Further views of a result, by the name that they have in its address.
    made_files
        Files that a result does not store, by name, each with what makes it on request.
    reads
        The keys of the questions asked once that a job with these parameters analyses. A package
        keeps those, and any trait that the parameters `by` or `compare_by` name.
    reads_models
        Whether a job with these parameters reads language models' answers, as `Work.model_answers`.
    describes
        Tables that describe whatever is known of participants, with its key in the column
        `question`. A package holds only the rows about what it keeps.
    without_pay
        Set if its result depends on the pay terms, so that it cannot be run again without them.
        It gives a row of any of its tables, from any release, as all but owners may see it.
    corrections
        Oldest first, and only ever added to: a job's `revision` counts those that it ran with.
    retired
        For a parameter that is a list, the choices that older jobs may hold and that did nothing.
    """

    key: str
    title: str
    description: str
    form: type["ParametersForm"]
    runner: str
    dashboard: Callable[[Result], Dashboard]
    question: str = ""
    topic: Topic = Topic.PEOPLE
    needs: Sequence[Callable[[Study], str]] = ()
    plan: Callable[[dict[str, Any], "Answers | None"], Stages] = lambda parameters, answers: []
    pages: Mapping[str, Callable[[HttpRequest, Result], HttpResponseBase]] = field(
        default_factory=dict
    )
    made_files: Callable[[Result], Mapping[str, Callable[[], bytes]]] = lambda result: {}
    reads: Callable[[Mapping[str, Any], Instrument], Iterable[str]] = lambda parameters, _: ()
    reads_models: Callable[[Mapping[str, Any]], bool] = lambda parameters: False
    describes: Sequence[str] = ()
    without_pay: Redaction | None = None
    corrections: Sequence[Correction] = ()
    retired: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def revision(self) -> int:
        return len(self.corrections)

    def missed_by(self, revision: int) -> Sequence[Correction]:
        return self.corrections[revision:]

    def without_retired(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        kept = dict(parameters)
        for name, choices in self.retired.items():
            if isinstance(kept.get(name), list):
                kept[name] = [choice for choice in kept[name] if choice not in choices]
        return kept

    def obstacle(self, study: Study) -> str:
        return next(filter(None, (need(study) for need in self.needs)), "")


# Each kind's dotted name, so that a command imports only the one that it needs. They are
# registered in `AppConfig.ready`, in the order that researchers see them.
KINDS: dict[str, str] = {}


def find_kind(key: str) -> Kind:
    if key not in KINDS:
        raise Refusal(
            f"There is no analysis “{key}”. Choose from {', '.join(KINDS)}.", field="kind"
        )
    return import_string(KINDS[key])


def superseded_notice(job: Job) -> str:
    """What was wrong with a finished job's result, or "" if it stands."""
    if job.state != Job.State.DONE:
        return ""
    notices = [correction.notice for correction in find_kind(job.kind).missed_by(job.revision)]
    if not notices and any(map(superseded_notice, job.sources.all())):
        return BUILT_ON
    return " ".join(notices)


def settings_to_keep(job: Job) -> dict[str, Any]:
    """Its parameters, less those that a later correction resets."""
    kind = find_kind(job.kind)
    reset = {name for correction in kind.missed_by(job.revision) for name in correction.resets}
    return kind.without_retired(
        {name: value for name, value in job.parameters.items() if name not in reset}
    )
