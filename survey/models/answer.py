"""What participants submitted.

An answer never changes, and goes only with an erasure. The page after advice adds its answers to
the case's judgment, and a later import may fill in what an imported participant's rows lack.
"""

from django.db import models

from survey.models.case import Case
from survey.models.participant import Participant
from survey.rules.shown import CHANGED_COLUMN

# Not a model's answer about a changed copy, which would pass for one about the case itself.
OF_THE_CASE = models.Q(shown__isnull=True) | ~models.Q(shown__has_key=CHANGED_COLUMN)


class Answer(models.Model):
    participant = models.ForeignKey(Participant, models.CASCADE, db_index=False)
    # The page's number in the participant's order, from 1. Imports may not know it.
    position = models.PositiveIntegerField(null=True)
    answers = models.JSONField()  # question key to option key, or to what was typed
    # What the case's id does not tell, as `survey.rules.shown` names it: advice, or drawn levels.
    shown = models.JSONField(null=True)
    seconds = models.FloatField(null=True)
    submitted_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Judgment(Answer):
    case = models.ForeignKey(Case, models.PROTECT, db_index=False)
    showing = models.PositiveSmallIntegerField(default=1)
    # Where several profiles were shown together: the task's number, and this one's place in it.
    task = models.PositiveIntegerField(null=True)
    profile = models.PositiveSmallIntegerField(null=True)
    advice_seconds = models.FloatField(null=True)  # on the case's second page

    class Meta:
        default_related_name = "judgments"
        constraints = [
            models.UniqueConstraint(fields=["participant", "case", "showing"], name="judge_once")
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.case}"


class Comparison(Answer):
    """A triplet, whose answer is the `chosen` side, or a pair with no anchor, and how `alike`.

    Of three cases, one may instead be `odd`: the first, which is kept as the anchor, or another.
    """

    anchor = models.ForeignKey(Case, models.PROTECT, null=True, db_index=False, related_name="+")
    left = models.ForeignKey(Case, models.PROTECT, db_index=False, related_name="+")
    right = models.ForeignKey(Case, models.PROTECT, db_index=False, related_name="+")
    selection = models.CharField(max_length=10)  # one of `SELECTIONS`
    showing = models.PositiveIntegerField(default=1)

    class Meta:
        default_related_name = "comparisons"
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="compare_once")
        ]

    def __str__(self) -> str:
        return f"{self.participant} on {self.left} and {self.right}"


class PageAnswer(Answer):
    """Any page that is no judgment: texts, checks, practice, or questions about the person."""

    kind = models.CharField(max_length=20)
    passed = models.BooleanField(null=True)

    class Meta:
        default_related_name = "page_answers"
        constraints = [
            models.UniqueConstraint(fields=["participant", "position"], name="submit_once")
        ]

    def __str__(self) -> str:
        return f"{self.participant}, page {self.position}"
