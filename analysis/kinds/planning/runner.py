"""The units of a `planning` job: smaller studies replayed, and larger ones foreseen."""

import warnings
from contextlib import suppress
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings, Row
from analysis.jobs.work import Work
from analysis.kinds.planning.costs import Prices
from analysis.kinds.planning.designs import FEWEST_RATINGS, TRAIN_SHARE, power_grid
from analysis.kinds.shared.encoding import encode_cases
from analysis.kinds.shared.panel import Panel, panel_of
from analysis.kinds.shared.steps import typical_step
from analysis.metric_learning import NothingToLearn, NoTripletsError, triplet_loss
from analysis.metric_learning.constraints import Rule
from analysis.metric_learning.protocol import training_mask
from analysis.statistics.intervals import crossed_interval, proportion_interval
from analysis.statistics.power import Pilot, Size
from survey.rules.refusal import Refusal

MOST_SCORED = 50
MOST_SIMULATED_JUDGMENTS = 200_000
RULES: dict[str, Rule] = {"symmetric": "symmetric", "triplet": "paper"}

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
    held_out = {
        int(person): everyone[person][~train[panel.case[everyone[person]]]] for person in scored
    }

    # Larger designs extend smaller ones, so that their differences are not luck of the draw.
    random = np.random.default_rng(work.seed("draw", repeat))
    pools = [
        random.permutation(own[train[panel.case[own]]])
        for own in everyone
        if len(own) >= FEWEST_RATINGS
    ]
    pools = [pools[index] for index in random.permutation(len(pools))]
    rows = _losses(panel, X, held_out, {"repeat": repeat, "cases_each": 0, "participants": 0})
    for each, people in product(cases_each, participants):
        used = np.concatenate([pool[:each] for pool in pools[:people]])
        points = panel.fit_metric(X, used).transform(X) if len(used) > 2 else X
        design = {"repeat": repeat, "cases_each": each, "participants": people}
        rows += _losses(panel, points, held_out, design)
    return rows


def size_for_power(work: Work) -> dict[str, Any]:
    """The pilot's variances and the designs with enough power, cheapest first; or why none."""
    panel, column = panel_of(work), work.columns[work.parameters["effect_of"]]
    encoder, X = encode_cases(work, panel.cases, fit_scales=True)
    metric = panel.fit_metric(X)
    step = typical_step(column, panel.cases, work.answers.instrument.phrasing.get(column.name))
    if metric.fallback_reason_:
        return {"obstacle": metric.fallback_reason_}
    if not metric.model_.rater_freedom:
        return {"obstacle": "One participant cannot show how much people differ."}
    if not metric.model_.case_freedom:
        return {"obstacle": "The pilot has too few cases to show how much cases differ."}
    if step is None or not metric.model_.can_estimate(step.move(encoder)):
        return {"obstacle": f"“{column.title}” does not vary on its own in the pilot’s cases."}

    pilot, prices = Pilot.of(metric.model_, X, step.move(encoder)), Prices.of(work)
    effect = work.parameters["effect"]
    sizes = (
        pilot.smallest(effect, cases_each=each, cases=pool)
        for pool, each in power_grid(len(panel.cases), len(work.cases))
    )
    designs = [
        size._asdict() | {"power": pilot.power(size, effect)} | prices.of_design(*size[:2])
        for size in sizes
        if size
    ]
    designs.sort(key=lambda design: (design["cost"], design["cases"]))
    return {"pilot": asdict(pilot), "change": step.words, "designs": designs}


def check_power(work: Work, studies: list[int]) -> list[bool]:
    """Whether each of these simulated studies, of the cheapest size, detects the effect."""
    sized = work.output("size_for_power")
    if not sized.get("designs"):
        return []
    size = Size(*(sized["designs"][0][name] for name in Size._fields))
    if size.participants * size.cases_each > MOST_SIMULATED_JUDGMENTS:
        return []
    pilot, effect = Pilot(**sized["pilot"]), work.parameters["effect"]
    return [
        pilot.detects(size, effect, np.random.default_rng(work.seed("study", study)))
        for study in studies
    ]


def conclude(work: Work) -> Findings:
    losses = pd.DataFrame([row for rows in work.outputs("try_designs") for row in rows])
    if losses.empty:
        raise Refusal("Nobody’s held-out ratings differ enough to test a metric on.")
    prices, sized, cases = Prices.of(work), work.output("size_for_power"), len(panel_of(work).cases)
    pilot = Pilot(**sized["pilot"]) if "pilot" in sized else None
    rows = []
    for (each, people), own in losses.groupby(["cases_each", "participants"]):
        row = {"cases_each": each, "participants": people}
        for loss in RULES:
            grid = own.pivot(index="rater", columns="repeat", values=loss)
            row |= crossed_interval(grid, TRAIN_SHARE).within(0, 1).columns(loss)
        row["detectable"] = pilot.detectable(Size(people, each, cases)) if pilot else np.nan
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
        for place, design in enumerate(sized.get("designs", []))
    ]
    facts = {
        "euclidean": euclidean["symmetric"],
        "seconds_per_case": prices.seconds_per_case,
        "time_source": prices.time_source,
        "currency": prices.terms.currency,
        "participants": len(panel_of(work).participants),
        "cases": cases,
        "obstacle": sized.get("obstacle"),
        "change": sized.get("change"),
        "simulations": len(detected),
        "sds": pilot
        and {"raters": pilot.rater_sd, "cases": pilot.case_sd, "noise": pilot.noise_sd},
    }
    return Findings({"designs": designs, "power": power}, facts)


def _losses(
    panel: Panel, points: np.ndarray, held_out: dict[int, np.ndarray], design: Row
) -> list[Row]:
    rows = []
    for rater, own in held_out.items():
        losses = dict.fromkeys(RULES, np.nan)
        for name, rule in RULES.items() if len(own) > 2 else ():
            with suppress(NoTripletsError):
                losses[name] = triplet_loss(points[panel.case[own]], panel.rating[own], rule=rule)
        if not np.isnan(losses["symmetric"]):
            rows.append({**design, "rater": rater, **losses})
    return rows
