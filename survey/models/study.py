import secrets
from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from survey.models.case import CaseSet
from survey.rules.recruiters import RECRUITERS, Recruiter, recruiter_of
from survey.rules.screening import ScreeningPolicy

if TYPE_CHECKING:
    from survey.models.protocol import Protocol


def new_salt() -> str:
    return secrets.token_hex(16)


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    case_set = models.ForeignKey(CaseSet, models.PROTECT, related_name="studies")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    quota = models.PositiveIntegerField(null=True, blank=True)
    screening = models.JSONField()
    credit = models.TextField(blank=True)  # for judgments that others collected
    has_tasks = models.BooleanField(default=False)  # whether any judgment was given one
    erased_count = models.PositiveIntegerField(default=0)
    # For the digests of erased ids. Unlike the secret key, it goes along in a backup.
    salt = models.CharField(max_length=32, default=new_salt)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("admin:study", args=[self.slug])

    @cached_property
    def protocol(self) -> "Protocol":
        """The version that new participants get."""
        return self.protocols.latest("version")

    @property
    def recruiter(self) -> Recruiter:
        """The design's. A study that has turned to an anonymous link still deals with its last."""
        current = recruiter_of(self.protocol.instrument)
        return current if current.has_ids else self.recruiter_in_use or current

    @property
    def recruiter_in_use(self) -> Recruiter | None:
        """The one whose people's ids it holds, or to which it is linked."""
        sent = self.identities.filter(participant__origin="live")
        name = sent.values_list("participant__protocol__content__recruiter", flat=True).first()
        known = (kind(self.protocol.instrument) for kind in RECRUITERS.values())
        return next((one for one in known if one.name == name or one.is_linked(self)), None)

    @cached_property
    def recruits(self) -> bool:
        """Whether people take part in it here, or did. Its answers may all be from elsewhere."""
        if self.state != self.State.CLOSED:
            return True
        return self.participants.filter(origin="live").exists() or bool(self.recruiter_in_use)

    @property
    def pays(self) -> bool:
        """Whether anyone can be owed money or credit."""
        return (self.recruits and self.recruiter.has_ids) or self.ledger.exclude(amount=0).exists()

    @property
    def policy(self) -> ScreeningPolicy:
        return ScreeningPolicy.parse(self.screening)

    @property
    def has_partial_import(self) -> bool:
        return self.imports.filter(is_partial=True).exists()

    @property
    def trait_wording(self) -> dict[str, str]:
        """The questions behind imported background, by its column, where the files gave them."""
        each = self.imports.filter(is_undone=False).values_list("trait_wording", flat=True)
        return {trait: text for wording in each for trait, text in wording.items()}


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    ANALYST = "analyst"
    OWNER = "owner"

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_each")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} of {self.study}"


class Activity(models.Model):
    """A line in a study's log of who changed, exported or paid what."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="activity")
    # Empty when a participant acted.
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.text
