"""What a kind of job is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from analysis.dashboards.layout import Dashboard
from analysis.jobs.results import Result
from analysis.kinds.parameters import ParametersForm
from analysis.snapshots.answers import Answers

CONCLUDE = "conclude"


class Call:
    """One unit of work: the runner's `function(work, **arguments)`, taking up to a minute or so."""

    def __init__(self, function: str, **arguments: Any) -> None:
        self.function = function
        self.arguments = arguments


Stages = Sequence[Sequence[Call]]


@dataclass(frozen=True)
class Correction:
    """A change of method that supersedes earlier results.

    `notice` tells their readers what was wrong. `tables` names what now comes out differently:
    a whole table, or one column as "table.column".
    """

    notice: str
    tables: Sequence[str]


@dataclass(frozen=True)
class Kind:
    """
    Attributes
    ----------
    runner
        The dotted name of the module that computes, so that the web process never imports it.
        It has a function for each planned call, and `conclude(work) -> Findings`.
    plan
        From the parameters and the snapshot, if there is one, to the calls that come before
        `conclude`. Those of a stage run in parallel, once the stage before is done. It raises
        `Refusal` if the answers cannot support the job.
    pages
        Further views of a result, by the name that they have in its address.
    corrections
        Oldest first, and only ever added to: a job's `revision` counts those that it ran with.
    """

    key: str
    title: str
    description: str
    form: type[ParametersForm]
    runner: str
    dashboard: Callable[[Result], Dashboard]
    plan: Callable[[dict[str, Any], Answers | None], Stages] = lambda parameters, answers: []
    pages: Mapping[str, Callable[[HttpRequest, Result], HttpResponseBase]] = field(
        default_factory=dict
    )
    corrections: Sequence[Correction] = ()

    @property
    def revision(self) -> int:
        return len(self.corrections)

    def missed_by(self, revision: int) -> Sequence[Correction]:
        return self.corrections[revision:]
