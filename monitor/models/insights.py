"""What is read from the warehouse on request, so that someone can understand their data."""

from django.db import models

from monitor.models.jobs import Priority, WarehouseJob, against_sources
from monitor.models.objects import MonitoredObject
from monitor.models.runs import Result
from monitor.models.watches import WatchFinding


class Profile(WarehouseJob):
    """An object's profile and the rules that it suggests. Only the newest is kept."""

    priority = Priority.BULK

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="profiles")
    # As `weir profile --format json` gives it.
    outcome = models.JSONField(null=True)
    suggestions = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]


class Lookup(WarehouseJob):
    """A closer look at a result. It holds what rows hold, so it is kept only for an hour."""

    priority = Priority.INTERACTIVE
    project_path = "result__project"
    source_path, table_path = "result__run__object__source", "result__run__object__name"

    class Kind(models.TextChoices):
        EXPLANATION = "explanation"
        ROWS = "rows"

    result = models.ForeignKey(Result, models.CASCADE, related_name="lookups")
    kind = models.CharField(max_length=20, choices=Kind)
    # For rows: only those with this `column` and `value`.
    segment = models.JSONField(null=True)
    # For rows: those of this finding of a `watch` rule.
    finding = models.ForeignKey(WatchFinding, models.CASCADE, null=True, related_name="+")
    # The language of the user who asked.
    language = models.CharField(max_length=10, default="en")
    outcome = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]

    @property
    def language_code(self) -> str:
        return self.language

    def source_names(self) -> set[str]:
        return super().source_names() | against_sources([self.result.rule_spec])
