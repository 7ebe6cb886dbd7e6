from typing import Any

from django import forms

from analysis.kinds.parameters import ParametersForm
from analysis.kinds.shared.groups import group_choices

CONDITION = "condition"
# Demographics have no schema, so their names are read from this many participants.
PARTICIPANTS_SCANNED = 200


class SummaryForm(ParametersForm):
    advanced = ("score_threshold",)

    compare_by = forms.ChoiceField(
        required=False,
        label="Compare participants by",
        help_text="Their condition, a background question, or an imported demographic.",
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
        instrument, columns = self.study.protocol.instrument, self.study.case_set.columns

        traits = {CONDITION: "Condition"} if instrument.conditions else {}
        traits |= {q.key: q.text for q in instrument.background_questions if q.type != "text"}
        described = self.study.participants.exclude(demographics={})[:PARTICIPANTS_SCANNED]
        names = {name for person in described for name in person.demographics}
        traits |= {name: name for name in sorted(names - set(traits))}
        default = CONDITION if instrument.conditions else ""
        self.offer("compare_by", [("", "Nothing"), *traits.items()], default)

        groups = group_choices(columns)
        self.offer("group", groups, groups[0][0])
        scores = [
            *((column.name, column.title) for column in self.study.case_set.scores),
            ("", "None"),
        ]
        self.offer("score", scores, scores[0][0])
