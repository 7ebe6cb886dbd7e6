"""The Celery application. A message names a row; everything else is in the database."""

import os
import re

import django
from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

# On a core that the pages keep busy, a job then gets about a quarter. At 19 it would starve.
NICENESS = 5

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "likewise.settings")
# Celery prefers these to its configuration, and they would be another program's.
for name in list(os.environ):
    if re.fullmatch(r"CELERY_(BROKER_\w+|RESULT_BACKEND|CONFIG_MODULE|LOADER)", name):
        del os.environ[name]

# Celery's Django fix-up would import from the current folder, where an analysis.py may lie.
app = Celery("likewise", fixups=[])
app.conf.update(
    broker_connection_max_retries=None,
    task_default_queue="likewise",  # Redis may be shared
    task_ignore_result=True,
    task_soft_time_limit=settings.UNIT_TIME_LIMIT_SECONDS,
    task_time_limit=settings.UNIT_TIME_LIMIT_SECONDS + settings.UNIT_LEASE_SECONDS,
    worker_enable_remote_control=False,
    # A forked child can hang once its parent has used torch.
    worker_pool_start_method="spawn",
    worker_proc_alive_timeout=120,  # a spawned child imports everything afresh
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={"socket_connect_timeout": 10, "socket_timeout": 10},
        worker_prefetch_multiplier=1,
    )
else:
    app.conf.update(
        broker_url="memory://localhost/",
        broker_transport_options={"polling_interval": 0.05},
        # This broker settles acknowledgements only every two seconds, so a prefetch limit would
        # idle the pool. The dispatcher bounds what is in flight anyway.
        worker_prefetch_multiplier=0,
    )


@signals.setup_logging.connect
def _set_up_django(**_: object) -> None:
    """Called as the worker and each child start. Answering it keeps Django's log format."""
    django.setup()


@signals.worker_process_init.connect
def _yield_to_pages(**_: object) -> None:
    """Only the pool's processes do, so that the worker dispatches and says that it is alive."""
    os.nice(NICENESS)


@signals.worker_process_shutdown.connect
def _end_at_once(exitcode: int, **_: object) -> None:
    """A child would next take the pool's lock to say goodbye. Killed then, it blocks the rest."""
    os._exit(exitcode)


# These name what they call, because a pool child imports this module before Django is set up.


@app.task(name="likewise.run_unit")
def run_unit(unit_id: int) -> None:
    close_old_connections()
    import_string("analysis.jobs.running.run_unit")(unit_id)


@app.task(name="likewise.run_errand")
def run_errand(errand_id: int) -> None:
    close_old_connections()
    import_string("work.errands.run_errand")(errand_id)
