"""The `summary` kind, and its form."""

from typing import Any

from django import forms

from analysis.jobs.kinds import Correction, Kind
from analysis.kinds.shared import needs
from analysis.kinds.shared.chances import ChanceForm
from analysis.kinds.shared.groups import CONDITION, group_choices, trait_choices
from analysis.kinds.shared.seen import columns_seen, drawn_names, worded_names
from analysis.kinds.summary.dashboard import dashboard

CASES_HELD_FIXED = Correction(
    "Its intervals for participants treated the cases as fixed, so they are too narrow and do not "
    "compare with a score’s. Its estimates stand unless the outcomes are “high” and “low”, where "
    "it swapped the error rates and inverted a score’s accuracy.",
    tables=[
        f"{estimate}_{end}"
        for estimate in (
            *("judges.accuracy", "errors_by_group.fpr", "errors_by_group.fnr"),
            *("comparison.mean", "comparison.difference"),
        )
        for end in ("low", "high")
    ],
)

UNGUARDED_COMPARISONS = Correction(
    "It named differences without allowing for the number of tests, for dropout, or for a "
    "condition added later, and some of its intervals were too narrow. It could take an outcome in "
    "words the wrong way round, which inverts the error rates and a score’s accuracy.",
    tables=[
        *("questions.mean_low", "questions.mean_high", "judges", "paired", "errors_by_group"),
        *("comparison", "probabilities", "probability_differences", "calibration", "learning"),
        *("learning_trend", "probability_comparison"),
    ],
)


class SummaryForm(ChanceForm):
    field_order = ["compare_by", "probability", "group", "score", "score_threshold", "chance_of"]
    advanced = ("score_threshold", "chance_of")

    compare_by = forms.ChoiceField(
        required=False,
        label="Compare participants by",
        help_text="Their condition, a background question, or an imported demographic.",
    )
    probability = forms.ChoiceField(
        required=False,
        label="Probability to score",
        help_text="The question that asks for the chance of the outcome.",
    )
    group = forms.ChoiceField(
        required=False, label="Error rates by", help_text="The groups of cases to compare."
    )
    score = forms.ChoiceField(
        required=False,
        label="Score to compare with",
        help_text="An algorithm’s score, whose accuracy is shown beside the participants’.",
    )
    score_threshold = forms.FloatField(
        required=False,
        label="Score threshold",
        help_text=(
            "Scores above this predict the outcome. Empty means the median, or a half for a "
            "probability."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        traits = trait_choices(self.study)
        usual = CONDITION if CONDITION in traits else ""
        self.offer("compare_by", [("", "Nothing"), *traits.items()], usual)
        instrument = self.study.protocol.instrument
        chances = [q for q in instrument.case_parts if q.type == "probability"]
        likely = [q for q in chances if q.chance_of] or [q for q in chances if q.role == "rating"]
        likely.sort(key=lambda question: question.role != "rating")
        choices = [*((question.key, question.title) for question in chances), ("", "None")]
        self.offer("probability", choices, likely[0].key if likely else "")
        if not (chances and self.study.case_set.outcome):
            for name in ("probability", "chance_of"):
                self.fields[name].widget = forms.HiddenInput()
        if not (chances or instrument.with_role("decision")):  # nothing is judged by the outcome
            self.ask_about(self.study.case_set, None)
        columns = columns_seen(self.study.case_set.columns, instrument)
        # Only `effects` can tell a level from the sample of wordings that stood for it.
        plain = (one for name, one in columns.items() if name not in worded_names(instrument))
        groups = group_choices(plain, first=drawn_names(instrument))
        self.offer("group", groups, groups[0][0])
        if not (instrument.with_role("decision") and self.study.case_set.outcome):
            self.fields["group"].widget = forms.HiddenInput()
        scores = [
            *((column.name, column.title) for column in self.study.case_set.scores),
            ("", "None"),
        ]
        self.offer("score", scores, scores[0][0])


SUMMARY = Kind(
    key="summary",
    title="Summary",
    description=(
        "How participants decided, how often they were right, how far they agreed, who they "
        "were, and how conditions differ."
    ),
    question="How did people answer, and how often were they right?",
    needs=[needs.participants],
    form=SummaryForm,
    runner="analysis.kinds.summary.runner",
    dashboard=dashboard,
    describes=["questionnaire", "demographics"],
    corrections=[CASES_HELD_FIXED, UNGUARDED_COMPARISONS],
)
