from analysis.jobs.dispatching import Dispatcher
from analysis.jobs.running import run_unit
from work.dispatching import ErrandDispatcher
from work.errands import run_errand


def run_all_jobs():
    """Dispatch and run every queued errand and unit in this process, as a worker would."""
    errands = ErrandDispatcher(name="tests", capacity=1_000, publish=run_errand)
    jobs = Dispatcher(name="tests", capacity=1_000, publish=run_unit)
    for _ in range(1_000):
        if not any([errands.tick(), jobs.tick()]):
            return
    raise AssertionError("jobs are stuck")


def fetch_when_ready(client, asked):
    """Follow a request for a file to its page, let the workers make it, and download it."""
    run_all_jobs()
    page = client.get(asked.url).text
    assert "Your file is ready" in page, page
    return client.get(f"{asked.url}file/")


def waited_for(client, response):
    """The page on which a request ends, once the workers have done whatever it led to."""
    while response.status_code == 302:
        run_all_jobs()
        response = client.get(response.url)
    return response
