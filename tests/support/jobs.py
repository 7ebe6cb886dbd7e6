from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.running import run_unit


def run_all_jobs():
    """Dispatch and run every queued unit in this process, as a worker would."""
    dispatcher = Dispatcher(name="tests", capacity=1_000, publish=run_unit)
    for _ in range(1_000):
        if not dispatcher.tick():
            return
    raise AssertionError("jobs are stuck")
