from analysis.kinds.kind import Kind
from analysis.kinds.summary.dashboard import dashboard
from analysis.kinds.summary.parameters import SummaryForm

SUMMARY = Kind(
    key="summary",
    title="Summary",
    description=(
        "How participants decided, how often they were right, how far they agreed, and how "
        "conditions differ."
    ),
    form=SummaryForm,
    runner="analysis.kinds.summary.runner",
    dashboard=dashboard,
)
