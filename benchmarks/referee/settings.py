"""The tests' settings, with the database and the files in memory."""

from tests.settings import *  # noqa: F403
from tests.settings import STORAGES

DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
STORAGES["default"] = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
UNIT_LEASE_SECONDS = 86_400  # the thread that would renew one cannot see this database
