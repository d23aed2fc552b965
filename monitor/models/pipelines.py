"""What makes rules run on their own: the tasks of a pipeline, and schedules."""

from typing import Any

from django.db import models

from alerts.models import Channel
from checks.time import schedule_words
from projects.models import Project


class Task(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks")
    # Pipelines and rules name it, so it never changes.
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    channels = models.ManyToManyField(Channel, related_name="tasks")
    # A time of day in the project's zone, such as 07:30, and when that next comes.
    expected_by = models.CharField(max_length=5, blank=True)
    expected_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("project", "name", name="one_task_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.project.url_of("task", self.pk)

    @property
    def spec(self) -> dict[str, Any]:
        """The task as a rule file holds it."""
        keys = {
            "name": self.name,
            "description": self.description,
            "expected_by": self.expected_by,
            "notify": sorted(channel.name for channel in self.channels.all()),
        }
        return {key: value for key, value in keys.items() if value}


class Schedule(models.Model):
    """One clock for all of a project's rules that have this schedule."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="schedules")
    text = models.CharField(max_length=200)
    # The first due time that has not fired.
    due_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("project", "text", name="one_clock_per_schedule")]

    def __str__(self) -> str:
        return self.text

    @property
    def in_words(self) -> str:
        return schedule_words.in_words(self.text)
