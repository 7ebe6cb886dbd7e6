import secrets

from django.db import models

_LETTERS = "abcdefghjkmnpqrstuvwxyz"


def new_public_id() -> str:
    """A random id. It starts with a letter so that no spreadsheet takes it for a number."""
    rest = (secrets.choice(_LETTERS + "23456789") for _ in range(11))
    return secrets.choice(_LETTERS) + "".join(rest)


class Addressable(models.Model):
    """A row that addresses and exports refer to, without giving away how many there are."""

    public_id = models.CharField(max_length=12, unique=True, default=new_public_id, editable=False)

    class Meta:
        abstract = True
