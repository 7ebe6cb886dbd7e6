from functools import partial
from typing import Any

from analysis.kinds.kind import Call, Correction, Kind, Stages
from analysis.kinds.planning.costs import seconds_per_case
from analysis.kinds.planning.dashboard import dashboard
from analysis.kinds.planning.designs import design_grid
from analysis.kinds.planning.drafting import draft_page
from analysis.kinds.planning.parameters import PlanningForm
from analysis.snapshots.answers import Answers

STUDIES_PER_UNIT = 50

ONE_SIDED_RULE = Correction(
    "It planned for a metric learned by the paper’s one-sided triplet rule, said nothing of the "
    "effects that a design can detect, and left the bonus out of its costs.",
    tables=["designs"],
)


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    cases_each, participants = design_grid(answers)
    seconds_per_case(answers, parameters)  # refuses now, not after the work, if there are no times
    studies = list(range(parameters["simulations"]))
    return [
        [Call("size_for_power")],
        [
            *(
                Call("try_designs", repeat=repeat, cases_each=cases_each, participants=participants)
                for repeat in range(parameters["repeats"])
            ),
            *(
                Call("check_power", studies=studies[start : start + STUDIES_PER_UNIT])
                for start in studies[::STUDIES_PER_UNIT]
            ),
        ],
    ]


PLANNING = Kind(
    key="planning",
    title="Plan the next study",
    description=(
        "See how many participants and cases it takes to detect an effect, how few would learn "
        "nearly as good a metric, and what each design would cost."
    ),
    form=PlanningForm,
    runner="analysis.kinds.planning.runner",
    plan=plan,
    dashboard=dashboard,
    pages={
        "draft": partial(draft_page, "designs"),
        "draft-for-power": partial(draft_page, "power"),
    },
    corrections=[ONE_SIDED_RULE],
)
