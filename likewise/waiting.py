"""Seeing a job to its end from a command."""

import multiprocessing
import time
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module

from analysis.jobs.ending import end_job, stop_job
from analysis.jobs.kinds import find_kind
from analysis.models import Job
from likewise import processes
from work.workers import any_worker_alive

STOPPED = "The worker stopped unexpectedly, perhaps for want of memory. Try a smaller job."


def wait_for(job: Job, say: Callable[[str], object]) -> None:
    """Wait for the running workers, or start some for this job. Ctrl-C cancels the job."""
    processes.interrupt_on_termination()
    own: list[multiprocessing.Process] = []
    tenths, start = 0, time.monotonic()
    with ExitStack() as stack:
        try:
            while not job.is_finished:
                if not own and not any_worker_alive():
                    _import_runners(job)
                    jobs = [needed.pk for needed in job.with_sources()]
                    own = stack.enter_context(processes.own_workers(jobs))
                if any(process.exitcode for process in own):
                    end_job(job, Job.State.FAILED, note=STOPPED)
                if (reached := int(job.progress() * 10)) > tenths:
                    tenths = reached
                    say(f"{tenths}0% {job.note}".rstrip())
                # Asking takes CPU from the job, so the longer that runs, the less often it asks.
                time.sleep(min(0.1 + (time.monotonic() - start) / 50, 1))
                job.refresh_from_db()
        except KeyboardInterrupt:
            stop_job(job)
            job.refresh_from_db()


def _import_runners(job: Job) -> None:
    """Once for all the workers, where they are forked. It takes as long as many a whole job."""
    if multiprocessing.get_start_method() == "fork":
        for needed in job.with_sources():
            import_module(find_kind(needed.kind).runner)
