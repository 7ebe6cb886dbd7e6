"""The `advice` kind, and its form."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from django import forms

from analysis.jobs.kinds import Correction, Kind, Stages
from analysis.kinds.advice.dashboard import dashboard
from analysis.kinds.advice.judgments import (
    CUTS,
    as_answers,
    before_and_after,
    check_scale,
    looks_unscaled,
)
from analysis.kinds.shared import needs
from analysis.kinds.shared.chances import ChanceForm
from analysis.kinds.shared.groups import group_choices
from analysis.kinds.shared.seen import columns_seen, drawn_names
from analysis.snapshots.answers import Answers
from survey.models import Study
from survey.rules.instrument import Instrument
from survey.rules.questions import Question
from survey.rules.refusal import Refusal
from survey.rules.shown import ADVICE

CASES_SCANNED = 2_000
# How an imported file may name the answer that came after the advice.
LATER = re.compile(r"final|after|post|revised|second", re.IGNORECASE)
NEEDS_QUESTIONS = (
    "It needs a scale, number, probability or decision that was asked both without advice and "
    "after it."
)
PLAIN_RATIO = Correction(
    "Its weight was the plain ratio, which noise alone can put near a half, and its corrected "
    "weight took hedging for influence. It named differences without allowing for the number of "
    "tests or for dropout. It could take an outcome in words the wrong way round.",
    tables=["influence", "moves", "scores", "differences", "quality", "groups", "conditions"],
)


class AdviceForm(ChanceForm):
    field_order = ["first", "final", "advice", *CUTS, "group", "chance_of"]
    advanced = ("chance_of",)
    named_by = ("advice",)

    first = forms.ChoiceField(
        label="The answer without advice", error_messages={"required": NEEDS_QUESTIONS}
    )
    final = forms.ChoiceField(
        label="The answer after advice",
        error_messages={"required": "Choose the question that was asked after the advice."},
    )
    advice = forms.ChoiceField(required=False, help_text="It must be on the scale of the answers.")
    yes_from = forms.FloatField(
        required=False,
        label="Count scores as a yes from this value up",
        help_text="Only for a decision, where the advice is a score and not a yes or a no.",
    )
    yes_below = forms.FloatField(required=False, label="Or count scores as a yes below this value")
    group = forms.ChoiceField(
        required=False,
        label="Compare cases by",
        help_text="Whether people move further for one group of cases than for another.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        instrument, case_set = self.study.protocol.instrument, self.study.case_set
        questions = [
            (q.key, q.title) for q in instrument.case_parts if q.is_quantity or q.is_binary
        ]
        for name, key in zip(("first", "final"), _likely_questions(instrument), strict=True):
            self.offer(name, questions if key else [("", "Choose…"), *questions], key)

        types = ["number"]
        if _has_two_answers(instrument, _decisions(instrument)):
            types.append("category")
        else:
            for name in CUTS:
                self.fields[name].widget = forms.HiddenInput()
        usable = [c for c in case_set.columns if c.type in types and c.role != "outcome"]
        likely = [c for c in usable if "advice" in c.name.casefold()] or case_set.scores
        default = likely[0].name if len(likely) == 1 and not instrument.has_advice else ""
        nothing = "The advice that was shown" if instrument.has_advice else "Choose…"
        self.offer("advice", [("", nothing), *((c.name, c.title) for c in usable)], default)

        columns = columns_seen(case_set.columns, instrument)
        groups = group_choices(columns.values(), first=drawn_names(instrument))
        self.offer("group", groups, groups[0][0])

    def clean(self) -> dict[str, Any]:
        chosen, instrument = self.cleaned_data, self.study.protocol.instrument
        if self.errors:
            return chosen
        first, final = (instrument.question(chosen[name]) for name in ("first", "final"))
        assert first is not None
        assert final is not None
        if not _are_alike(first, final):
            self.add_error("final", "The two must be of one type, with the same ends and outcome.")
        elif first.after_advice or (first == final and not _is_first_somewhere(instrument)):
            self.add_error("first", "Choose a question that was asked before the advice.")
        elif instrument.has_advice and final not in _asked_after_advice(instrument):
            self.add_error("final", "No condition asks this question after advice.")
        elif cuts := [name for name in CUTS if chosen[name] is not None and not final.is_binary]:
            self.add_error(cuts[0], "Leave this empty unless the answers are decisions.")
        elif all(chosen[name] is not None for name in CUTS):
            self.add_error("yes_below", "Give one of these two values, and leave the other empty.")
        elif chosen["advice"]:
            try:
                self._check_column(chosen["advice"], final)
            except Refusal as refusal:
                self.add_error("advice", str(refusal))
        elif not instrument.has_advice:
            self.add_error("advice", "This study showed no advice, so choose the column with it.")
        return chosen

    def _check_column(self, name: str, question: Question) -> None:
        case_set = self.study.case_set
        cases = case_set.cases.order_by("pk").values_list("values", flat=True)[:CASES_SCANNED]
        column = pd.Series([values[name] for values in cases])
        check_scale(advice := as_answers(column, question, self.cleaned_data), question)
        is_percent = any(one.name == name and one.unit == "%" for one in case_set.columns)
        if looks_unscaled(advice, question) and not is_percent:
            raise Refusal(
                "This column never passes 10, so it seems to hold deciles or fractions, where the "
                "answers run to 100. If it does hold percentages, import them with a % sign."
            )


def _quantities(instrument: Instrument) -> list[Question]:
    usable = [q for q in instrument.case_parts if q.is_quantity and q.role != "confidence"]
    return sorted(usable, key=lambda question: (question.role != "rating", not question.chance_of))


def _decisions(instrument: Instrument) -> list[Question]:
    return [question for question in instrument.case_parts if question.is_binary]


def _likely_questions(instrument: Instrument) -> tuple[str, str]:
    """The keys of the first and final answers, or none where that would be a guess."""
    usable = _quantities(instrument)
    if not _has_two_answers(instrument, usable):
        usable = _decisions(instrument)
    pairs = _likely_pairs(instrument, usable)
    return pairs[0] if pairs else ("", "")


def _has_two_answers(instrument: Instrument, usable: Sequence[Question]) -> bool:
    if instrument.has_advice:
        return bool(_likely_pairs(instrument, usable))
    # An imported study may hold both answers, and the advice as a column.
    return any(one != other for one, other in _pairs(usable, usable))


def _likely_pairs(instrument: Instrument, usable: Sequence[Question]) -> list[tuple[str, str]]:
    if instrument.has_advice:
        finals = [question for question in usable if question in _asked_after_advice(instrument)]
        pairs = _pairs([question for question in usable if not question.after_advice], finals)
        pairs.sort(key=lambda pair: pair[0] == pair[1])
    else:
        later = [question for question in usable if LATER.search(question.key)] or usable[1:2]
        pairs = _pairs([question for question in usable if question not in later], later)
        if len(pairs) > 1:
            return []
    return pairs


def _pairs(firsts: Sequence[Question], finals: Sequence[Question]) -> list[tuple[str, str]]:
    return [(one.key, other.key) for one in firsts for other in finals if _are_alike(one, other)]


def _are_alike(first: Question, final: Question) -> bool:
    events = {first.predicts.casefold(), final.predicts.casefold()} - {""}
    if first.is_binary and final.is_binary and first.affirmative.key != final.affirmative.key:
        return False
    return (first.type, first.ends) == (final.type, final.ends) and len(events) < 2


def _asked_after_advice(instrument: Instrument) -> list[Question]:
    advised = (arm for arm in instrument.arms if instrument.advice_for(arm))
    return [question for arm in advised for question in instrument.stages_for(arm)[-1]]


def _is_first_somewhere(instrument: Instrument) -> bool:
    """Then one question can serve for both, being asked without advice in another condition."""
    return any(one and one.shown == "first" for one in map(instrument.advice_for, instrument.arms))


def _advises_in_percent(instrument: Instrument) -> bool:
    advice = filter(None, map(instrument.advice_for, instrument.arms))
    return any(one.values or one.times == 100 or "%" in one.text for one in advice)


def _needs_two_answers(study: Study) -> str:
    instrument = study.protocol.instrument
    if _has_two_answers(instrument, [*_quantities(instrument), *_decisions(instrument)]):
        return ""
    if instrument.has_advice:
        return NEEDS_QUESTIONS
    return "It needs an answer from before advice and one from after it, and this study has none."


def plan(parameters: dict[str, Any], answers: Answers | None) -> Stages:
    assert answers is not None
    given = before_and_after(answers, parameters)
    for name, when in (("first", "without the advice"), ("final", "after the advice")):
        if given[name].isna().all():
            raise Refusal(
                f"No included participant answered {when}, so there is nothing to compare. "
                "The summary describes the answers that there are."
            )
    if not parameters["advice"]:
        final = answers.instrument.question(parameters["final"])
        assert final is not None
        shown = as_answers(answers.shown.get(ADVICE, pd.Series()), final, parameters)
        check_scale(shown, final)
        if looks_unscaled(shown, final) and not _advises_in_percent(answers.instrument):
            raise Refusal(
                "The advice never passes 10, so it seems to be deciles or fractions, where the "
                "answers run to 100. Choose a column that has it in percent. The summary describes "
                "the answers without it."
            )
    return []


ADVICE_TAKING = Kind(
    key="advice",
    title="Advice",
    description=(
        "See how far advice moves people, whether it makes them more accurate, whether they can "
        "tell good advice from bad, and whether they follow it further for some cases."
    ),
    question="Do they follow advice, and does it help them?",
    needs=[_needs_two_answers, needs.participants],
    form=AdviceForm,
    runner="analysis.kinds.advice.runner",
    plan=plan,
    dashboard=dashboard,
    corrections=[PLAIN_RATIO],
)
