import ssl

import pytest

from survey.domain.asking import exchange
from tests.support.chat import ChatServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE", 0.001)
    # Each run would otherwise load every certificate.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)
    with ChatServer() as server:
        yield server
