"""Handing runs to a worker's threads."""

import threading
from dataclasses import dataclass
from typing import Self

from django.db import connection
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from survey.models import ModelRun
from work.dispatching import BaseDispatcher
from work.leases import claim

RUNS_AT_ONCE = 4


@dataclass(frozen=True)
class RunDispatcher(BaseDispatcher):
    """A run waits on a server, perhaps for hours, so it takes no process from jobs or errands."""

    @classmethod
    def for_worker(cls, name: str) -> Self:
        """Under a name of its own, so that its rows are not counted against the worker's places."""
        return cls(f"{name} models", RUNS_AT_ONCE, _start_thread)

    def tick(self) -> bool:
        """It never asks for a quicker round: a run does not mind starting half a second later."""
        if not (runs := ModelRun.objects.filter(state__in=ModelRun.UNFINISHED)).exists():
            return False
        if (lapsed := runs.filter(state__in=ModelRun.IN_FLIGHT, due_at__lt=Now())).exists():
            lapsed.update(state=ModelRun.State.WAITING)
        if self.in_flight(ModelRun) < self.capacity:
            self.publish_first(runs)
        return False


def _start_thread(run_id: int) -> None:
    threading.Thread(target=_work, args=[run_id], daemon=True).start()


def _work(run_id: int) -> None:
    try:
        if run := claim(ModelRun.objects.all(), run_id):
            # By name, so that a worker which asks no model starts without these imports.
            import_string("survey.domain.asking.sending.carry_out")(run)
    finally:
        connection.close()
