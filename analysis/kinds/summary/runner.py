"""The summary is one unit: every table is a few passes over the judgments."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.jobs.results import Findings
from analysis.jobs.work import Work
from analysis.kinds.shared.comparing import mark_clear
from analysis.kinds.shared.outcomes import marks_of, outcomes_of, positive_of
from analysis.kinds.shared.seen import cases_seen, drawn_titles, groups_seen
from analysis.kinds.summary import background, decisions, descriptives
from analysis.kinds.summary.comparison import ParticipantGroups, compare_participants
from analysis.kinds.summary.probabilities import beside_score, score_probabilities
from analysis.snapshots.answers import Answers, values_of
from analysis.statistics.discrimination import natural_threshold

PUT_INTO_WORDS = ("paired", "error_gaps", "comparison", "probability_comparison", "learning_trend")


def conclude(work: Work) -> Findings:
    answers, parameters, cases = work.answers, work.parameters, work.cases
    instrument, decision = answers.instrument, answers.instrument.with_role("decision")
    outcomes = outcomes_of(work)
    judgments = _describe(answers, outcomes)

    facts: dict[str, Any] = {
        "participants": len(answers.participants),
        "judgments": len(judgments),
        "cases": judgments["case"].nunique(),
        "decision": decision and {"text": decision.text, "yes": decision.affirmative.label},
        "has_stages": instrument.has_advice or instrument.has_feedback,
        "scored": {one.key: one.text for one in instrument.background_questions if one.has_score},
        "drawn": drawn_titles(work),
    }
    guesses, judges, paired, errors, gaps = {}, [], [], [], []
    outcome = work.job.case_set.outcome
    if decision and outcome and judgments["right"].notna().any():
        known = outcomes[outcomes.index.isin(judgments.dropna(subset="right")["case"])]
        truth = decisions.CaseOutcomes(decision, known, positive_of(work, outcome))
        facts["alarm"] = truth.alarm.label
        facts["all_clear"] = next(one.label for one in decision.options if one != truth.alarm)
        if (name := parameters["score"]) and cases[name].notna().any():
            threshold = parameters["score_threshold"]
            threshold = (
                natural_threshold(cases[name].dropna().to_numpy())
                if threshold is None
                else threshold
            )
            scores = cases.loc[known.index, name].dropna()
            guesses[f"{work.columns[name].title} above {threshold:g}"] = scores > threshold
        judges, paired = truth.judges(judgments, guesses), truth.paired(judgments, guesses)
        if parameters["group"]:
            seen = groups_seen(work, judgments, parameters["group"])
            errors, gaps = truth.errors(judgments, guesses, seen), truth.error_gaps(judgments, seen)

    groups, rating = ParticipantGroups.of(work), instrument.with_role("rating")
    facts["arms"] = groups.arms.facts() if groups and groups.arms else None
    chances, facts["probability"] = score_probabilities(work, groups)
    # Drawn profiles are no sample of anything but the design, which `effects` checks them against.
    sampled = () if instrument.draws_profiles else work.columns.values()
    tables = {
        "questions": list(descriptives.questions(answers)),
        "distribution": list(descriptives.distribution(answers)),
        "decision_by_rating": decisions.by_rating(judgments, rating),
        "accuracy": decisions.accuracy(judgments, answers.participants["origin"]),
        "judges": judges,
        "paired": paired,
        "errors_by_group": errors,
        "error_gaps": gaps,
        "agreement": descriptives.agreement(answers, cases_seen(work, judgments)[1]),
        "comparison": compare_participants(judgments, groups, rating) if groups else [],
        "timing": descriptives.timing(answers.showings),
        "sample": descriptives.sample(cases, judgments["case"].unique(), sampled),
        "questionnaire": list(background.questionnaire(answers)),
        "demographics": list(background.demographics(answers)),
        **chances,
    }
    claims = [row for name in PUT_INTO_WORDS for row in tables[name]]
    mark_clear([*claims, *beside_score(tables["probability_differences"])])
    facts["tasks"] = answers.tasks.groupby(answers.showings["participant"]).nunique().sum()
    facts["median_seconds"] = answers.showings["seconds"].dropna().median()
    facts["median_minutes"] = answers.participants["seconds"].dropna().median() / 60
    return Findings(tables=tables, facts=facts)


def _describe(answers: Answers, outcomes: pd.Series) -> pd.DataFrame:
    """A row per judgment: `rating`, `confident`, `decision`, `yes` and `right`, NaN if unknown."""
    instrument, shown = answers.instrument, answers.judgments
    described = shown[["participant", "case"]].assign(
        rating=np.nan, confident=np.nan, decision=None, yes=np.nan, right=np.nan
    )
    if rating := instrument.with_role("rating"):
        described["rating"] = values_of(shown, rating)
        described["band"] = descriptives.banded(shown, rating)
    if confidence := instrument.with_role("confidence"):
        middle = sum(confidence.ends) / 2
        is_high = {key: float(number > middle) for key, number in confidence.numbers.items()}
        described["confident"] = shown[confidence.key].map(is_high).astype(float)
    if decision := instrument.with_role("decision"):
        described["decision"], described["yes"] = shown[decision.key], values_of(shown, decision)
        described["right"] = marks_of(answers, outcomes)
    return described
