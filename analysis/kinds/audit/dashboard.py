from analysis.dashboards.layout import Dashboard, sections_of
from analysis.jobs.results import Result
from analysis.kinds.audit import moves, sections, wording
from analysis.kinds.shared.metric_choice import CAVEATS, ignored_settings

LIKENESS_METHOD = (
    "Who is alike is decided by the columns that participants clearly heeded, on the metric’s main "
    "axes: one with under a twentieth of the first one’s variance fades out. Noise gives every "
    "other column a little weight too, which would otherwise excuse a score’s use of it."
)
MATCHING_METHOD = (
    "A matched gap is the group’s coefficient when the score’s percentile rank is regressed on the "
    "group and on splines of those axes, without any protected column. It is called clear if it "
    "survives Holm’s correction for all the gaps here, and is at least 1 percentile point. Groups "
    "of fewer than 10 cases are pooled or left out."
)
UNREAD_METHOD = (
    "The metric misses part of each text or picture, and groups may differ in that part too. So a "
    "gap’s interval also reaches to where the gap would be if they differed in it as much as in "
    "the part that the metric reads (Oster’s bound)."
)
CONSISTENCY_METHOD = (
    "Consistency is 1 minus the mean gap in percentile rank between a case’s score and those of "
    "the cases like it: all within 15% of the usual distance between two cases, and never fewer "
    "than the nearest {neighbours}. Ranks stop a model from winning by shrinking its scores, and a "
    "constant score has no consistency. The Euclidean metric uses all the features, standardised."
)
INTERVALS_METHOD = (
    "Intervals are 95%, each taken alone, so among many a few will miss. They treat the cases as "
    "sampled. Those under the panel’s metric also allow for its uncertainty, by measuring again "
    "under other metrics that the same study might have given. They leave out the uncertainty in a "
    "model’s training. AUC has DeLong’s interval, and rates have Wilson’s."
)


def dashboard(result: Result) -> Dashboard:
    parts = {
        "moves": moves.section,
        "matched_gaps": sections.matched_gaps,
        "worst_pairs": sections.worst_pairs,
        "matched_pairs": sections.matched_pairs,
        "flips": sections.flips,
        "consistency": sections.consistency,
        "called_alike": sections.called_alike,
        "accuracy": sections.accuracy,
        "error_rates": sections.error_rates,
        "calibration": sections.calibration,
        "by_group": sections.by_group,
        "gap_by_distance": sections.gaps,
        "by_participant": sections.by_participant,
        "leaning": sections.leaning,
    }
    if wording.protected_in_use(result):
        parts["without_protected"] = sections.without_protected
    return Dashboard(
        finding=wording.finding(result),
        sections=sections_of(
            result,
            parts,
            answers={"moves", "matched_gaps", "worst_pairs", "consistency", "called_alike"},
        ),
        cautions=[
            *ignored_settings(result.parameters),
            *wording.cautions(result),
            f"What this audit cannot show is that a score is fair. {' '.join(CAVEATS)}",
        ],
        method=[
            *([moves.METHOD] if result.facts["raters"] else []),
            LIKENESS_METHOD,
            *([MATCHING_METHOD] if result.tables["matched_gaps"] else []),
            *([UNREAD_METHOD] if result.facts["captured"] < 1 else []),
            CONSISTENCY_METHOD.format(**result.parameters),
            INTERVALS_METHOD,
        ],
    )
