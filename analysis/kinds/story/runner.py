"""A story computes nothing of its own: it gathers the main tables of its three jobs."""

from analysis.jobs.results import Findings
from analysis.jobs.work import Work

GATHERED = {
    "metric": ("losses",),
    "audit": ("leaning", "matched_gaps", "consistency", "worst_pairs"),
    "training": ("frontier", "headline"),
}


def conclude(work: Work) -> Findings:
    parts = {part: work.source(work.parameters[part]).tables for part in GATHERED}
    # A job on comparisons has no losses.
    return Findings({name: parts[part].get(name, []) for part in parts for name in GATHERED[part]})
