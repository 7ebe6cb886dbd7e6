"""All settings, read from the environment. The defaults suit one researcher on one machine."""

import gc
import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs
from csp.constants import NONE, SELF

from likewise.secret import stored_secret

# By default, looking for cycles takes a fifth of the time that importing and migrating do.
gc.set_threshold(10_000)

env = environ.Env()

# A wheel holds templates/, static/ and the manual inside the package; a checkout, beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

LIKEWISE_HOME = Path(env.str("LIKEWISE_HOME", "") or platformdirs.user_data_dir("likewise"))
LIKEWISE_HOME = LIKEWISE_HOME.expanduser().resolve()
LIKEWISE_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
LIKEWISE_URL = env.str("LIKEWISE_URL", "").rstrip("/")
if LIKEWISE_URL and not re.fullmatch(r"https?://[^/\s]+", LIKEWISE_URL):
    sys.exit("LIKEWISE_URL must be an address with no path, such as https://study.example.org")

DEBUG = env.bool("LIKEWISE_DEBUG", False)
SECRET_KEY = env.str("LIKEWISE_SECRET_KEY", "") or stored_secret(LIKEWISE_HOME / "secret")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if LIKEWISE_URL:
    ALLOWED_HOSTS.append(urlsplit(LIKEWISE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [LIKEWISE_URL]

INSTALLED_APPS = [
    "likewise",
    "likewise.accounts",
    "work",
    "survey",
    "analysis",
    "likewise.site.SiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "rest_framework",
    "knox",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "likewise.middleware.client_address",
    "django.middleware.security.SecurityMiddleware",
    "likewise.middleware.participant_pages",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "likewise.middleware.body_limit",
    "likewise.accounts.double_clicks.count_once",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "likewise.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "likewise.health.disk_warning",
            ],
            "libraries": {"manual": "likewise.manual.help"},
        },
    },
]
FORM_RENDERER = "likewise.site.FormRenderer"
USE_I18N = False
TIME_ZONE = "UTC"

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LOCK_WAIT_SECONDS = 20
if DATABASE_URL := env.str("DATABASE_URL", ""):
    DATABASE = env.db_url_config(DATABASE_URL)
else:
    DATABASE = {"ENGINE": "django.db.backends.sqlite3", "NAME": LIKEWISE_HOME / "likewise.sqlite3"}
if DATABASE["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a transaction that reads and then writes fails at once if another writes.
    DATABASE["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": LOCK_WAIT_SECONDS,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    # PostgreSQL would otherwise wait for ever, and a participant with it.
    DATABASE["OPTIONS"] = {
        "connect_timeout": 10,
        "options": f"-c lock_timeout={LOCK_WAIT_SECONDS}s",
        **DATABASE.get("OPTIONS", {}),
    }
DATABASES = {"default": {**DATABASE, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

MEDIA_ROOT = LIKEWISE_HOME / "files"
STORAGES = {
    "default": json.loads(env.str("LIKEWISE_STORAGE", "") or "{}")
    or {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Security

# The server itself speaks plain HTTP, so an https address means that a proxy is in front of it.
HTTPS = LIKEWISE_URL.startswith("https://")
TRUSTED_PROXIES = int(env.str("LIKEWISE_PROXIES", "") or HTTPS)
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(LIKEWISE_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
# HSTS for subdomains, and preloading, would bind sites that are not ours.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

DATA_UPLOAD_MAX_MEMORY_SIZE = 5_000_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a form may have several for each column of a file
DATA_UPLOAD_MAX_NUMBER_FILES = 10

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "img-src": [SELF, "data:"],  # a study's logo is part of its page
        "object-src": [NONE],
    },
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["knox.auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "survey.api.errors.handle_exception",
}
KNOX_TOKEN_MODEL = "knox.AuthToken"
REST_KNOX = {"TOKEN_TTL": None}  # a token lasts until it is revoked
SPECTACULAR_SETTINGS = {
    "TITLE": "Likewise API",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay in place. Named apart, those of two fields with one name would clash.
    "POSTPROCESSING_HOOKS": [],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

# Prolific

PROLIFIC_TOKEN = env.str("LIKEWISE_PROLIFIC_TOKEN", "").strip()
PROLIFIC_URL = env.str("LIKEWISE_PROLIFIC_URL", "") or "https://api.prolific.com/api/v1/"
if not re.fullmatch(
    r"(https://[^/\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?/api/v1/?",
    PROLIFIC_URL,
):
    sys.exit("LIKEWISE_PROLIFIC_URL must end in /api/v1/, and use https unless it is on loopback")

# Language models

MODEL_URL = env.str("LIKEWISE_MODEL_URL", "").strip()
MODEL_KEY = env.str("LIKEWISE_MODEL_KEY", "").strip()
MODEL_MAX_REQUESTS = env.int("LIKEWISE_MODEL_MAX_REQUESTS", 50_000)
MODEL_TIMEOUT_SECONDS = env.float("LIKEWISE_MODEL_SECONDS", 45)

# Processes and jobs

WEB_PROCESSES = env.int("LIKEWISE_WEB_PROCESSES", 1)
REDIS_URL = env.str("REDIS_URL", "")
UNIT_LEASE_SECONDS = env.float("LIKEWISE_LEASE_SECONDS", 20)
UNIT_TIME_LIMIT_SECONDS = env.int("LIKEWISE_UNIT_SECONDS", 900)

# Each is a name on the Hugging Face Hub, or a folder.
TEXT_MODEL = env.str("LIKEWISE_TEXT_MODEL", "") or "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = (
    env.str("LIKEWISE_MULTILINGUAL_MODEL", "")
    or "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
PICTURE_MODEL = env.str("LIKEWISE_PICTURE_MODEL", "") or "facebook/dinov2-small"
# Where workers find errands. They import the first list as they start, and the second on demand.
RECURRING_ERRAND_MODULES = [
    "survey.prolific.errands",
    "survey.domain.tidying",
    "analysis.adaptive.errand",
    "analysis.jobs.tidying",
]
ERRAND_MODULES = [
    "survey.domain.design.deletion",
    "survey.domain.fieldwork.erasure",
    "survey.domain.fieldwork.flagging",
    "survey.domain.imports.undoing",
    "survey.domain.imports.reviewing",
    "survey.domain.imports.requested",
    "survey.admin.imports.upgrading",
    "survey.exports.exporting",
    "analysis.jobs.launching",
    "analysis.sharing.package.uploading",
    "analysis.sharing.package.writing",
    "analysis.sharing.report.rendering",
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "likewise.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
