"""Seeing a job to its end from a command."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from analysis.jobs.ending import call_off, end_job
from analysis.jobs.workers import any_worker_alive
from analysis.models import Job
from likewise import processes


def wait_for(job: Job, say: Callable[[str], object]) -> None:
    """Wait for the running workers, or start one for this job. Ctrl-C cancels the job."""
    processes.interrupt_on_termination()
    own_worker, tenths = None, 0
    with ExitStack() as stack:
        try:
            while not job.is_finished:
                if own_worker is None and not any_worker_alive():
                    jobs = [needed.pk for needed in job.with_sources()]
                    own_worker = stack.enter_context(
                        processes.worker(processes=processes.default_workers(), only_jobs=jobs)
                    )
                if own_worker and own_worker.poll() is not None:
                    end_job(job, Job.State.FAILED, note="The worker stopped unexpectedly.")
                if (reached := int(job.progress() * 10)) > tenths:
                    tenths = reached
                    say(f"{tenths}0% {job.note}".rstrip())
                time.sleep(0.2)
                job.refresh_from_db()
        except KeyboardInterrupt:
            call_off(job)
            job.refresh_from_db()
