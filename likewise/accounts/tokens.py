"""Making and revoking API tokens."""

from django.db import transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from likewise.accounts.models import Grant, User
from survey.models.public_id import new_public_id
from survey.rules.refusal import Refusal

MAX_NAME = 80


def grants_of(user: User) -> QuerySet[Grant]:
    return Grant.objects.filter(token__user=user).select_related("token")


@transaction.atomic
def create_token(*, user: User, name: str, read_only: bool = False, public_id: str = "") -> str:
    """Return a new token, which cannot be read back afterwards. One id gives only one."""
    if not user.is_active:
        raise Refusal(f"The account “{user}” is deactivated, so its tokens would not work.")
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal(f"Give the token a name of up to {MAX_NAME} characters.")
    if Grant.objects.filter(public_id=public_id).exists():
        raise Refusal(
            f"The token “{name}” was made already, and cannot be shown again. "
            "If you did not copy it, revoke it and make another."
        )
    stored, token = AuthToken.objects.create(user=user)
    Grant.objects.create(
        token=stored, name=name, read_only=read_only, public_id=public_id or new_public_id()
    )
    return token


def revoke_token(*, grant: Grant) -> None:
    grant.token.delete()
