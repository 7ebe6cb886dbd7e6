from functools import partial

from analysis.jobs.kinds import Correction, Kind, Topic
from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.shared import needs
from analysis.kinds.story.dashboard import dashboard, open_part
from analysis.kinds.story.parameters import PARTS, StoryForm

GATHERED = {
    "metric": ("losses",),
    "audit": ("leaning", "matched_gaps", "consistency", "worst_pairs"),
    "training": ("frontier", "headline"),
}


def conclude(work: Work) -> Findings:
    """A story computes nothing of its own: it gathers the main tables of its three jobs."""
    parts = {part: work.source(work.parameters[part]).tables for part in GATHERED}
    # A job on comparisons has no losses.
    return Findings({name: parts[part].get(name, []) for part in parts for name in GATHERED[part]})


STORY = Kind(
    key="story",
    title="From judgments to a fairer model",
    description=(
        "Learn what your participants treat as alike, audit a score by it, and train a model "
        "that does better, all in one go."
    ),
    question="What do people treat as alike, does the score agree, and can a model do better?",
    topic=Topic.MODELS,
    needs=[needs.real_cases, needs.binary_outcome, needs.a_metric],
    form=StoryForm,
    runner=__name__,
    dashboard=dashboard,
    pages={part: partial(open_part, part) for part in PARTS},
    corrections=[
        Correction(
            notice=(
                "This story’s metric misdescribes the raters, its audit can miss discrimination, "
                "and its models were not recalibrated, so they may flag far more cases than shown."
            ),
            tables=("losses", "leaning", "consistency", "worst_pairs", "frontier"),
        ),
        Correction(
            notice=(
                "This story let any column with any weight decide who is alike, so its audit can "
                "clear a score that penalises a stand-in for race, and its models may keep one."
            ),
            tables=(
                *("losses", "leaning", "matched_gaps", "consistency", "worst_pairs"),
                *("frontier", "headline"),
            ),
        ),
    ],
)
