"""Watches, the tables that they match, and what is found in those."""

from typing import Any, Self

from django.db import models
from django.utils.translation import gettext as _

from alerts.models import Channel
from checks.time.schedule_words import in_words
from checks.watch.settings import SIGNALS, WatchSettings
from monitor.models.jobs import Priority, WarehouseJob
from monitor.models.rules import Rule
from monitor.models.runs import Result
from projects.models import Project
from projects.web.languages import translated

DEFAULT_SCHEDULE = "0 7 * * *"
# The signal of a table that is no longer in its source.
GONE = "gone"


class Watch(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="watches")
    # Its name, or else its patterns.
    title = models.CharField(max_length=200)
    source = models.CharField(max_length=200)
    # The watch as a rule file holds it, less the keys that are the fields around this one.
    definition = models.JSONField(default=dict)
    channels = models.ManyToManyField(Channel, related_name="watches")
    # As a rule file last gave them, by table. Those in force are in the tables' rules.
    corrections = models.JSONField(default=dict)

    # When its tables are next listed, when they last were, and what was wrong then.
    due_at = models.DateTimeField(db_index=True)
    listed_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["title", "id"]

    def __str__(self) -> str:
        return self.title

    @property
    def subject(self) -> str:
        return f"watch:{self.pk}"

    @property
    def spec(self) -> dict[str, Any]:
        notify = sorted(channel.name for channel in self.channels.all())
        return {"source": self.source, **self.definition, **({"notify": notify} if notify else {})}

    @property
    def schedule(self) -> str:
        """One that runs with a task still looks for new tables each day."""
        return str(self.definition.get("schedule", DEFAULT_SCHEDULE))

    @property
    def schedule_in_words(self) -> str:
        return in_words(self.schedule)


class TableListing(WarehouseJob):
    """Looking for the tables that a watch matches now."""

    # Ahead of the runs that are due with it, which would fail on a table that was dropped.
    priority = Priority.INTERACTIVE
    project_path, source_path, table_path = "watch__project", "watch__source", "watch__title"

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="listings")


class WatchedTable(models.Model):
    """What is kept for a `watch` rule between its runs."""

    rule = models.OneToOneField(Rule, models.CASCADE, related_name="watched")
    # Null for a rule that someone wrote.
    watch = models.ForeignKey(Watch, models.SET_NULL, null=True, related_name="tables")
    name = models.TextField()
    # Whether the rule's object was made for it, and so goes with it.
    has_own_object = models.BooleanField(default=False)
    dropped_at = models.DateTimeField(null=True)

    # The newest period that was judged, and these two details of its result.
    period = models.DateField(null=True)
    chosen = models.JSONField(default=dict)
    left_out = models.JSONField(default=list)
    # The first period that alarmed in the rule's open incident.
    failing_since = models.DateField(null=True)
    # Whether its next run also judges the periods before its own.
    wants_replay = models.BooleanField(default=True)
    has_error = models.BooleanField(default=False)
    # Since when its alert has waited for the other tables' runs.
    alert_since = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.rule.object.project.url_of("watched-table", self.pk)

    @property
    def status(self) -> str:
        if self.dropped_at:
            return "dropped"
        return "suspended" if self.rule.suspended else self.rule.status

    @property
    def corrections(self) -> dict[str, Any]:
        given = self.rule.definition
        return {key: given[key] for key in WatchSettings.model_fields if key in given}


class WatchTotals(models.Model):
    """Apart from its table, so that no list loads it."""

    table = models.OneToOneField(WatchedTable, models.CASCADE, related_name="totals")
    fingerprint = models.CharField(max_length=64)
    content = models.BinaryField()


class FindingQuerySet(models.QuerySet["WatchFinding"]):
    def of(self, project: Project) -> Self:
        """With all that a list shows."""
        own = self.filter(table__rule__object__project=project)
        joined = own.select_related("table__rule__object__project", "made_rule")
        return joined.defer("table__rule__object__columns")

    def unanswered(self) -> Self:
        """Those of the latest results: each table's most telling one before any table's second."""
        is_live = models.Q(table__rule__suspended=False) | models.Q(table__dropped_at__isnull=False)
        found = self.filter(is_live, is_current=True, state=WatchFinding.State.OPEN)
        return found.order_by("-is_invariant", "rank", "table__name", "pk")


class WatchFinding(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        NORMAL = "normal"
        IGNORED = "ignored"

    table = models.ForeignKey(WatchedTable, models.CASCADE, related_name="findings")
    result = models.ForeignKey(Result, models.SET_NULL, null=True, related_name="findings")
    period = models.DateField()
    # Its place among the period's, the most telling first.
    rank = models.PositiveIntegerField(default=0)
    signal = models.CharField(max_length=40)
    column = models.TextField(blank=True)
    summary = models.TextField()
    is_invariant = models.BooleanField()
    chart = models.JSONField(null=True)
    # Its `id`, and its `segment`, `message`, `where` and `rule`. They hold the contents of rows.
    key = models.TextField()
    contents = models.JSONField(default=dict)

    # Whether it is of the table's latest result, and whether it was only found afterwards.
    is_current = models.BooleanField(default=False, db_index=True)
    is_replayed = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    settled_by = models.CharField(max_length=150, blank=True)
    made_rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="+")
    # Whether it has had an alert, in this period or in those through which it has lasted.
    has_alerted = models.BooleanField(default=False)
    # The digest that it waits for.
    digest_at = models.DateTimeField(null=True, db_index=True)

    objects = FindingQuerySet.as_manager()

    class Meta:
        ordering = ["-period", "rank", "id"]

    def __str__(self) -> str:
        return self.summary

    @property
    def message(self) -> str:
        """For data viewers."""
        return str(self.contents.get("message") or self.summary)

    @property
    def signal_label(self) -> str:
        return signal_label(self.signal)


def signal_label(signal: str) -> str:
    return _("Dropped table") if signal == GONE else translated(SIGNALS.get(signal, signal))
