"""The servers that may be asked. Only whoever manages the installation sets one."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.views.decorators.debug import sensitive_variables

from survey.domain.access import is_owner
from survey.domain.sealing import seal, unseal
from survey.models import ModelRun, ModelServer, Researcher
from survey.rules.refusal import Refusal

PURPOSE = "model server"
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Server:
    name: str  # empty for the environment's
    url: str
    sealed: str = field(default="", repr=False)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.url})" if self.name else self.url

    @property
    def destination(self) -> str:
        """Where the cases' text goes, for whoever must agree to that."""
        address = urlsplit(self.url)
        if address.hostname in LOOPBACK:
            return f"{self.url}, on this machine"
        way = "" if address.scheme == "https" else ", unencrypted"
        return f"{self.url}, which is another machine{way}"

    @sensitive_variables()
    def key(self) -> str:
        if not self.name:
            return _cleaned_key(settings.MODEL_KEY)
        return self.sealed and unseal(self.sealed, PURPOSE, "key")


def all_servers() -> dict[str, Server]:
    servers = {
        row.name: Server(row.name, row.url, row.sealed)
        for row in ModelServer.objects.order_by("name")
    }
    if settings.MODEL_URL:
        return {"": Server("", _cleaned_url(settings.MODEL_URL, "LIKEWISE_MODEL_URL")), **servers}
    return servers


def servers_for(user: Researcher) -> dict[str, Server]:
    """Any researcher can make a study, so a key is not for everyone unless it is shared."""
    if user.is_superuser:
        return all_servers()
    shared = ModelServer.objects.filter(is_shared=True).order_by("name")
    return {row.name: Server(row.name, row.url, row.sealed) for row in shared}


def server_of(run: ModelRun) -> Server:
    """For as long as whoever asked could ask the same again."""
    asker = get_user_model().objects.get(pk=run.asked_by_id)
    if not (asker.is_active and is_owner(study=run.study, user=asker)):
        raise Refusal(f"{asker} asked for it, and is no longer an owner of the study.")
    # Whoever can run a command can use its environment's.
    server = (servers_for(asker) if run.server else all_servers()).get(run.server)
    if server and server.url == run.url:
        return server
    if run.server:
        raise Refusal(f"The server “{run.server}” has been changed, removed or unshared.")
    raise Refusal(f"For the worker that took this up, LIKEWISE_MODEL_URL is not {run.url}.")


@sensitive_variables()
def save_server(*, name: str, url: str, key: str, is_shared: bool, user: Researcher) -> None:
    """It replaces any of that name whole, so that a stored key never goes to a new address."""
    require_manager(user)
    url, key = _cleaned_url(url, "The address"), _cleaned_key(key)
    values = {"url": url, "sealed": key and seal(key, PURPOSE), "is_shared": is_shared}
    ModelServer.objects.update_or_create(name=name, defaults=values)


def remove_server(*, name: str, user: Researcher) -> None:
    require_manager(user)
    ModelServer.objects.filter(name=name).delete()


def require_manager(user: Researcher) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only whoever manages the installation can set model servers.")


def _cleaned_url(url: str, what: str) -> str:
    url = url.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        is_sound = re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url) and httpx.URL(url).host
        urlsplit(url).port  # noqa: B018 (it raises for one that is out of range)
    except (httpx.InvalidURL, ValueError):
        is_sound = None
    if not is_sound:
        why = f"{what} must be like http://127.0.0.1:11434/v1, with no key or password in it."
        raise Refusal(why, code="invalid", field="url")
    return url


def _cleaned_key(key: str) -> str:
    key = key.strip().removeprefix("Bearer ").strip()
    if not re.fullmatch(r"[!-~]{0,4000}", key):
        why = "That is not a key: one has no spaces, and only ASCII characters."
        raise Refusal(why, code="invalid", field="key")
    return key
