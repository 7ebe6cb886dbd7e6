"""A name for the user model in annotations, since `survey` cannot import the project."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from likewise.accounts.models import User as Researcher
else:
    from django.contrib.auth.models import AbstractUser as Researcher

__all__ = ["Researcher"]
