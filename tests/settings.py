"""The product's settings, pointed at a throw-away home. DATABASE_URL may name a PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["LIKEWISE_HOME"] = tempfile.mkdtemp(prefix="likewise-tests-")
os.environ["LIKEWISE_OFFLINE"] = "1"
# Nothing can listen on port 0, so no test or process of one ever reaches Prolific.
os.environ["LIKEWISE_PROLIFIC_URL"] = "http://127.0.0.1:0/api/v1/"
os.environ["LIKEWISE_PROLIFIC_TOKEN"] = ""
os.environ["LIKEWISE_MODEL_URL"] = os.environ["LIKEWISE_MODEL_KEY"] = ""
# Playwright's synchronous API runs an event loop in the test's own thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, os.environ["LIKEWISE_HOME"], ignore_errors=True)

from likewise.settings import *  # noqa: E402, F403
from likewise.settings import DATABASES, LIKEWISE_HOME  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test's client lists every static file first.
WHITENOISE_AUTOREFRESH = True
# Each thread of a live server would otherwise leave its connection open.
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A real file, so that threads contend for it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": LIKEWISE_HOME / "test.sqlite3"}
