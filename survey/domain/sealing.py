"""Secrets that must be read again, encrypted under the installation's secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from django.views.decorators.debug import sensitive_variables

from survey.rules.refusal import Refusal


@sensitive_variables()
def seal(secret: str, purpose: str) -> str:
    return _cipher(purpose).encrypt(secret.encode()).decode()


@sensitive_variables()
def unseal(sealed: str, purpose: str, noun: str) -> str:
    try:
        return _cipher(purpose).decrypt(sealed).decode()
    except InvalidToken:
        raise Refusal(
            f"The {noun} was stored under another secret key. Give workers the web server’s "
            f"LIKEWISE_SECRET_KEY or, if that has changed, give the {noun} again."
        ) from None


def _cipher(purpose: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac(purpose, "token", algorithm="sha256").digest()))
