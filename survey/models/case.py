from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone

from survey.models.public_id import Addressable
from survey.rules.columns import Column

SIMULATED_CASES = "simulated-defendants"


class CaseSet(Addressable):
    """A table of cases. It never changes once stored, and `digest` is the hash of its content.

    Except one that `is_drawn`: it belongs to one study, and gains each profile that is drawn there.
    And a column that does not say which of its two values is the event may be told, once.
    """

    name = models.SlugField(max_length=60)
    # Built-in public data has no owner, and every researcher may use it.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="case_sets"
    )
    credit = models.TextField(blank=True)
    column_specs = models.JSONField()
    size = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    is_drawn = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="case_set_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(Column.parse, self.column_specs))

    @cached_property
    def has_pictures(self) -> bool:
        return any(column.type == "picture" for column in self.columns)

    @property
    def is_simulated(self) -> bool:
        """The demo's, where the public data cannot be had, or a copy that a package brought."""
        return self.name.startswith(SIMULATED_CASES)

    @property
    def scores(self) -> list[Column]:
        return [c for c in self.columns if c.role == "score" and c.type == "number"]

    @property
    def outcome(self) -> Column | None:
        return next((column for column in self.columns if column.role == "outcome"), None)


class Case(models.Model):
    case_set = models.ForeignKey(CaseSet, models.CASCADE, related_name="cases", db_index=False)
    key = models.TextField()  # the case file's own id
    values = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case_set", "key"], name="case_key")]

    def __str__(self) -> str:
        return self.key


class Picture(Addressable):
    """A JPEG file that a case set's values, or a study's texts, refer to by `name`."""

    case_set = models.ForeignKey(CaseSet, models.CASCADE, related_name="pictures", db_index=False)
    name = models.TextField()
    digest = models.CharField(max_length=64)  # of the stored file
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    file = models.CharField(max_length=200, blank=True)  # none, if a package came without it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case_set", "name"], name="picture_name")]

    def __str__(self) -> str:
        return self.name
