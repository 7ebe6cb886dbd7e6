from analysis.kinds.kind import Correction, Kind
from analysis.kinds.summary.dashboard import dashboard
from analysis.kinds.summary.parameters import SummaryForm

CASES_HELD_FIXED = Correction(
    "Its estimates stand, but its intervals for participants treated the cases as fixed, so they "
    "are too narrow and do not compare with a score’s.",
    tables=[
        f"{estimate}_{end}"
        for estimate in (
            *("judges.accuracy", "errors_by_group.fpr", "errors_by_group.fnr"),
            *("comparison.mean", "comparison.difference"),
        )
        for end in ("low", "high")
    ],
)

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
    corrections=[CASES_HELD_FIXED],
)
