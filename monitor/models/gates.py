"""The calls to a task's gate, and what decided each."""

from datetime import datetime
from typing import Self

from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from checks.base.language import first_few
from checks.judge.results import Status
from monitor.models.pipelines import Task
from projects.models import User

# A rule's status in an instance is one of these, or its result's.
RUNNING, UNCHECKED, SUSPENDED = "running", "unchecked", "suspended"


class TaskInstanceQuerySet(models.QuerySet["TaskInstance"]):
    def listed(self) -> Self:
        """With what it takes to say what held each."""
        states = RuleState.objects.exclude(status=Status.PASS.value)
        prefetch = models.Prefetch("states", states, to_attr="not_passed")
        has_any = models.Exists(RuleState.objects.filter(instance=models.OuterRef("pk")))
        rows = self.select_related("task").prefetch_related(prefetch)
        return rows.annotate(has_strong_rules=has_any)


class TaskInstance(models.Model):
    """One attempt to pass a task's gate, for one business date."""

    class Status(models.TextChoices):
        RUNNING = "running", pgettext_lazy("status", "Running")
        OPEN = "open", pgettext_lazy("gate", "Open")
        BLOCKED = "blocked", pgettext_lazy("status", "Blocked")

    task = models.ForeignKey(Task, models.CASCADE, related_name="instances")
    date = models.CharField(max_length=40)
    attempt = models.CharField(max_length=200)
    # Whether the caller named no date, so that each rule reads its last complete period.
    reads_latest = models.BooleanField(default=False)
    called_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField()

    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    decided_at = models.DateTimeField(null=True)
    # When the tick should look at it; never, once it is decided.
    look_at = models.DateTimeField(null=True, db_index=True)

    waived_by = models.CharField(max_length=150, blank=True)
    waived_at = models.DateTimeField(null=True)
    waiver_reason = models.TextField(blank=True)
    waiver_used_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    objects = TaskInstanceQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["task", "date"]),
            models.Index(fields=["task", "status", "created_at"]),
        ]
        constraints = [
            models.UniqueConstraint("task", "date", "attempt", name="one_instance_per_attempt")
        ]

    def __str__(self) -> str:
        return _("{task} for {date}").format(task=self.task, date=self.date_label)

    def get_absolute_url(self) -> str:
        return self.task.project.url_of("instance", self.pk)

    @property
    def rule_states(self) -> list["RuleState"]:
        models.prefetch_related_objects([self], "states")
        return list(self.states.all())

    @cached_property  # Django's own, or `listed` could not fill it.
    def not_passed(self) -> list["RuleState"]:
        return [state for state in self.rule_states if state.status != Status.PASS]

    @cached_property
    def has_strong_rules(self) -> bool:
        return self.states.exists()

    @property
    def date_label(self) -> str:
        return self.date.replace("T", " ")[:16]

    def rules_in(self, status: str) -> list["RuleState"]:
        return [state for state in self.not_passed if state.status == status]

    @property
    def is_open(self) -> bool:
        return self.status == self.Status.OPEN

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING

    @property
    def is_released(self) -> bool:
        """Whether it opened before all its strong rules had ended."""
        return self.is_open and bool(self.rules_in(UNCHECKED))

    @property
    def opened_by_waiver(self) -> bool:
        return self.is_open and any(state.is_waived for state in self.not_passed)

    @property
    def can_be_waived(self) -> bool:
        return self.status == self.Status.BLOCKED and not self.waived_at

    @property
    def badge(self) -> str:
        if self.is_released:
            return "released"
        if self.waived_at:
            return "waived"
        return "opened" if self.is_open else self.status

    @property
    def outcome(self) -> str:
        """Its summary, unless it has been waived since."""
        if not self.waived_at:
            return self.summary
        blocking = [state for state in self.not_passed if state.blocks]
        return _("Waived: {rules}.").format(rules=first_few(blocking))

    @property
    def summary(self) -> str:
        """What held it, in a sentence or two."""
        states = self.not_passed
        parts = {
            _("Blocked by {rules}."): [state for state in states if state.blocks],
            _("Warnings: {rules}."): [state for state in states if state.is_warning],
            _("Waiting for {rules}."): self.rules_in(RUNNING),
            _("Did not wait for {rules}."): self.rules_in(UNCHECKED),
            _("Waived: {rules}."): [state for state in states if state.is_waived],
            _("The waiver does not cover {rules}: the failure is different, or worse."): [
                state for state in states if state.exceeds_waiver_in
            ],
            _("Suspended, so not checked: {rules}."): self.rules_in(SUSPENDED),
        }
        said = " ".join(
            words.format(rules=first_few(some)) for words, some in parts.items() if some
        )
        return said or (
            _("No strong rule failed.") if self.has_strong_rules else _("It has only weak rules.")
        )


class RuleState(models.Model):
    """Where one strong rule stands in a task instance. Once that is decided, it stays as it is.

    Its ids are no foreign keys, since it outlives what they name.
    """

    instance = models.ForeignKey(TaskInstance, models.CASCADE, "states", db_index=False)
    rule = models.BigIntegerField()
    name = models.TextField()
    object = models.TextField()
    # None for a suspended rule.
    run = models.BigIntegerField(null=True)
    release_after_minutes = models.PositiveIntegerField(null=True)
    # The blocked instance whose waiver covers this failure, or else whose waiver falls short of it.
    waived_in = models.BigIntegerField(null=True)
    exceeds_waiver_in = models.BigIntegerField(null=True)
    status = models.CharField(max_length=10, default=RUNNING)
    message = models.TextField(blank=True)
    result = models.BigIntegerField(null=True)
    is_warning = models.BooleanField(default=False)

    # When its run's current attempt began to measure, from which those minutes count.
    started_at: datetime | None = None

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["instance", "run"], name="states_of_run"),
            models.Index(fields=["instance", "rule"], name="states_of_rule"),
        ]

    def __str__(self) -> str:
        return _("{name} on {object}").format(name=self.name, object=self.object)

    @property
    def fails(self) -> bool:
        """A warning is no failure to a gate."""
        has_ended = self.status not in (RUNNING, UNCHECKED, SUSPENDED)
        return has_ended and Status(self.status).fails and not self.is_warning

    @property
    def blocks(self) -> bool:
        return self.fails and not self.waived_in

    @property
    def is_waived(self) -> bool:
        return self.fails and bool(self.waived_in)
