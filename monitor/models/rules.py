from typing import Any, Self

from django.db import models

from alerts.models import Channel
from checks.judge.results import Status
from checks.templates import template_class
from monitor.models.objects import MonitoredObject, Partition
from monitor.models.pipelines import Schedule, Task
from projects.web.languages import translated

STATUSES = [(status.value, status.value.replace("_", " ").capitalize()) for status in Status]


class RuleQuerySet(models.QuerySet["Rule"]):
    def with_specs(self) -> Self:
        """With all that `Rule.spec` reads.

        Partitions are joined, as SQLite cannot prefetch 1,000 rows by foreign key.
        """
        return self.select_related("partition").prefetch_related("channels")

    def whole(self) -> Self:
        """With their objects too. Each rule would bring its own copy of the columns."""
        joined = self.with_specs().select_related("object__project")
        return joined.defer("object__columns", "object__lost_columns")

    def listed(self) -> Self:
        """With all that a list shows, fetched only for the rows of its page."""
        return self.prefetch_related("object", "latest")


class Rule(models.Model):
    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="rules")
    name = models.CharField(max_length=200)
    # The rule as a rule file holds it, less the keys that are the fields around this one.
    definition = models.JSONField()
    # Null for the whole table.
    partition = models.ForeignKey(Partition, models.RESTRICT, null=True, related_name="rules")
    channels = models.ManyToManyField(Channel, related_name="rules")
    suspended = models.BooleanField(default=False)
    # The rows that the definition's `task` and `schedule` name.
    task = models.ForeignKey(Task, models.RESTRICT, null=True, related_name="rules")
    schedule = models.ForeignKey(Schedule, models.RESTRICT, null=True, related_name="rules")

    # For a `schema` rule: types by column name.
    accepted_columns = models.JSONField(null=True)
    # The real result for its newest period.
    latest = models.ForeignKey("Result", models.SET_NULL, null=True, related_name="+")
    # That result's status, and the last periods as `monitor.runs.recent` keeps them.
    status = models.CharField(max_length=10, choices=STATUSES, blank=True)
    recent = models.JSONField(default=dict)

    objects = RuleQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["object", "suspended", "status"])]
        constraints = [models.UniqueConstraint("object", "name", name="one_rule_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.object.project.url_of("rule", self.pk)

    @property
    def subject(self) -> str:
        """What its incidents are filed under."""
        return f"rule:{self.pk}"

    @property
    def full_name(self) -> str:
        return f"{self.object} / {self}"

    @property
    def template_label(self) -> str:
        return translated(template_class(self.definition["template"]).label)

    @property
    def is_strong(self) -> bool:
        return bool(self.definition["strength"] == "strong")

    @property
    def release_after_minutes(self) -> int | None:
        minutes: int | None = self.definition.get("release_after_minutes")
        return minutes

    @property
    def owners(self) -> list[str]:
        return list(self.definition.get("owners", []))

    @property
    def recipients(self) -> list[str]:
        return list(self.definition.get("recipients", []))

    @property
    def spec(self) -> dict[str, Any]:
        """The rule as a file would hold it, with nothing left to inherit."""
        optional = {
            "notify": sorted(channel.name for channel in self.channels.all()),
            "suspended": self.suspended,
        }
        return {
            "name": self.name,
            **self.definition,
            **(self.partition.definition if self.partition else {}),
            **{key: value for key, value in optional.items() if value},
        }


def whole_rules() -> "models.Prefetch[Any]":
    """For objects."""
    return models.Prefetch("rules", Rule.objects.with_specs())
