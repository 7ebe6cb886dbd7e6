from analysis.models.job import Job, Unit
from analysis.models.snapshot import Snapshot
from analysis.models.worker import Worker

__all__ = ["Job", "Snapshot", "Unit", "Worker"]
