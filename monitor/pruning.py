"""Old runs and results go, but never a value that a rule's next verdict could rest on."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef
from django.dispatch import receiver

from checks.run.history import earliest_needed
from monitor.models import (
    Backfill,
    Backtest,
    DataExport,
    Increment,
    MonitoredObject,
    ObjectDay,
    ProjectDay,
    Result,
    Run,
    SchemaComparison,
    Task,
)
from monitor.rules.rules import checks_of
from monitor.runs.history import as_stored, points
from monitor.scores.scoring import TREND_DAYS
from projects.store.pruning import delete_gradually, pruning


@receiver(pruning)
def prune_history(before: datetime, **signal: Any) -> None:
    old_runs = Run.objects.filter(finished_at__lt=before)
    for monitored in MonitoredObject.objects.filter(pk__in=old_runs.values("object")):
        _prune_results(monitored, before)
    delete_gradually(old_runs.exclude(Exists(Result.objects.filter(run=OuterRef("pk")))))
    for task in Task.objects.annotate(rule_count=Count("rules")):
        old_instances = task.instances.filter(decided_at__lt=before)
        delete_gradually(old_instances, dependents_each=task.rule_count)
    delete_gradually(Backfill.objects.filter(created_at__lt=before, runs=None))


@receiver(pruning)
def prune_jobs(before: datetime, now: datetime, **signal: Any) -> None:
    delete_gradually(DataExport.objects.filter(finished_at__lt=before))
    delete_gradually(SchemaComparison.objects.filter(finished_at__lt=before))
    delete_gradually(Backtest.objects.filter(finished_at__lt=now - timedelta(days=1)))


@receiver(pruning)
def prune_increments_and_days(before: datetime, **signal: Any) -> None:
    """A rule keeps its watermark, and a trend its length."""
    same_rule = Increment.objects.filter(rule=OuterRef("rule"), basis=OuterRef("basis"))
    later = same_rule.filter(is_read=True, end__gt=OuterRef("end"))
    delete_gradually(Increment.objects.filter(Exists(later), end__lt=before))
    oldest = before.date() - timedelta(TREND_DAYS)
    delete_gradually(ObjectDay.objects.filter(day__lt=oldest))
    delete_gradually(ProjectDay.objects.filter(day__lt=oldest))


def _prune_results(monitored: MonitoredObject, before: datetime) -> None:
    old = Result.objects.filter(run__object=monitored, run__finished_at__lt=before)
    rules = list(monitored.rules.whole().select_related("latest"))
    needed = {rule.latest_id for rule in rules}
    for rule, check in zip(rules, checks_of(monitored, rules), strict=True):
        if rule.latest and rule.latest.at:
            newest = min(rule.latest.at, rule.latest.run.created_at.replace(tzinfo=None))
            start = as_stored(earliest_needed(check, newest))
            recent = points(rule, check).filter(period__gte=start, run__finished_at__lt=before)
            needed.update(recent.values_list("pk", flat=True))
    delete_gradually(old, sparing=needed)
