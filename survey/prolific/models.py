from datetime import date, timedelta

from django.conf import settings
from django.db import models

from survey.models.participant import Identity
from survey.models.public_id import Addressable
from survey.models.study import Study
from survey.prolific.replies import Listing
from survey.prolific.rules import day_paid_unasked

# Prolific pays a bonus "in the following minutes". Until then, its record proves nothing.
SETTLING_TIME = timedelta(hours=1)


class ProlificToken(models.Model):
    """An owner's token, encrypted, for the use of one study. No backup holds this table."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="prolific_tokens")
    given_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    sealed = models.TextField()
    checked_at = models.DateTimeField(null=True)
    projects = models.JSONField(default=dict)  # their names, by id

    def __str__(self) -> str:
        return f"Token for {self.study}"


class ProlificStudy(models.Model):
    """The study on Prolific that one here is linked to, as it was last read."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="prolific")
    remote_id = models.CharField(max_length=64, unique=True)
    content = models.JSONField()
    # Linked by the command, with the environment's token, which workers may then use too.
    uses_environment = models.BooleanField(default=False)
    is_move_due = models.BooleanField(default=False)  # Prolific is yet to hear of the study's state

    workspace = models.CharField(max_length=64, blank=True)
    currency = models.CharField(max_length=3, blank=True)
    cost = models.BigIntegerField(null=True)  # of every place, with fees and tax
    balance = models.BigIntegerField(null=True)

    requires_signature = models.BooleanField(default=False)
    keys = models.JSONField(default=list)  # kept here so that no participant waits on Prolific

    synced_at = models.DateTimeField(null=True)
    has_demographics = models.BooleanField(default=False)  # of the submissions as they now stand
    problem = models.TextField(blank=True)  # why the last sync fell short

    def __str__(self) -> str:
        return self.remote_id

    @property
    def listing(self) -> Listing:
        return Listing.model_validate(self.content)


class ProlificSubmission(Addressable):
    """It goes with its participant's recruiter id. One with neither is of an erased person."""

    link = models.ForeignKey(ProlificStudy, models.CASCADE, related_name="submissions")
    identity = models.ForeignKey(Identity, models.CASCADE, null=True, related_name="submissions")
    remote_id = models.CharField(max_length=64, blank=True)
    recruiter_id = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=30)  # in lower case, with spaces between words
    code = models.CharField(max_length=100, blank=True)
    completed_at = models.DateTimeField(null=True)
    return_requested_at = models.DateTimeField(null=True)

    # The total of their bonuses on Prolific, without a screen-out's reward, when it was last read.
    bonuses = models.IntegerField(default=0)
    # An owner's word on those: how much was for something else, or a total that was all pay.
    other_bonuses = models.IntegerField(default=0)
    vouched_for = models.IntegerField(null=True)

    def __str__(self) -> str:
        return self.public_id

    @property
    def paid_unasked_on(self) -> date | None:
        return day_paid_unasked(self.status, self.completed_at)


def link_of(study: Study) -> ProlificStudy | None:
    return ProlificStudy.objects.filter(study=study).select_related("study").first()
