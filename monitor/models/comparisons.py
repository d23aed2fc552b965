"""Comparing whole schemas, exporting datasets, and the files of rows that are kept."""

from typing import Any
from uuid import uuid4

from django.db import models

from monitor.models.jobs import Priority, WarehouseJob
from monitor.models.objects import MonitoredObject
from monitor.models.runs import Result
from projects.models import Project, User


class LongJob(WarehouseJob):
    """Someone asked for it, watches it, and may cancel it."""

    priority = Priority.BULK
    project_path = "project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="%(class)ss")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        abstract = True
        ordering = ["-id"]


class SchemaComparison(LongJob):
    source_path, table_path = "source", "schema"

    source = models.CharField(max_length=200)
    schema = models.CharField(max_length=200)
    against_source = models.CharField(max_length=200)
    against_schema = models.CharField(max_length=200)
    ignore = models.JSONField(default=list, blank=True)
    # By table. Those of other tables are guessed.
    keys = models.JSONField(default=dict, blank=True)

    tables_done = models.PositiveIntegerField(default=0)
    tables_paired = models.PositiveIntegerField(default=0)
    verdict = models.CharField(max_length=10, blank=True)
    # Counts and names, and nothing that a row holds.
    outcome = models.JSONField(null=True)
    summary = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.source}: {self.schema} → {self.against_source}: {self.against_schema}"

    def get_absolute_url(self) -> str:
        return self.project.url_of("comparison", self.pk)

    @property
    def status(self) -> str:
        return self.verdict or super().status

    def source_names(self) -> set[str]:
        return {self.source, self.against_source}


class DataExport(LongJob):
    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="data_exports")
    # The object as it was, with the partition that was chosen, in a rule file's terms.
    spec = models.JSONField()
    date = models.CharField(max_length=40, blank=True)
    destination = models.JSONField()
    rows = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return str(self.destination.get("file") or self.destination["table"])

    def get_absolute_url(self) -> str:
        return self.project.url_of("data-exports", self.object_id)

    def source_names(self) -> set[str]:
        return {self.spec["source"], self.destination["source"]}


def _stored_name() -> str:
    return f"rows/{uuid4()}"


class KeptFile(models.Model):
    """Nobody sees it until it is whole and has been given to a result, export or comparison."""

    class Kind(models.TextChoices):
        DIFFERENCES = "differences"
        OUTPUT = "output"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    result = models.ForeignKey(Result, models.CASCADE, null=True, related_name="files")
    export = models.ForeignKey(DataExport, models.CASCADE, null=True, related_name="files")
    comparison = models.ForeignKey(
        SchemaComparison, models.CASCADE, null=True, related_name="files"
    )
    # Which of the comparison's tables it is about.
    table = models.TextField(blank=True)
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.TextField()
    # Files of a project that have the same content share it.
    stored_name = models.CharField(max_length=100, default=_stored_name, db_index=True)
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    size_bytes = models.BigIntegerField()
    created_at = models.DateTimeField()

    UNCLAIMED: Any = models.Q(result=None, export=None, comparison=None)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def finding(self) -> dict[str, Any]:
        """For differences: the `message` and the `details` of the comparison that found them."""
        if self.comparison and self.comparison.outcome:
            results: list[dict[str, Any]] = self.comparison.outcome["results"]
            return next(each for each in results if each["table"] == self.table)
        result = self.result if self.kind == self.Kind.DIFFERENCES else None
        return {"message": result and result.message, "details": result.details if result else {}}

    @property
    def rows_left_out(self) -> int:
        return int(self.finding["details"].get("differences_left_out", 0))
