"""The Celery application. A message names a unit; everything else is in the database."""

import os

from celery import Celery
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "likewise.settings")

app = Celery("likewise")
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://",
    broker_connection_max_retries=None,
    broker_transport_options={} if settings.REDIS_URL else {"polling_interval": 0.05},
    task_ignore_result=True,
    task_soft_time_limit=settings.UNIT_TIME_LIMIT_SECONDS,
    task_time_limit=settings.UNIT_TIME_LIMIT_SECONDS + settings.UNIT_LEASE_SECONDS,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    # A forked child can hang once its parent has used torch.
    worker_pool_start_method="spawn",
    # The in-process broker settles acknowledgements only every two seconds, so a prefetch limit
    # would idle the pool. The dispatcher bounds what is in flight anyway.
    worker_prefetch_multiplier=1 if settings.REDIS_URL else 0,
)


@app.task(name="likewise.run_unit")
def run_unit(unit_id: int) -> None:
    close_old_connections()
    # By name, because a pool child imports this module before Django is set up.
    import_string("analysis.jobs.running.run_unit")(unit_id)
