"""Settings. An operator sets the WEIR_* variables, which docs/operations.md lists."""

import os
import sys
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured
from pythonjsonlogger.core import RESERVED_ATTRS

from weir.environment import count, issuer, networks, switch, url, verifying_redis
from weir.home import home, key_file, stored_secret_keys

django_stubs_ext.monkeypatch()
env = environ.Env()

# The wheel holds templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

_AFTER_HOST = ("path", "query")

WEIR_HOME = home()
_public_url = url("WEIR_PUBLIC_URL", ("http", "https"), "https://weir.example.com")
WEIR_PUBLIC_URL = _public_url.rstrip("/") or "http://127.0.0.1:8000"
WEIR_BROKER_URL = verifying_redis(
    url("WEIR_BROKER_URL", ("redis", "rediss"), "redis://:password@host/0")
)
WEIR_REGION = env.str("WEIR_REGION", "cn")
WEIR_HEARTBEAT_URL = env.str("WEIR_HEARTBEAT_URL", "")
WEIR_HISTORY_DAYS = count("WEIR_HISTORY_DAYS", 400)
WEIR_CALLS_PER_MINUTE = count("WEIR_CALLS_PER_MINUTE", 12_000)
WEIR_QUEUES = {
    "gates": count("WEIR_GATE_THREADS", 4),
    "checks": count("WEIR_CHECK_THREADS", 4),
    "deliveries": count("WEIR_DELIVERY_THREADS", 24),
}
# What one job may use. 0 stands for half of the machine's or the container's memory.
WEIR_JOB_MEMORY_MB = count("WEIR_JOB_MEMORY_MB", 0, least=0)
# How long a call to a gate may wait for a new instance's verdict before it is told to ask again.
WEIR_GATE_HOLD_SECONDS = count("WEIR_GATE_HOLD_SECONDS", 5, least=0)
WEIR_TRUSTED_PROXIES = networks("WEIR_TRUSTED_PROXIES")
WEIR_WEBHOOK_NETWORKS = networks("WEIR_WEBHOOK_NETWORKS")
WEIR_WEBHOOK_PROXY = url(
    "WEIR_WEBHOOK_PROXY",
    ["http"],
    "http://relay.example.com:3128",
    ["hostname", "port"],
    _AFTER_HOST,
)
WEIR_WEBHOOK_PROXY_HOSTS = env.list("WEIR_WEBHOOK_PROXY_HOSTS", default=[])
# The variables and the files that a source's or a channel's secret may name.
WEIR_SECRETS_PREFIX = os.getenv("WEIR_SECRETS_PREFIX", "").strip()
WEIR_SECRETS_DIR = os.getenv("WEIR_SECRETS_DIR", "").strip()
if WEIR_SECRETS_DIR and not Path(WEIR_SECRETS_DIR).is_absolute():
    raise ImproperlyConfigured("WEIR_SECRETS_DIR must be a full path, like /run/secrets.")

# `env` would take a key that starts with $ for the name of another variable.
WEIR_KEY_FILE = None if os.getenv("WEIR_SECRET_KEY") else key_file()
SECRET_KEY = os.getenv("WEIR_SECRET_KEY") or next(iter(stored_secret_keys()), "")
SECRET_KEY_FALLBACKS = list(filter(None, [os.getenv("WEIR_OLD_SECRET_KEY")]))
if WEIR_BROKER_URL and WEIR_KEY_FILE:
    raise ImproperlyConfigured("Set WEIR_SECRET_KEY: all processes of a cluster need one key.")

_public = urlsplit(WEIR_PUBLIC_URL)
ALLOWED_HOSTS = [_public.hostname, "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += env.list("WEIR_ALLOWED_HOSTS", default=[])
# What probes ask for. They come past the proxy, by a pod's or a container's address.
PROBE_PATHS = ("/healthz", "/readyz", "/metrics")
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # A scheduler can take a redirect for success.
    SECURE_REDIRECT_EXEMPT = ["^api/", *(f"^{path[1:]}$" for path in PROBE_PATHS)]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains, and its preloading, are for the owner of the domain to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "weir_session"
CSRF_COOKIE_NAME = "weir_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 12 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": WEIR_HOME / "weir.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=67108864",
    },
}
_store_url = url(
    "WEIR_DATABASE_URL",
    ("postgresql", "postgres"),
    "postgresql://user:password@host/name",
    ["path"],
)
_store: dict[str, Any] = env.db_url_config(_store_url) if _store_url else _SQLITE
if _store_url:
    if not find_spec("psycopg"):
        raise ImproperlyConfigured("The store needs a driver. Run: pip install 'psycopg[binary]'")
    # By default, a host that has gone silent holds a thread for minutes, or mid-query for hours.
    _store["OPTIONS"] = {
        "connect_timeout": 10,
        "keepalives_idle": 10,
        "keepalives_interval": 2,
        "tcp_user_timeout": 30_000,
        **_store.get("OPTIONS", {}),
    }
    # Given only an authority, libpq checks no name, and goes on without TLS if the check fails.
    if "sslrootcert" in _store["OPTIONS"]:
        _store["OPTIONS"].setdefault("sslmode", "verify-full")
DATABASES = {"default": _store | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_mail_url = url(
    "WEIR_EMAIL_URL",
    _MAIL_PORTS,
    "smtp://host or smtp+tls://user:password@host:587",
    lacks=_AFTER_HOST,
)
_mail = env.email_url_config(_mail_url) if _mail_url else {}
EMAIL_HOST = _mail.get("EMAIL_HOST", "")
EMAIL_PORT = _mail.get("EMAIL_PORT") or _MAIL_PORTS.get(_mail_url.partition(":")[0], 25)
EMAIL_HOST_USER = _mail.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _mail.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_USE_TLS = _mail.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _mail.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env.str("WEIR_EMAIL_FROM", "") or "Weir <weir@localhost>"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "projects",
    "alerts",
    "monitor",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "projects.web.middleware.refuse_bad_requests",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "projects.web.languages.choose_language",
    "projects.web.middleware.answer_browsers",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "projects.web.resending.carry_out_once",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "projects.audit.audit.log_requests",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "weir.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "projects.templatetags.ui",
                "django.templatetags.i18n",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "projects.people.access.navigation",
            ],
        },
    }
]
FORM_RENDERER = "projects.web.forms.Renderer"
STORAGES = {
    "default": {"BACKEND": "projects.store.storage.StoreStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
WEIR_OIDC_ISSUER = issuer("WEIR_OIDC_ISSUER")
WEIR_OIDC_CLIENT_ID = os.getenv("WEIR_OIDC_CLIENT_ID", "").strip()
WEIR_OIDC_CLIENT_SECRET = os.getenv("WEIR_OIDC_CLIENT_SECRET", "").strip()
WEIR_OIDC_ADMIN_GROUP = os.getenv("WEIR_OIDC_ADMIN_GROUP", "").strip() if WEIR_OIDC_ISSUER else ""
WEIR_OIDC_GROUPS_CLAIM = os.getenv("WEIR_OIDC_GROUPS_CLAIM", "").strip() or "groups"
WEIR_OIDC_SCOPES = (os.getenv("WEIR_OIDC_SCOPES") or "email,profile").replace(",", " ").split()
WEIR_OIDC_SESSION_HOURS = count("WEIR_OIDC_SESSION_HOURS", 12)
WEIR_OIDC_TOKEN_DAYS = count("WEIR_OIDC_TOKEN_DAYS", 30)
WEIR_PASSWORDS = switch("WEIR_PASSWORDS", default=True)
_oidc = [WEIR_OIDC_ISSUER, WEIR_OIDC_CLIENT_ID, WEIR_OIDC_CLIENT_SECRET]
if (any(_oidc) or not WEIR_PASSWORDS) and not all(_oidc):
    raise ImproperlyConfigured(
        "Single sign-on, and turning passwords off, take all of WEIR_OIDC_ISSUER, "
        "WEIR_OIDC_CLIENT_ID and WEIR_OIDC_CLIENT_SECRET."
    )
# Without its backend, a session that began with a password ends.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    *["django.contrib.auth.backends.ModelBackend"] * WEIR_PASSWORDS,
    "projects.sign_in.sessions.PasswordlessBackend",
]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "projects.people.clients.client_address"
AXES_LOCKOUT_TEMPLATE = "projects/locked_out.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
FORMAT_MODULE_PATH = "weir.formats"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["projects.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "projects.api.parsing.JSONParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "projects.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "projects.api.schema.Schema",
    "DEFAULT_THROTTLE_CLASSES": ["projects.api.throttling.PerMinute"],
    "EXCEPTION_HANDLER": "projects.api.errors.error_response",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Weir",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    # It would invent a name for each set of choices, and warn about those that clash.
    "POSTPROCESSING_HOOKS": [],
}

_log_format = env.str("WEIR_LOG_FORMAT", "") or ("plain" if sys.stderr.isatty() else "json")
if _log_format not in ("plain", "json"):
    raise ImproperlyConfigured("WEIR_LOG_FORMAT must be plain or json.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "format": "%(levelname)s %(name)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
            # A request's path can be a signed link.
            "reserved_attrs": [*RESERVED_ATTRS, "request", "data"],
        },
    },
    "filters": {"links": {"()": "weir.logs.WithoutLinks"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": _log_format, "filters": ["links"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # It warns of every 4xx.
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "sqlglot": {"level": "ERROR"},
        # A line for every rule is for machines, and would flood a terminal.
        "weir.results": {
            "level": "INFO" if env.str("WEIR_LOG_FORMAT", "") == "json" else "WARNING"
        },
    },
}
