import json
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.base.numbers import Number
from checks.judge.results import Status
from monitor.models.backfills import Backfill
from monitor.models.gates import TaskInstance
from monitor.models.jobs import Priority, WarehouseJob, against_sources
from monitor.models.objects import MonitoredObject
from monitor.models.rules import STATUSES, Rule
from projects.models import Project, User


class Run(WarehouseJob):
    """Some rules of one object, measured together."""

    project_path = "project"
    priority = models.Case(
        models.When(queue="gates", then=Priority.GATE.value),
        models.When(range__isnull=False, then=Priority.BULK.value),
        models.When(trigger__in=["trial", "manual"], then=Priority.INTERACTIVE.value),
        default=Priority.ROUTINE.value,
    )

    class Trigger(models.TextChoices):
        TRIAL = "trial", gettext_lazy("Trial")
        MANUAL = "manual", gettext_lazy("Manual")
        GATE = "gate", gettext_lazy("Gate")
        SCHEDULE = "schedule", gettext_lazy("Scheduled")
        BACKFILL = "range", gettext_lazy("Backfill")
        RECHECK = "recheck", gettext_lazy("Re-check")

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    object = models.ForeignKey(MonitoredObject, models.CASCADE, related_name="runs")
    rule_ids = models.JSONField()
    trigger = models.CharField(max_length=10, choices=Trigger)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # The business time. If it is empty, each rule reads its last period complete at `as_of`.
    date = models.CharField(max_length=40, blank=True)
    as_of = models.DateTimeField()
    # Stands in for the object's own.
    rename = models.JSONField(null=True)
    instance = models.ForeignKey(TaskInstance, models.SET_NULL, null=True, related_name="runs")
    # Its backfill, under the name that the API gives it.
    range = models.ForeignKey(Backfill, models.SET_NULL, null=True, related_name="runs")
    # How often it was put back after a temporary failure. `problem` is the last such failure.
    retries = models.PositiveIntegerField(default=0)

    started_at = models.DateTimeField(null=True)
    measured = models.PositiveIntegerField(default=0)
    scanned_bytes = models.PositiveBigIntegerField(
        null=True, help_text="On a warehouse that bills by use."
    )

    verdict = models.CharField(max_length=10, choices=STATUSES, blank=True)
    score = models.FloatField(null=True)
    # A status and a score for each of its `dimensions` and `columns`.
    scores = models.JSONField(default=dict)
    # Each once, however many rules shared it. Results refer to them by position.
    statements = models.JSONField(default=list)
    # What happened between its being queued and its end, as [time, event, detail]s.
    log = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["project", "-id"]),
            models.Index(fields=["project", "object", "-id"]),
            models.Index(fields=["project", "state", "-id"]),
            models.Index(fields=["project", "verdict", "-id"]),
            models.Index(
                fields=["project", "object"],
                condition=models.Q(dispatch_at__isnull=False),
                name="unfinished_runs",
            ),
        ]

    def get_absolute_url(self) -> str:
        return self.project.url_of("run", self.pk)

    @property
    def is_trial(self) -> bool:
        """A trial never alerts, gates or enters a history."""
        return self.trigger == self.Trigger.TRIAL

    @property
    def status(self) -> str:
        return "cancelled" if self.is_cancelled else self.verdict or self.state

    @property
    def object_spec(self) -> dict[str, Any]:
        return self.object.spec | ({} if self.rename is None else {"rename": self.rename})

    @property
    def date_label(self) -> str:
        """A run that was given no date has those of its results, if it is from `with_periods`."""
        measured = (vars(self).get(key) for key in ("first_period", "last_period"))
        dates = [self.date] if self.date else [each.isoformat() for each in measured if each]
        labels = [date.replace("T", " ")[:16].removesuffix(" 00:00") for date in dates]
        if len(set(labels)) > 1:
            return _("{first} to {last}").format(first=labels[0], last=labels[1])
        return labels[0] if labels else _("Last complete")

    def source_names(self) -> set[str]:
        wanted, rules = set(self.rule_ids), self.object.rules.values_list("pk", "definition")
        others = against_sources([definition for pk, definition in rules if pk in wanted])
        return super().source_names() | others

    def take(self, now: datetime, **fields: Any) -> bool:
        """`started_at` is of the current attempt, which has measured nothing yet."""
        return super().take(now, started_at=None, **fields)

    def logged(self, now: datetime, event: str, detail: str = "") -> list[list[str]]:
        return [*self.log, [now.isoformat(), event, detail]]

    @property
    def events(self) -> list[tuple[datetime, str, str]]:
        return [(datetime.fromisoformat(at), event, detail) for at, event, detail in self.log]

    @property
    def duration(self) -> timedelta | None:
        return self.finished_at - self.started_at if self.finished_at and self.started_at else None


class Result(models.Model):
    # The run's, repeated so that a project's newest results are found without a join.
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="results")
    # The rule and its object as they were, in a rule file's terms.
    rule_spec = models.JSONField()
    object_spec = models.JSONField()
    fingerprint = models.CharField(max_length=64)
    # The start of its period on the object's wall clock, stored as if that were UTC.
    period = models.DateTimeField(null=True)
    partition = models.TextField(blank=True)
    # The `start` and the `end` of what an incremental rule read.
    span = models.JSONField(null=True)
    # Whether this is the one value that its period has in the rule's history.
    in_history = models.BooleanField(default=False)
    # Who marked the value as normal, for a dynamic threshold to learn from.
    marked_normal_by = models.CharField(max_length=150, blank=True)

    status = models.CharField(max_length=10, choices=STATUSES)
    # Whether only its rule's `warn` failed, which makes it weak.
    is_warning = models.BooleanField(default=False)
    message = models.TextField()
    # Such as 7/3, nan or inf. Empty for NULL.
    exact_value = models.TextField(blank=True)
    percent = models.FloatField(null=True)
    rows = models.BigIntegerField(null=True)
    passed_rows = models.BigIntegerField(null=True)
    null_rows = models.BigIntegerField(null=True)
    dimension = models.CharField(max_length=200)
    columns = models.JSONField(default=list)
    measures = models.JSONField(default=dict)
    # For the history of a rule with `group_by`: each segment's value, by its name. Never shown.
    segments = models.JSONField(null=True)
    # These three can reveal what rows hold, so they are for data viewers only.
    details = models.JSONField(default=dict)
    failing_rows_sql = models.TextField(blank=True)
    statement_positions = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["project", "-id"]),
            models.Index(fields=["project", "status", "-id"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "fingerprint", "period"],
                condition=models.Q(in_history=True),
                name="one_value_per_period",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{self.run.get_absolute_url()}#result-{self.pk}"

    @property
    def name(self) -> str:
        return str(self.rule_spec["name"])

    @property
    def is_strong(self) -> bool:
        return self.rule_spec["strength"] == "strong" and not self.is_warning

    @property
    def failing_segments(self) -> dict[str, "Result"]:
        """Those that it lists, worst first, each as a result that is never saved."""
        keys = "status is_warning message exact_value percent rows measures details".split()
        return {
            json.dumps(each["segment"], sort_keys=True): Result(
                rule_spec=self.rule_spec, **{key: each[key] for key in keys}
            )
            for each in (self.details["segments"] if "segment_statuses" in self.details else ())
        }

    @property
    def unlisted_segments(self) -> int:
        """How many more segments fail than it lists."""
        statuses = self.details.get("segment_statuses", {})
        failing: int = sum(count for status, count in statuses.items() if Status(status).fails)
        return failing - len(self.failing_segments)

    @property
    def decisive(self) -> "Result":
        """What its status comes from: its worst segment, or itself."""
        return next(iter(self.failing_segments.values()), self)

    @property
    def fails(self) -> bool:
        return Status(self.status).fails

    @property
    def as_object(self) -> dict[str, Any]:
        """What was checked, as an object of a rule file."""
        return {**self.object_spec, "rules": [self.rule_spec]}

    @property
    def offers_columns(self) -> bool:
        """Whether it found columns that its rule could be told to expect from now on."""
        is_declared = self.rule_spec.keys() & {"columns", "required", "forbidden", "types"}
        is_schema = self.rule_spec["template"] == "schema"
        return is_schema and not is_declared and "columns" in self.details

    @property
    def can_be_marked_normal(self) -> bool:
        is_outside = self.status == Status.ALARM and "band" in self.decisive.details
        return is_outside and self.in_history and self.rule_id is not None

    @property
    def at(self) -> datetime | None:
        """The business time."""
        return self.period and self.period.replace(tzinfo=None)

    @property
    def value(self) -> Number | None:
        return self.parse_value(self.exact_value)

    @staticmethod
    def parse_value(exact: str) -> Number | None:
        if exact in ("nan", "inf", "-inf"):
            return float(exact)
        return Fraction(exact) if exact else None

    @property
    def statements(self) -> list[str]:
        if max(self.statement_positions, default=-1) >= len(self.run.statements):
            # The run was read just before this result was stored.
            self.run.refresh_from_db(fields=["statements"])
        return [self.run.statements[position] for position in self.statement_positions]
