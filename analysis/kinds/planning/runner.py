"""The units of a `planning` job: smaller studies replayed, and larger ones foreseen."""

import warnings
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.planning.costs import Prices
from analysis.kinds.planning.designs import FEWEST_RATINGS, TRAIN_SHARE, cases_each_of
from analysis.kinds.planning.pilots import pilots_by_pool
from analysis.kinds.planning.scoring import RULES, HeldOut
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import panel_of
from analysis.metric_learning import NothingToLearn, RaterMetric
from analysis.metric_learning.protocol import training_mask
from analysis.statistics.intervals import crossed_interval, proportion_interval
from analysis.statistics.power import Pilot, Size
from survey.rules.refusal import Refusal

MOST_SCORED = 50
MOST_SIMULATED_JUDGMENTS = 200_000
# Of the deviance's gradient. Searching further for the variances hardly changes a loss.
TOLERANCE = 0.1

# A design too small to fit keeps the Euclidean metric, and is scored as such.
warnings.filterwarnings("ignore", category=NothingToLearn)


def try_designs(
    work: Work, repeat: int, cases_each: list[int], participants: list[int]
) -> list[Row]:
    """On one split, each design's loss for each participant's held-out ratings."""
    panel, seed = panel_of(work), work.seed("split", repeat)
    train = training_mask(len(panel.cases), TRAIN_SHARE, seed)
    _, X = encode_cases(work, panel.cases, train=train, fit_scales=True)
    everyone = [panel.rows_of(person) for person in range(len(panel.participants))]
    scored = np.random.default_rng(work.seed("scored")).permutation(len(everyone))[:MOST_SCORED]
    held_out = HeldOut(
        panel,
        {int(person): everyone[person][~train[panel.case[everyone[person]]]] for person in scored},
        seed,
    )

    # Larger designs extend smaller ones, so that their differences are not luck of the draw.
    random = np.random.default_rng(work.seed("draw", repeat))
    pools = [
        random.permutation(own[train[panel.case[own]]])
        for own in everyone
        if len(own) >= FEWEST_RATINGS
    ]
    pools = [pools[index] for index in random.permutation(len(pools))]
    rows = held_out.losses(X, {"repeat": repeat, "cases_each": 0, "participants": 0})
    for each, people in product(cases_each, participants):
        used, points = np.concatenate([pool[:each] for pool in pools[:people]]), X
        if len(case := panel.case[used]) > 2:
            metric = RaterMetric(quick=True, tol=TOLERANCE)
            points = metric.fit(X[case], panel.rating[used], panel.rater[used], case).transform(X)
        design = {"repeat": repeat, "cases_each": each, "participants": people}
        rows += held_out.losses(points, design)
    return rows


def size_for_power(work: Work) -> dict[str, Any]:
    """The pilot's variances and the designs with enough power, cheapest first; or why none."""
    try:
        pilots, facts = pilots_by_pool(work)
    except Refusal as obstacle:
        return {"facts": {"obstacle": str(obstacle)}, "designs": []}
    effect, prices = work.parameters["effect"], Prices.of(work)
    designs: list[Row] = [
        size._asdict()
        | pilot.power_interval(size, effect).columns("power")
        | prices.of_design(size.participants, size.cases_each)
        for pool, pilot in pilots.items()
        for each in cases_each_of(pool)
        if (size := pilot.smallest(effect, cases_each=each, cases=pool))
    ]
    designs.sort(key=lambda design: (design["cost"], design["cases"]))
    sampled = min(pilots)
    return {
        "facts": facts,
        "designs": designs,
        "sampled": sampled,
        "pilot": asdict(pilots[sampled]),
        "cheapest": asdict(pilots[designs[0]["cases"]]) if designs else None,
    }


def check_power(work: Work, studies: list[int]) -> list[bool]:
    """Whether each of these simulated studies, of the cheapest size, detects the effect."""
    sized = work.output("size_for_power")
    if not sized["designs"]:
        return []
    size = Size(*(sized["designs"][0][name] for name in Size._fields))
    if size.participants * size.cases_each > MOST_SIMULATED_JUDGMENTS:
        return []
    pilot, effect = Pilot(**sized["cheapest"]), work.parameters["effect"]
    return [
        pilot.detects(size, effect, np.random.default_rng(work.seed("study", study)))
        for study in studies
    ]


def conclude(work: Work) -> Findings:
    losses = pd.DataFrame([row for rows in work.outputs("try_designs") for row in rows])
    if losses.empty:
        raise Refusal("Nobody’s held-out ratings differ enough to test a metric on.")
    prices, sized = Prices.of(work), work.output("size_for_power")
    pilot = Pilot(**sized["pilot"]) if "pilot" in sized else None
    rows = []
    for (each, people), own in losses.groupby(["cases_each", "participants"]):
        row = {"cases_each": each, "participants": people}
        for loss in RULES:
            grid = own.pivot(index="rater", columns="repeat", values=loss)
            row |= crossed_interval(grid, TRAIN_SHARE).within(0, 1).columns(loss)
        size = Size(people, each, sized.get("sampled", 0))
        row["detectable"] = pilot.detectable(size) if pilot else np.nan
        rows.append(row | prices.of_design(people, each))
    euclidean, designs = rows[0], pd.DataFrame(rows[1:])
    designs["within_tolerance"] = (
        designs["symmetric"] <= designs["symmetric"].min() + work.parameters["tolerance"]
    )
    cheapest = designs[designs["within_tolerance"]].sort_values(["cost", "symmetric"]).index[0]
    designs["recommended"] = designs.index == cheapest

    detected = [found for batch in work.outputs("check_power") for found in batch]
    power = [
        {**design, "recommended": not place}
        | proportion_interval([] if place else detected).columns("simulated")
        for place, design in enumerate(sized["designs"])
    ]
    facts = {
        "euclidean": euclidean["symmetric"],
        "seconds_per_case": prices.seconds_per_case,
        "time_source": prices.time_source,
        "currency": prices.terms.currency,
        "participants": len(panel_of(work).participants),
        "cases": len(panel_of(work).cases),
        "simulations": len(detected),
        **sized["facts"],
    }
    return Findings({"designs": designs, "power": power}, facts)
