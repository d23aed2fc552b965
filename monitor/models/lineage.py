"""What feeds what within a source, and the job that learns it from views."""

from django.db import models

from monitor.models.jobs import Priority, WarehouseJob
from monitor.models.objects import MonitoredObject
from projects.models import Project


class LineageNode(models.Model):
    """A table, a monitored query or an exposure, with the tables that it reads directly."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="lineage_nodes")
    source = models.CharField(max_length=200)
    # What told of it, and replaces it: `dbt:PROJECT`, `views:SCHEMA` or `query`.
    origin = models.TextField()
    # A table's full name, or an exposure's id.
    name = models.TextField()
    parents = models.JSONField()
    query = models.OneToOneField(MonitoredObject, models.CASCADE, null=True, related_name="+")
    # {name, type, owner, url}
    exposure = models.JSONField(null=True)


class ViewScan(WarehouseJob):
    """Reading the definitions of a source's views. The last one stays, to say how it went."""

    priority = Priority.BULK
    project_path, source_path, table_path = "project", "source", "source"

    project = models.ForeignKey(Project, models.CASCADE, related_name="view_scans")
    source = models.CharField(max_length=200)
    # Null until it has begun.
    schemas_left = models.JSONField(null=True)
    # The views, or whole schemas, whose definitions could not be read.
    unread = models.JSONField(default=list)
