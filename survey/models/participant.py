from datetime import datetime, timedelta
from typing import NamedTuple, Self

from django.conf import settings
from django.db import models
from django.db.models import Q, Sum
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from survey.models.protocol import Protocol
from survey.models.public_id import Addressable
from survey.models.study import Study
from survey.rules.recruiters import Recruit
from survey.rules.screening import is_known_time
from survey.rules.shown import model_name

# After this long without an answer a place is offered to others. Its holder may still finish.
STALE_AFTER = timedelta(minutes=30)
MANY_JUDGMENTS = 10_000
FAILED_CHECKS_FOR_CODE = 2  # so many get the code for failed attention checks


class Origin(models.TextChoices):
    LIVE = "live"
    PREVIEW = "preview"
    IMPORTED = "imported"
    SIMULATED = "simulated"
    MODEL = "model"  # a language model, asked here or imported


IS_PREVIEW = Q(origin=Origin.PREVIEW)
IS_SIMULATED = Q(origin=Origin.SIMULATED)
IS_MODEL = Q(origin=Origin.MODEL)
# They answered here in earnest. Only they take places and can be paid.
IS_LIVE = Q(origin=Origin.LIVE)
IS_PERSON = Q(origin__in=[Origin.LIVE, Origin.IMPORTED])


class Status(models.TextChoices):
    """How far they got: it says nothing of quality or pay."""

    STARTED = "started"
    FINISHED = "finished"
    SCREENED_OUT = "screened_out"
    WITHDRAWN = "withdrawn"


class Consent(models.TextChoices):
    GIVEN = "given"
    REVOKED = "revoked"  # at the recruiter
    RENEWED = "renewed"  # since then, by an owner's word. The recruiter's record stands


IS_REVOKED = Q(consent=Consent.REVOKED)


class Progress(NamedTuple):
    """The fields of a participant that answering changes. Every page reads and writes these."""

    status: str
    last_seen_at: datetime
    pages_done: int = 0
    cases_judged: int = 0
    checks_failed: int = 0
    is_timed: bool = True
    settled_slot: str = ""
    signals: str = "{}"  # as JSON
    is_replaced: bool = False  # which only a sync changes


def active() -> Q:
    """Started, and seen lately."""
    return Q(status=Status.STARTED, last_seen_at__gte=timezone.now() - STALE_AFTER)


def lapsed() -> Q:
    """Started here, and silent for too long."""
    return Q(status=Status.STARTED, last_seen_at__lt=timezone.now() - STALE_AFTER)


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def counted(self) -> Self:
        """Everyone but previews, which never enter data or pay."""
        return self.exclude(IS_PREVIEW)

    def without_models(self) -> Self:
        """Those whom fieldwork counts, screens and pays: people, and simulations of them."""
        return self.counted().exclude(IS_MODEL)

    def usable(self) -> Self:
        """Those who have not taken their answers back."""
        return self.exclude(IS_REVOKED | Q(status=Status.WITHDRAWN))

    def have_many_judgments(self) -> bool:
        """Whether reading or deleting them all is too much for one request."""
        return self.aggregate(all=Sum("cases_judged", default=0))["all"] > MANY_JUDGMENTS

    def holding_places(self) -> Self:
        return self.filter(Q(status=Status.FINISHED) | active())


class Participant(Addressable):
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    protocol = models.ForeignKey(Protocol, models.RESTRICT, related_name="participants")
    # What tables and pages call them: the public id, or an imported file's own id.
    key = models.TextField()
    # The secret in the resume link. Only those who answer in a browser have one.
    token = models.CharField(max_length=64, unique=True, null=True)  # noqa: DJ001
    origin = models.CharField(max_length=10, choices=Origin)
    status = models.CharField(max_length=12, choices=Status, default=Status.STARTED)
    condition = models.CharField(max_length=40, blank=True)
    demographics = models.JSONField(default=dict)

    # Running totals, so that no list of participants has to read their answers.
    pages_done = models.PositiveIntegerField(default=0)
    cases_judged = models.PositiveIntegerField(default=0)  # with their comparisons
    checks_failed = models.PositiveIntegerField(default=0)
    # The current page's slot as JSON, if their answers made it differ from the one in their order.
    settled_slot = models.TextField(blank=True, default="")
    is_tallied = models.BooleanField(default=False)  # whether a `Tally` counts them
    # Unfinished, and replaced by the recruiter, since they returned the study or timed out.
    is_replaced = models.BooleanField(default=False)
    # The names of the flags that their first `flags_cover` judgments raise.
    flags = models.CharField(max_length=200, blank=True, default="")
    flags_cover = models.PositiveIntegerField(default=0)
    signals = models.JSONField(default=dict)  # counts, as `survey.rules.signals` names them
    was_screened_out = models.BooleanField(default=False)  # before they withdrew
    consent = models.CharField(max_length=10, choices=Consent, default=Consent.GIVEN)
    # By an owner. Until they are paid they stay, like someone who withdrew.
    is_erased = models.BooleanField(default=False)
    # The latest override's verdict, if there is one.
    included_by_hand = models.BooleanField(null=True)

    started_at = models.DateTimeField(null=True)
    last_seen_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)  # from consent to completion, where known
    is_timed = models.BooleanField(default=True)  # False once the clock has stepped back on them

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="participant_key")]
        # With these, an enrolment reads nobody whom it does not concern.
        indexes = [
            models.Index(
                fields=["study", "origin", "is_tallied", "status", "last_seen_at"], name="places"
            ),
            models.Index(fields=["study", "origin", "started_at"], name="arrivals"),
        ]

    def __str__(self) -> str:
        if self.is_model:
            return f"{self.key} (language model)"
        return f"{self.key} (simulated)" if self.is_simulated else self.key

    @property
    def is_preview(self) -> bool:
        return self.origin == Origin.PREVIEW

    @property
    def is_simulated(self) -> bool:
        return self.origin == Origin.SIMULATED

    @property
    def is_model(self) -> bool:
        return self.origin == Origin.MODEL

    @property
    def model_name(self) -> str:
        return model_name(self.key, self.condition)

    @property
    def answered_here(self) -> bool:
        return self.origin in (Origin.LIVE, Origin.PREVIEW)

    @property
    def is_payable(self) -> bool:
        """Others' pay is worked out, but never owed."""
        return self.origin == Origin.LIVE

    @property
    def has_revoked_consent(self) -> bool:
        return self.consent == Consent.REVOKED

    @property
    def reached(self) -> str:
        """Their status, or for someone who withdrew after an ending, that ending."""
        if self.status != Status.WITHDRAWN:
            return self.status
        if self.finished_at:
            return Status.FINISHED
        return Status.SCREENED_OUT if self.was_screened_out else Status.WITHDRAWN

    @property
    def completion_code(self) -> str:
        """For the ending that they reached. Without one, it is the code that asks for a return."""
        codes = self.protocol.instrument.codes
        if self.reached == Status.FINISHED:
            inattentive = self.checks_failed >= FAILED_CHECKS_FOR_CODE
            return (inattentive and codes.failed_attention) or codes.completed
        return (self.reached == Status.SCREENED_OUT and codes.screened_out) or codes.no_consent

    @property
    def resume_path(self) -> str:
        return reverse("participant:page", args=[self.study.slug, self.token])

    @property
    def minutes(self) -> float | None:
        return self.seconds / 60 if is_known_time(self.seconds) else None


class PageOrder(models.Model):
    """The slots drawn at enrolment, kept apart so that participants' rows stay small."""

    participant = models.OneToOneField(
        Participant, models.CASCADE, primary_key=True, related_name="order"
    )
    slots = models.JSONField()

    def __str__(self) -> str:
        return f"Pages of {self.participant}"


class Tally(models.Model):
    """How many live participants hold a place in a condition, and how many have each case."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="tallies", db_index=False)
    condition = models.CharField(max_length=40, blank=True)
    people = models.PositiveIntegerField(default=0)
    cases = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "condition"], name="one_tally")]

    def __str__(self) -> str:
        return f"{self.people} in {self.condition or self.study}"


class Identity(models.Model):
    """The recruiter's ids, apart from all else so that they can be hidden or erased alone."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="identity")
    study = models.ForeignKey(Study, models.CASCADE, related_name="identities")
    recruiter_id = models.CharField(max_length=64)
    recruiter_study_id = models.CharField(max_length=64, blank=True)
    submission_id = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "recruiter_id"], name="enrol_once")]
        indexes = [models.Index("study", Lower("recruiter_id"), name="ids_in_any_case")]

    def __str__(self) -> str:
        return f"Identity of {self.participant}"

    @property
    def recruit(self) -> Recruit:
        return Recruit(self.recruiter_id, self.recruiter_study_id, self.submission_id)


class Trace(models.Model):
    """The salted digest of an erased id, kept only so that the id cannot come in again."""

    class Of(models.TextChoices):
        RECRUITER_ID = "recruiter_id"
        KEY = "key"
        RETURNED = "returned"  # the id of a submission, returned by someone who has no row

    study = models.ForeignKey(Study, models.CASCADE, related_name="traces", db_index=False)
    of = models.CharField(max_length=12, choices=Of)
    digest = models.CharField(max_length=64)
    # Whoever brings the very link with this digest is given their completion code again.
    link = models.CharField(max_length=64, blank=True)
    code = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="one_trace")]

    def __str__(self) -> str:
        return self.digest[:12]


class Override(models.Model):
    """A researcher's own verdict on inclusion. None hands the decision back to the policy."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="overrides")
    included = models.BooleanField(null=True)
    reason = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.reason
