from importlib import import_module

from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "alerts"

    def ready(self) -> None:
        import_module("alerts.pruning")
        import_module("alerts.incidents.rechecks")
        import_module("alerts.incidents.escalations")
