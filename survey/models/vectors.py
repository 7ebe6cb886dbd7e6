from django.db import models

from survey.models.case import CaseSet


class VectorSet(models.Model):
    """What one model makes of a column of texts or pictures.

    It gains cases as analyses need them, always at the same revision, and no vector ever changes.
    """

    class Kind(models.TextChoices):
        TEXT = "text"
        PICTURE = "picture"
        GIVEN = "given"  # by the researcher, for all the cases at once

    case_set = models.ForeignKey(CaseSet, models.CASCADE, "vector_sets", db_index=False)
    column = models.TextField()
    model = models.TextField()
    kind = models.CharField(max_length=10, choices=Kind)
    revision = models.CharField(max_length=64)
    dimensions = models.PositiveIntegerField()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["case_set", "column", "model"], name="vector_set_model")
        ]

    def __str__(self) -> str:
        return f"{self.column}:{self.model}"


class Vector(models.Model):
    vector_set = models.ForeignKey(VectorSet, models.CASCADE, "vectors", db_index=False)
    key = models.TextField()  # the case's
    numbers = models.BinaryField()  # little-endian float32

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vector_set", "key"], name="vector_key")]

    def __str__(self) -> str:
        return self.key
