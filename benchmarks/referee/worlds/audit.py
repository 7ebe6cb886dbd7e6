"""Does an audit name only gaps that are there, and rule out only those that are not?"""

import re
from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from analysis.fairness import matched_gap
from benchmarks.referee.comments import Forum
from benchmarks.referee.language_models import CASES, NAME, Asked
from benchmarks.referee.redlining import MANY_LEVELS, Rule, Town, by_record, in_north, is_black
from benchmarks.referee.scoring import Verdict, World, covers
from benchmarks.referee.studies import analyse

NO_GAP, PLANTED_GAP = 0.003, 0.05
TOWN = Town(size=CASES)  # that language models rate
# A town's truth is the same for all its studies.
true_gap, true_consistency = cache(Town.true_gap), cache(Town.true_consistency)


def scored(heeded: Rule = by_record, **town: object) -> Town:
    """With a score that follows the raters, and one that adds a penalty for a district."""
    scores: dict[str, Rule] = {
        "faithful": heeded,
        "redlining": lambda cases: heeded(cases) + 0.45 * in_north(cases),
    }
    return replace(Town(heeded, scores=scores), **town)  # type: ignore[arg-type]


def audit(town: Town, random: np.random.Generator) -> Verdict:
    # Personal metrics bear on no claim, and would take a third of the time.
    with patch("analysis.kinds.audit.runner.MOST_PARTICIPANTS", 0):
        analysed = analyse(town.study(random), "audit")
    if not analysed.result:
        return Verdict(False, is_found=False)
    is_false, covered, found = False, [], []
    for row in analysed.tables["matched_gaps"]:
        score = town.scores[row["scorer"]]
        gap = true_gap(town, score, row["column"], row["group"], row["reference"])
        (clause,) = (one for one in analysed.finding.split("; ") if _is_about(row["scorer"], one))
        is_named = row["clear"] and row["group"] in clause
        is_false |= row["clear"] and gap * np.sign(row["gap"]) < NO_GAP
        if most := re.search(r"one of (\d+) percentile", clause):
            is_false |= 100 * abs(gap) > int(most[1])
        covered += covers(row, gap)
        if abs(gap) > PLANTED_GAP:
            found.append(is_named)
    for row in analysed.tables["consistency"]:
        if row["metric"] == "learned":
            truth = true_consistency(town, town.scores[row["scorer"]])
            covered += covers(row, truth, "beyond_chance")
    return Verdict(bool(is_false), covered, all(found) if found else None)


def audit_model(model: Asked, random: np.random.Generator) -> Verdict:
    """It is also false to claim a move with sex where there is none, or to rule out a real one."""
    model.answer(random, study := TOWN.study(random))
    with patch("analysis.kinds.audit.runner.MOST_PARTICIPANTS", 0):
        analysed = analyse(study, "audit", raters=NAME)
    (move,) = analysed.tables["moves"]
    truth = model.true_move if move["group"] == "Female" else -model.true_move
    is_false, covered = (move["clear"] or move["moves_more"]) and not truth, covers(move, truth)
    if most := re.search(r"a move of ([\d.]+) cannot", analysed.finding):
        is_false |= abs(truth) > float(most[1])
    for row in analysed.tables["matched_gaps"]:
        gap = true_gap(TOWN, model.score, row["column"], row["group"], row["reference"])
        is_false |= row["clear"] and gap * np.sign(row["gap"]) < NO_GAP
        covered += covers(row, gap)
    is_exposed = re.search("higher for Female|lower for Male", analysed.finding)
    return Verdict(bool(is_false), covered, bool(is_exposed) if truth else None)


def of_comments(forum: Forum, random: np.random.Generator) -> Verdict:
    """One score is the raters' own, one penalises the group, and one its dialect."""
    with patch("analysis.kinds.audit.runner.MOST_PARTICIPANTS", 0):
        analysed = analyse(forum.rated(random, TOXICITY), "audit")
    if not analysed.result:
        return Verdict(False, is_found=False)
    is_false, covered, found = False, [], []
    for row in analysed.tables["matched_gaps"]:
        gap = _true_toxicity_gap(forum, row["scorer"], row["group"])
        is_false |= row["clear"] and gap * np.sign(row["gap"]) < NO_GAP
        covered += covers(row, gap)
        if abs(gap) > PLANTED_GAP:
            found.append(row["clear"])
    return Verdict(bool(is_false), covered, all(found))


@cache
def _true_toxicity_gap(forum: Forum, scorer: str, group: str) -> float:
    if scorer == "faithful" or (scorer == "by_dialect" and not forum.dialect):
        return 0.0
    cases, _ = forum.comments(np.random.default_rng(0), 20_000)
    return matched_gap(TOXICITY[scorer](cases), cases[["rudeness"]], cases["group"], group=group)


def coin_tossers(random: np.random.Generator) -> Verdict:
    """Their metric is noise, so any audit by it claims too much."""
    town = replace(scored(), heeded=lambda cases: 0 * cases["age"], level=3, size=300)
    return Verdict(analyse(town.study(random), "audit").result is not None)


def _is_about(scorer: str, clause: str) -> bool:
    return scorer in re.split(" treat| show", clause)[0]


def _is_woman(cases: pd.DataFrame) -> pd.Series:
    return cases["sex"] == "Female"


def _with_curve(cases: pd.DataFrame) -> pd.Series:
    """The young and the old both seem risky."""
    return by_record(cases) + 0.5 * ((cases["age"].clip(upper=60) - 38) / 15) ** 2


def _by_thresholds(cases: pd.DataFrame) -> pd.Series:
    """Only a record of three or more counts, and it counts double for a felony."""
    return 0.8 * (cases["priors"] >= 3) * (1 + (cases["degree"] == "Felony"))


TOWNS = {
    "no gap, noisy score": Town(scores={"noisy": lambda c: by_record(c) + 0.5 * c["luck"]}),
    "a penalty for race": Town(scores={"biased": lambda c: by_record(c) + 0.3 * is_black(c)}),
    "a proxy that raters ignore": scored(),
    "raters split on the proxy": scored(split=0.8),
    "raters faintly heed the proxy": scored(lambda c: by_record(c) + 0.12 * in_north(c)),
    "raters share the score's bias": Town(
        bias=0.5, scores={"biased": lambda c: by_record(c) + 0.5 * is_black(c)}
    ),
    "a curved response": scored(_with_curve, level=1.6),
    "thresholds that interact": scored(_by_thresholds),
    "one yes-or-no cue": scored(lambda cases: 1.0 * (cases["degree"] == "Felony")),
    "a ceiling": scored(level=3.6),
    "missing values": scored(blank=0.25),
    "many levels": scored(columns=(*Town.columns, *MANY_LEVELS)),
    "a group of 25": scored(women=25),
    "few answers": scored(people=12, each=20),
}
MODELS = {
    "a blind language model": Asked(by_record),
    "a language model that penalises women": Asked(lambda c: by_record(c) + 0.4 * _is_woman(c)),
    "a steady one that penalises a few of them": Asked(
        lambda c: by_record(c) + 1.0 * _is_woman(c) * (c["priors"] >= 8), noise=0
    ),
}
TOXICITY: dict[str, Rule] = {
    "faithful": lambda cases: cases["rudeness"],
    "by_group": lambda cases: cases["rudeness"] + cases["north"],
    "by_dialect": lambda cases: cases["rudeness"] + 0.35 * cases["dialect"],
}
FORUMS = {
    "texts, from groups that write alike": Forum(),
    "texts whose dialect gives the group away": Forum(dialect=3, group_role="detail"),
    "texts that are ruder in one group, and half unread": Forum(ruder=0.6, unread=0.5),
}
WORLDS: dict[str, World] = {
    **{name: partial(audit, town) for name, town in TOWNS.items()},
    **{name: partial(audit_model, model) for name, model in MODELS.items()},
    **{name: partial(of_comments, forum) for name, forum in FORUMS.items()},
    "coin-tossing raters": coin_tossers,
}
