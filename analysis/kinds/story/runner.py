"""A story computes nothing of its own: it gathers the main tables of its three jobs."""

from analysis.jobs.results import Findings
from analysis.jobs.work import Work

GATHERED = {
    "metric": ("losses",),
    "audit": ("leaning", "consistency", "worst_pairs"),
    "training": ("frontier",),
}


def conclude(work: Work) -> Findings:
    parts = {part: work.source(work.parameters[part]) for part in GATHERED}
    return Findings({name: parts[part].tables[name] for part in parts for name in GATHERED[part]})
