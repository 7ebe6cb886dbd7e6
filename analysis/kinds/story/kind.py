from functools import partial

from analysis.kinds.kind import Kind
from analysis.kinds.story.dashboard import dashboard, open_part
from analysis.kinds.story.parameters import PARTS, StoryForm

STORY = Kind(
    key="story",
    title="From judgments to a fairer model",
    description=(
        "Learn what your participants treat as alike, audit a score by it, and train a model "
        "that does better, all in one go."
    ),
    form=StoryForm,
    runner="analysis.kinds.story.runner",
    dashboard=dashboard,
    pages={part: partial(open_part, part) for part in PARTS},
)
