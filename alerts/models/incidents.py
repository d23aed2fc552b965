from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from alerts.delivery.notices import with_source
from alerts.incidents.policies import Escalation, Policy
from alerts.models.silences import Silence
from projects.models import Project, User

_STATUSES = {
    "unresolved": models.Q(resolved_at=None),
    "open": models.Q(resolved_at=None, acked_until__isnull=True),
    "acknowledged": models.Q(resolved_at=None, acked_until__isnull=False),
    "resolved": models.Q(resolved_at__isnull=False),
}


class Priority(models.IntegerChoices):
    """What to fix first. Each name, in lower case, is also that of a badge."""

    DOWN = 0
    BLOCKING = 1
    STRONG = 2
    WEAK = 3


class Severity(models.IntegerChoices):
    """How much a failure says about the data. A rise alerts again."""

    NONE = 0
    ERROR = 1
    WARNING = 2
    NO_DATA = 3
    ALARM = 4


class IncidentQuerySet(models.QuerySet["Incident"]):
    def open(self) -> Self:
        return self.filter(resolved_at=None)

    def as_of(self, now: datetime) -> Self:
        """With all that a list shows."""
        acks = Silence.objects.in_force(now).filter(
            is_ack=True, project=models.OuterRef("project"), subject=models.OuterRef("subject")
        )
        failing = Failure.objects.filter(incident=models.OuterRef("pk"), ended_at=None).order_by()
        count = failing.values("incident").annotate(count=models.Count("pk")).values("count")
        priority = models.Case(
            models.When(is_outage=True, then=Priority.DOWN.value),
            models.When(
                models.Exists(failing.filter(is_blocking=True)),
                then=Priority.BLOCKING.value,
            ),
            models.When(is_strong=True, then=Priority.STRONG.value),
            default=Priority.WEAK.value,
        )
        return self.select_related("owner", "project").annotate(
            priority=priority,
            acked_until=models.Subquery(acks.values("ends_at")[:1]),
            failing_count=Coalesce(models.Subquery(count), 0),
        )

    def ranked(self, now: datetime) -> Self:
        """Adds `rank`: the priority, with all that is acknowledged or silenced after the rest.

        It follows `as_of`.
        """
        # A rule, its table, its source, and the source that it is compared with.
        scopes = {f"scope_{position}": KT(f"scopes__{position}") for position in range(4)}
        silences = Silence.objects.in_force(now).filter(
            is_ack=False,
            project=models.OuterRef("project"),
            subject__in=[models.OuterRef(name) for name in scopes],
        )
        is_quiet = _STATUSES["acknowledged"] | models.Q(models.Exists(silences))
        demotion = models.Case(models.When(is_quiet, then=len(Priority)), default=0)
        return self.alias(**scopes).annotate(rank=models.F("priority") + demotion)

    def having(self, status: str) -> Self:
        """It follows `as_of`."""
        return self.filter(_STATUSES[status])


class Incident(models.Model):
    """Something is failing. It is open until each of its failures has ended."""

    STATUSES = list(_STATUSES)

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents")
    # The reporter's name for what is watched, such as rule:12.
    subject = models.CharField(max_length=220)
    # The subject and all that it lies within. A silence on any of them covers it.
    scopes = models.JSONField(default=list)
    name = models.CharField(max_length=200)
    target = models.TextField()
    # The target's source, where another source has a target of the same name.
    source = models.CharField(max_length=200, blank=True)
    subject_path = models.TextField()
    is_strong = models.BooleanField(default=False)
    # What it has in common with the incidents that are listed with it: a table and a period.
    cause = models.CharField(max_length=270, blank=True)
    # The newest partition that fails, in a line.
    summary = models.TextField()
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    opened_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True, blank=True)

    # An outage gathers the failures of all that could not be checked because a source was down.
    is_outage = models.BooleanField(default=False)
    is_down = models.BooleanField(default=False)

    # These two are as the latest failure gave them.
    stored_policy = models.JSONField(default=dict)
    subject_owners = models.JSONField(default=list)
    # That of its first failure, and then of the last one that was announced.
    severity = models.PositiveSmallIntegerField(choices=Severity, default=Severity.NONE)
    # Whether the next failure is to be sent, for an outage or a subject that repeats.
    owes_alarm = models.BooleanField(default=True)
    alerted_at = models.DateTimeField(null=True)
    recheck_at = models.DateTimeField(null=True, db_index=True)

    stored_escalation = models.JSONField(null=True)
    # Set while an alarm waits for an ACK.
    escalate_at = models.DateTimeField(null=True, db_index=True)
    # From then on, the escalation's channels get its alarms too.
    escalated_at = models.DateTimeField(null=True)

    objects = IncidentQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "resolved_at"])]
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "project"],
                condition=models.Q(resolved_at=None),
                name="one_open_incident",
            )
        ]

    def __str__(self) -> str:
        return _("{name} on {target}").format(name=self.name, target=self.place)

    def get_absolute_url(self) -> str:
        return self.project.url_of("incident", self.pk)

    @property
    def place(self) -> str:
        return with_source(self.target, self.source)

    @property
    def within(self) -> str:
        """The subject in its cause: its table's, or for an outage its source's."""
        return self.cause.partition(" ")[0]

    @property
    def period(self) -> str:
        """The business time in its cause, if that has one."""
        date = "" if self.is_outage else self.cause.partition(" ")[2]
        return date.replace("T", " ")[:16].removesuffix(" 00:00")

    @property
    def priority_name(self) -> str:
        """The incident must come from `as_of`."""
        return Priority(vars(self)["priority"]).name.lower()

    @property
    def status(self) -> str:
        """The incident must come from `as_of`."""
        is_acked = vars(self)["acked_until"] is not None
        return "resolved" if self.resolved_at else "acknowledged" if is_acked else "open"

    @property
    def policy(self) -> Policy:
        return Policy.model_validate(self.stored_policy)

    @property
    def escalation(self) -> Escalation | None:
        return Escalation.model_validate(self.stored_escalation) if self.stored_escalation else None

    @escalation.setter
    def escalation(self, new: Escalation | None) -> None:
        self.stored_escalation = new and new.model_dump(mode="json")
        if new is None:
            self.escalate_at = None

    def await_ack(self, since: datetime) -> None:
        """Set when it escalates, unless it has or is due to sooner. This does not save."""
        if (escalation := self.escalation) and not (self.escalated_at or self.resolved_at):
            due = escalation.next_open(since) + timedelta(minutes=escalation.minutes)
            self.escalate_at = min(due, self.escalate_at or due)

    @property
    def failing(self) -> "models.QuerySet[Failure]":
        return self.failures.filter(ended_at=None)

    def summarise(self, failing: Iterable["Failure"]) -> None:
        """Take the summary and the cause from the newest failure, without saving."""
        if not self.is_outage:
            newest = max(failing, key=lambda failure: failure.date)
            self.summary, self.cause = newest.summary, f"{self.scopes[:2][-1]} {newest.date}"


class Failure(models.Model):
    """One partition that fails, or did."""

    class Ending(models.TextChoices):
        PASSED = "passed"
        CHECKED = "checked"
        DISMISSED = "dismissed"

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="failures")
    # What a re-check asks for. Only in an outage is the subject not the incident's.
    subject = models.CharField(max_length=220, db_index=True)
    date = models.CharField(max_length=40, blank=True)
    # Empty for a whole table.
    partition = models.TextField(blank=True)
    label = models.TextField()
    message = models.TextField()
    result_path = models.TextField()
    # The task and date that it last blocked, in words.
    blocked = models.TextField(blank=True)
    # Whether that block stands, rather than having been waived.
    is_blocking = models.BooleanField(default=False)
    checked_at = models.DateTimeField()
    # The worst that a run which may alert has found, and when. A quiet run changes none of these.
    severity = models.PositiveSmallIntegerField(choices=Severity, default=Severity.NONE)
    found_at = models.DateTimeField(null=True)
    # Whether its period had yet to end then.
    is_early = models.BooleanField(default=False)
    # Whether an alarm about it has been queued since, and whether that must be made up for.
    is_announced = models.BooleanField(default=False)
    is_undelivered = models.BooleanField(default=False)
    # Null once its re-checks are over.
    recheck_until = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)

    class Meta:
        ordering = ["-date", "-id"]

    def __str__(self) -> str:
        return self.label

    @property
    def summary(self) -> str:
        return ": ".join(filter(None, [self.partition, self.message]))

    @property
    def consequence(self) -> str:
        return (
            _("It has blocked {task}.").format(task=self.blocked)
            if self.blocked
            else _("It blocks no task.")
        )


class Entry(models.Model):
    """A line of an incident's timeline."""

    class Kind(models.TextChoices):
        FAILED = "failed", pgettext_lazy("timeline", "Failed")
        ALERTED = "alerted", pgettext_lazy("timeline", "Alerted")
        ESCALATED = "escalated", pgettext_lazy("timeline", "Escalated")
        PASSED = "passed", pgettext_lazy("timeline", "Passed")
        DISMISSED = "dismissed", pgettext_lazy("timeline", "Dismissed")
        ACKNOWLEDGED = "acknowledged", pgettext_lazy("timeline", "Acknowledged")
        ASSIGNED = "assigned", pgettext_lazy("timeline", "Assigned")
        COMMENT = "comment", pgettext_lazy("timeline", "Comment")
        NOTE = "note", pgettext_lazy("timeline", "Note")
        RESOLVED = "resolved", pgettext_lazy("timeline", "Resolved")

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="timeline")
    at = models.DateTimeField()
    kind = models.CharField(max_length=20, choices=Kind)
    # Empty for Weir itself.
    author = models.TextField(blank=True)
    text = models.TextField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.text
