import json

import pytest
from django.db import connection

from tests.support.deployment import Deployment
from tests.support.packaging import install, wheel


@pytest.fixture(scope="session")
def installed(made_once):
    """`likewise`, installed from a wheel of this checkout."""
    folder = made_once("wheel", lambda folder: install(wheel(folder), folder / "environment"))
    return folder / "environment/bin/likewise"


@pytest.fixture
def beside_server(live_server, settings, tmp_path):
    """For real workers that share the live server's database, files and secret key."""
    storage = {**settings.STORAGES["default"], "OPTIONS": {"location": str(settings.MEDIA_ROOT)}}
    return Deployment(
        tmp_path / "home",
        DATABASE_URL=f"sqlite:///{connection.settings_dict['NAME']}",
        LIKEWISE_STORAGE=json.dumps(storage),
        LIKEWISE_SECRET_KEY=settings.SECRET_KEY,
    )
