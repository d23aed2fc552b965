"""Gathers the features' URLs. A feature's `urls.py` has whichever of the four lists it needs."""

from importlib import import_module
from typing import Any

from django.urls import include, path, re_path

from projects.api import manual
from projects.api.errors import not_found
from weir import monitoring

_FEATURES = {
    "projects": "people sign_in service_accounts audit",
    "alerts": "channels delivery incidents",
    "monitor": """overview gates runs rules objects sources alerting backfills backtests
        bulk_actions comparisons insights lineage mappings project_templates repairs rule_files
        scores shares uploads watches""",
}
_MODULES = [
    import_module(f"{app}.{feature}.urls")
    for app, features in _FEATURES.items()
    for feature in features.split()
]


def _gathered(name: str) -> list[Any]:
    return [url for module in _MODULES for url in getattr(module, name, [])]


api = [
    path("schema/", manual.schema_file, name="schema"),
    path("docs/", manual.manual, name="manual"),
    *_gathered("site_api"),
    path("projects/<slug:project>/", include(_gathered("project_api"))),
    re_path("", not_found, name="not-found"),
]
urlpatterns = [
    path("healthz", monitoring.health, name="health"),
    path("readyz", monitoring.readiness, name="readiness"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("api/v1/", include((api, "api"))),
    *_gathered("site_pages"),
    path("p/<slug:project>/", include(_gathered("project_pages"))),
]
