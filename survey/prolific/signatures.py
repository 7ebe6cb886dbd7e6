"""Checking the token with which Prolific signs a link."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

ISSUER = "https://www.prolific.com"
CLOCKS_MAY_DIFFER_BY = 30  # seconds


def is_signed(
    token: str, *, keys: list[dict[str, Any]], address: str, parameters: Mapping[str, str]
) -> bool:
    """Whether Prolific has just sent someone to `address`, with all these parameters."""
    import jwt  # here, because every process loads this module

    try:
        key = jwt.PyJWKSet(keys)[jwt.get_unverified_header(token)["kid"]]
        claims = jwt.decode(
            token,
            key.key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCKS_MAY_DIFFER_BY,
            options={"verify_aud": False, "require": ["exp", "aud", "sub", "prolific"]},
        )
    except (jwt.PyJWTError, KeyError):
        return False
    return (
        urlsplit(claims["aud"])[:3] == urlsplit(address)[:3]
        and claims["sub"] == parameters["SESSION_ID"]
        and parameters.items() <= claims["prolific"].items()
    )
