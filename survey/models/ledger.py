from django.conf import settings
from django.db import models
from django.utils import timezone

from survey.models.participant import Participant
from survey.models.public_id import Addressable
from survey.models.study import Study


class PayoutBatch(Addressable):
    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    # Nobody, for the one batch that collects what the recruiter paid unasked.
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)
    paid_at = models.DateTimeField(null=True)
    # When its lines were last put before an owner, who may have pasted them.
    lines_shown_at = models.DateTimeField(null=True)
    # When an owner last said to pay it through the recruiter's API, unless that no longer stands.
    confirmed_at = models.DateTimeField(null=True)
    approvals_sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.public_id


class LedgerEntry(models.Model):
    """What a live participant earned, in minor units. A mistake is corrected by another entry."""

    class Kind(models.TextChoices):
        BASE = "base"
        SCREEN_OUT = "screen_out", "Screen-out"
        BONUS = "bonus"
        ADJUSTMENT = "adjustment"
        # What the recruiter pays for the submission, less the fee that is in the ledger.
        REWARD = "reward", "Difference in the recruiter’s reward"
        # What that reward falls short of the fee. It goes in the bonus line.
        TOP_UP = "top_up", "Rest of the base pay"

    study = models.ForeignKey(Study, models.CASCADE, related_name="ledger")
    # Entries outlive an erased participant, so that the totals stand.
    participant = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="ledger")
    # Which of the study's erasures took the participant, so that their entries stay together.
    erasure = models.PositiveIntegerField(null=True)
    kind = models.CharField(max_length=10, choices=Kind)
    amount = models.IntegerField()
    # A fee that goes out in the bonus line, and not by an approval or a screen-out code.
    as_bonus = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    batch = models.ForeignKey(PayoutBatch, models.RESTRICT, null=True, related_name="entries")
    created_at = models.DateTimeField(default=timezone.now)
    # When its line was shown for pasting, in a batch that was then discarded.
    shown_at = models.DateTimeField(null=True)
    # When an owner last said that it had not been paid.
    found_unpaid_at = models.DateTimeField(null=True)

    class Meta:
        # Every total looks for these, and there are few.
        indexes = [
            models.Index(fields=["study"], condition=models.Q(amount__lt=0), name="deductions")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["participant", "kind"],
                condition=models.Q(kind__in=["base", "screen_out", "bonus"]),
                name="earn_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.amount}"

    @property
    def is_fee(self) -> bool:
        """Base pay or a screen-out's, which no deduction reduces."""
        return self.kind in (self.Kind.BASE, self.Kind.SCREEN_OUT)

    @property
    def is_extra(self) -> bool:
        return self.kind in (self.Kind.BONUS, self.Kind.ADJUSTMENT)

    @property
    def in_bonus_line(self) -> bool:
        return self.as_bonus or self.is_extra


class Transfer(models.Model):
    """One person's bonus on its way. The row is committed before the recruiter is asked to pay."""

    class State(models.TextChoices):
        UNKNOWN = "unknown"
        ACCEPTED = "accepted"
        PAID = "paid"  # the recruiter's record shows it
        FAILED = "failed", "Not paid"

    batch = models.ForeignKey(PayoutBatch, models.CASCADE, related_name="transfers")
    participant = models.ForeignKey(
        Participant, models.SET_NULL, null=True, related_name="transfers"
    )
    amount = models.IntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.UNKNOWN)
    # The recruiter's id for those sent together. Empty if it was found to be paid already.
    reference = models.CharField(max_length=64, blank=True)
    # How many bonuses of this very amount they had before, so that one more is this one.
    alike_before = models.PositiveIntegerField(default=0)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["batch", "participant"],
                condition=~models.Q(state="failed"),
                name="transfer_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.amount}, {self.state}"


IS_UNKNOWN = models.Q(state=Transfer.State.UNKNOWN)
IS_UNSETTLED = IS_UNKNOWN | models.Q(state=Transfer.State.ACCEPTED)
HAS_FAILED = models.Q(state=Transfer.State.FAILED)


class Restoration(models.Model):
    """When this database came out of a backup. What it replaced may just have paid someone."""

    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.at)
