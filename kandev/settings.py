"""Django's settings. What a user can change comes from KANDEV_* variables, listed in docs/configuration.md."""

import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from tzlocal import get_localzone_name

from kandev.core import database
from kandev.core.address import configured_url, in_url
from kandev.core.data_folder import open_data_folder, stored_key

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel holds the templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = open_data_folder()

SECRET_KEY = stored_key(DATA_DIR / "session.key")
SECRETS_KEY = stored_key(DATA_DIR / "secrets.key")
DEBUG = False

AGENT_START_SECONDS = float(os.environ.get("KANDEV_AGENT_START_SECONDS", 60))
AGENT_IDLE_SECONDS = float(os.environ.get("KANDEV_AGENT_IDLE_SECONDS", 600))
UTILITY_SECONDS = float(os.environ.get("KANDEV_UTILITY_SECONDS", 180))
PREPARE_SECONDS = 1800.0
REQUESTS_PER_SECOND = float(os.environ.get("KANDEV_REQUESTS_PER_SECOND", 500))
MAX_BODY_BYTES = 4 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_MESSAGE_BODY_BYTES = 32 * 2**20  # a message may carry images
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

PUBLIC_URL = configured_url()
BEHIND_TLS = PUBLIC_URL.startswith("https:")
NETWORK_URL = ""  # set by a server that listens beyond loopback
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(in_url(urlsplit(PUBLIC_URL).hostname or ""))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "template_partials",
    "kandev.accounts",
    "kandev.agents",
    "kandev.preferences",
    "kandev.projects",
    "kandev.notifications",
    "kandev.sessions",
    "kandev.checkouts",
    "kandev.tasks",
    "kandev.utilities",
    "kandev.review",
    "kandev.runner",
    "kandev.history",
    "kandev.importers",
    "kandev.web",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "kandev.web.scripts.serve_scripts",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "kandev.api.middleware.route_api",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "kandev.web.idempotency.IdempotencyMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "kandev.history.origin.note_origin",
    "kandev.web.budget.page_budget",
    "kandev.web.middleware.PageMiddleware",
    "kandev.web.rechecking.recheck_pages",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "kandev.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "kandev.web.inbox.page.attention",
                "kandev.web.health.full_disk",
            ],
            "builtins": [
                "template_partials.templatetags.partials",
                "django.templatetags.static",
                "kandev.web.templatetags.ui",
                "kandev.web.templatetags.content",
            ],
        },
    }
]
FORM_RENDERER = "kandev.web.rendering.FormRenderer"

DATABASE_URL = os.environ.get("KANDEV_DATABASE_URL", "")
DATABASES = {
    "default": database.postgres(DATABASE_URL) if DATABASE_URL else database.sqlite(DATA_DIR / "kandev.sqlite3")
}
# In files, so that every web process sees how far a clone is.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": DATA_DIR / "cache"}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# Wrong passwords lock out one username at one address. A one-time link still works, and ends the lockout.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_CALLABLE = "kandev.web.accounts.sign_in.paused"
AXES_DISABLE_ACCESS_LOG = True
LOGIN_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
# Cookies ignore ports, so Django's usual names would clash with a project that the user runs on this machine.
SESSION_COOKIE_NAME = "kandev_session"
CSRF_COOKIE_NAME = "kandev_csrf"
CSRF_FAILURE_VIEW = "kandev.web.middleware.csrf_failure"
SESSION_COOKIE_AGE = 30 * 24 * 3600
SESSION_ENGINE = "kandev.accounts.browsers"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
# HSTS for subdomains and preloading are the domain owner's decision, not Kandev's.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

USE_I18N = False
# A daily budget's day is this zone's.
TIME_ZONE = get_localzone_name() or "UTC"

STATICFILES_DIRS = [ASSETS_DIR / "static"]
# The API's documentation page uses django-ninja's static files. It is not an installed app, to speed up start-up.
if (ninja := find_spec("ninja")) and ninja.origin:
    STATICFILES_DIRS.append(Path(ninja.origin).parent / "static")
# Files are served in place, under a prefix that changes when any file does, so they can be cached for ever.
_installed = [Path(spec.origin) for name in ("django", "django_htmx") if (spec := find_spec(name)) and spec.origin]
_changed = max(path.stat().st_ctime_ns for path in [*_installed, *STATICFILES_DIRS, *STATICFILES_DIRS[0].rglob("*")])
STATIC_URL = f"/static/{_changed // 10**6:x}/"
WHITENOISE_MIMETYPES = {".webmanifest": "application/manifest+json"}
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = "."

# With PostgreSQL several processes share the data folder, and none could rotate a file safely: they log to stderr.
_log_file = {
    "class": "logging.handlers.RotatingFileHandler",
    "filename": DATA_DIR / "kandev.log",
    "maxBytes": 5 * 2**20,
    "backupCount": 3,
    "encoding": "utf-8",
    "delay": True,
    "formatter": "plain",
}
_console = {"class": "logging.StreamHandler", "formatter": "plain", "level": "INFO" if DATABASE_URL else "WARNING"}
_handlers = {"console": _console} | ({} if DATABASE_URL else {"file": _log_file})
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "kandev.core.logs.Formatter"}},
    "handlers": _handlers,
    "root": {"handlers": list(_handlers), "level": "WARNING"},
    "loggers": {
        "kandev": {"level": "INFO"},
        "django.request": {"level": "ERROR"},  # 4xx responses are not the server's problem
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # our own response has the advice for users
        # These two may log a notification's URL. Each has its own handler that drops the records.
        "apprise": {"propagate": False},
        "urllib3": {"propagate": False},
    },
}
