from django.contrib.auth.models import AbstractUser
from django.db import models
from knox.models import AuthToken

from survey.models.public_id import Addressable


class User(AbstractUser):
    """A researcher. Participants have no accounts."""

    class Meta:
        verbose_name = "researcher"


class Grant(Addressable):
    """An API token's name and reach. Knox stores the token itself, as a hash."""

    token = models.OneToOneField(AuthToken, models.CASCADE, related_name="grant")
    name = models.CharField(max_length=80)
    read_only = models.BooleanField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name


class FormPost(models.Model):
    """A researcher's form that was sent a moment ago, so that a double click counts once."""

    digest = models.CharField(max_length=64, unique=True)
    location = models.TextField(blank=True)  # where it led, once it is done
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
