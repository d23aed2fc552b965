from importlib import import_module

from django.apps import AppConfig


class MonitorConfig(AppConfig):
    name = "monitor"

    def ready(self) -> None:
        import_module("monitor.comparisons.kept_files")
        import_module("monitor.listeners")
        import_module("monitor.pruning")
        import_module("monitor.watches.pruning")
        import_module("monitor.auditing").watch_models()
