"""Making and revoking API tokens."""

from django.db import transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from likewise.accounts.models import Grant, User
from survey.rules.refusal import Refusal

MAX_NAME = 80


def grants_of(user: User) -> QuerySet[Grant]:
    return Grant.objects.filter(token__user=user).select_related("token")


@transaction.atomic
def create_token(*, user: User, name: str, read_only: bool = False) -> str:
    """Return a new token, which cannot be read back afterwards."""
    if not user.is_active:
        raise Refusal(f"The account “{user}” is deactivated, so its tokens would not work.")
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal(f"Give the token a name of up to {MAX_NAME} characters.")
    stored, token = AuthToken.objects.create(user=user)
    Grant.objects.create(token=stored, name=name, read_only=read_only)
    return token


def revoke_token(*, grant: Grant) -> None:
    grant.token.delete()
