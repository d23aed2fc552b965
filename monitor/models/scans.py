"""What incremental rules have read, the scores by day, and results on their way to a table."""

from django.db import models

from checks.time.spans import RowCounts, Span
from monitor.models.jobs import Priority, WarehouseJob
from monitor.models.objects import MonitoredObject
from monitor.models.rules import Rule
from monitor.models.runs import Run
from projects.models import Project


class Increment(models.Model):
    """A time span that an incremental rule reads. The last one read ends at its watermark."""

    rule = models.ForeignKey(Rule, models.CASCADE, related_name="increments", db_index=False)
    # A digest of the table, the column, the period and the zone that the span is of.
    basis = models.CharField(max_length=32)
    # On the object's wall clock, stored as if that were UTC.
    start = models.DateTimeField(null=True)
    end = models.DateTimeField()
    is_read = models.BooleanField(default=False)
    # The rows that were before its end when it was read, as `RowCounts` has them.
    counts = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("rule", "basis", "end", name="one_range_per_end")]

    @property
    def span(self) -> Span:
        return Span(self.start and self.start.replace(tzinfo=None), self.end.replace(tzinfo=None))

    @property
    def row_counts(self) -> RowCounts | None:
        return RowCounts(self.span.end, tuple(self.counts)) if self.counts else None


class ObjectDay(models.Model):
    """How an object's rules did on one business date."""

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="days", db_index=False)
    day = models.DateField()
    # By rule id, for its last period of the day: [the time of day, the dimension, the status].
    rules = models.JSONField(default=dict)
    # The same, summed up. By dimension: [rules passed, rules judged].
    counts = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint("object", "day", name="one_day_per_object")]


class ProjectDay(models.Model):
    """The sum of its objects' days."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="days", db_index=False)
    day = models.DateField()
    counts = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint("project", "day", name="one_day_per_project")]


class ResultsExport(WarehouseJob):
    """Appending a run's results to its object's results table."""

    priority = Priority.ROUTINE
    project_path, source_path, table_path = "run__project", "source", "table"

    run = models.OneToOneField(Run, models.CASCADE, related_name="export")
    source = models.CharField(max_length=200)
    table = models.TextField()
    # Tries that failed since it was last asked for. `problem` is the last one's cause.
    failures = models.PositiveIntegerField(default=0)

    @property
    def status(self) -> str:
        if self.is_done:
            return "failed" if self.problem else "sent"
        return "retrying" if self.problem else self.state
