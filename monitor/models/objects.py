"""The tables and queries that are monitored, and the ways to pick one period's rows from them."""

from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.tables.selection import Selection
from monitor.models.jobs import Priority, WarehouseJob
from projects.jobs.jobs import State
from projects.models import Project


class MonitoredObject(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="monitored")
    # The table as it was typed, or a query's title.
    name = models.TextField()
    # By name, so that rules outlive a grant: they end in errors until it is given again.
    source = models.CharField(max_length=200)
    # Whether another source has an object of this name in the project.
    shares_name = models.BooleanField(default=False)
    # The object as a rule file holds it, less its source, its rules and what they inherit.
    definition = models.JSONField()

    # What the last inspection found: the table's full name, and {name, type, kind, comment}s.
    full_name = models.TextField(blank=True)
    columns = models.JSONField(default=list)
    problem = models.TextField(blank=True)
    # The columns that it once had, each with the one that most likely took its place, or "".
    lost_columns = models.JSONField(default=dict)

    # Of its rules' latest results, as of its last run.
    score = models.FloatField(null=True)
    # When a one-time scan is deleted.
    expires_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.source})" if self.shares_name else self.name

    def get_absolute_url(self) -> str:
        return self.project.url_of("object", self.pk)

    @property
    def subject(self) -> str:
        """What a silence on it is filed under."""
        return self.subject_of(self.pk)

    @staticmethod
    def subject_of(pk: int) -> str:
        return f"object:{pk}"

    @property
    def spec(self) -> dict[str, Any]:
        return {"source": self.source, **self.definition}

    @property
    def published_score(self) -> float | None:
        return self.score if self.definition.get("after_run", {}).get("publish") else None

    def selection(self, partition: dict[str, Any] | None = None) -> Selection:
        spec, keys = self.spec | (partition or {}), Selection.keys()
        return Selection.model_validate({key: spec[key] for key in keys if key in spec})

    @property
    def usual_partition(self) -> "Partition | None":
        """For its first rule. None stands for the whole table."""
        usual = (each for each in self.partitions.all() if each.is_default)
        return None if "incremental" in self.definition else next(usual, None)

    @property
    def is_workbook(self) -> bool:
        return str(self.definition.get("table", "")).lower().endswith(".xlsx")

    @property
    def sheet(self) -> str:
        """Empty unless its format names one."""
        return str(self.definition.get("format", {}).get("sheet", ""))

    @property
    def is_upload(self) -> bool:
        uploads = self.project.grants.filter(source__uploads_of__isnull=False)
        return uploads.filter(name=self.source).exists()

    @property
    def is_being_inspected(self) -> bool:
        return self.inspections.exclude(state=State.DONE).exists()


class Partition(models.Model):
    class Origin(models.TextChoices):
        DECLARED = "declared", gettext_lazy("Declared by the table")
        GUESSED = "guessed", gettext_lazy("Recognised from its columns")
        ADDED = "added", gettext_lazy("Added")

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="partitions")
    # The `partition` and the `window` of a rule file: either or both.
    definition = models.JSONField()
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.ADDED)
    # Whether an object's first rule may start on it. A guess must have had regular loads.
    is_default = models.BooleanField(default=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        path, window = self.definition.get("partition"), self.definition.get("window")
        if not window:
            return path or ""
        is_hourly = window.get("period") == "hour"
        words = _("{column}, by hour") if is_hourly else _("{column}, by day")
        each = words.format(column=window["column"])
        return _("{path} and {window}").format(path=path, window=each) if path else each


class Inspection(WarehouseJob):
    """Reading an object's columns and recognising its partitions, which no page waits for."""

    priority = Priority.ROUTINE

    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="inspections")
    finds_partitions = models.BooleanField(default=True)
