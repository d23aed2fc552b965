"""Starting the rules whose schedules are due. A due time and its runs commit together."""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from django.db import transaction
from django.utils.translation import gettext as _

from checks.base.grouping import grouped
from checks.rules.model import Check
from checks.time.schedules import due_times, zone_of
from monitor.alerting.audience import announce
from monitor.models import MonitoredObject, Run, Schedule
from monitor.rules.rules import checks_of
from projects.jobs.jobs import limit_stall
from projects.models import Project
from projects.web.languages import use_language

# After downtime, a rule catches up on this many partitions, due no longer ago than this.
CATCH_UP_PARTITIONS = 48
CATCH_UP_REACH = timedelta(days=35)

# The rules of each object and due time.
Due = dict[tuple[datetime, int], list[int]]


def start_due(now: datetime) -> None:
    """With nothing due, this is one look at an index."""
    waiting = Schedule.objects.filter(due_at__lte=now).values_list("project", flat=True)
    for project in Project.objects.filter(pk__in=set(waiting)):
        with use_language(project.language):
            _start(project, now)


def follow_zone(project: Project, now: datetime) -> None:
    for schedule in project.schedules.filter(due_at__gt=now):
        due_at = next(due_times(schedule.text, now, project.zone))
        Schedule.objects.filter(pk=schedule.pk, due_at=schedule.due_at).update(due_at=due_at)


@transaction.atomic
def _start(project: Project, now: datetime) -> None:
    limit_stall()
    due: Due = {}
    # A second scheduler waits for the lock, and then finds nothing due.
    for schedule in project.schedules.select_for_update().filter(due_at__lte=now).order_by("pk"):
        if not schedule.rules.exists():
            schedule.delete()
            continue
        since = max(schedule.due_at, now - CATCH_UP_REACH)
        later = takewhile(lambda time: time <= now, due_times(schedule.text, since, project.zone))
        times = [schedule.due_at, *later]
        if len(times) > 1 and schedule.due_at < since:
            del times[0]
        zone = zone_of(schedule.text, project.zone)
        if times == [schedule.due_at] and not times[0].astimezone(zone).fold:
            active = schedule.rules.filter(suspended=False)
            for rule, monitored in active.values_list("pk", "object"):
                due.setdefault((times[0], monitored), []).append(rule)
        else:
            _add_by_partition(due, schedule, times, now)
        schedule.due_at = next(due_times(schedule.text, now, project.zone))
        schedule.save()
    runs = [
        Run(
            queue="checks",
            project=project,
            object_id=monitored,
            rule_ids=sorted(rules),
            trigger=Run.Trigger.SCHEDULE,
            as_of=time,
        )
        for (time, monitored), rules in sorted(due.items())
    ]
    Run.enqueue_all(now, runs)


def _add_by_partition(
    due: Due, schedule: Schedule, times: Sequence[datetime], now: datetime
) -> None:
    """For missed times, and for the hour that clocks repeat: each partition is read once."""
    zone = zone_of(schedule.text, schedule.project.zone)
    first_pass = [time for time in times if not time.astimezone(zone).fold]
    known: dict[Hashable, list[datetime]] = {}
    rules = schedule.rules.whole().filter(suspended=False).order_by("object", "pk")
    for monitored, some in grouped(rules, lambda rule: rule.object).items():
        skipped: dict[tuple[str, str], list[int]] = {}
        for rule, check in zip(some, checks_of(monitored, some), strict=True):
            if (key := (check.period, check.zone)) not in known:
                known[key] = _one_per_partition(check, first_pass)
            for time in known[key] if _can_catch_up(check) else times[-1:]:
                due.setdefault((time, monitored.pk), []).append(rule.pk)
            if _can_catch_up(check) and (gap := _gap(check, schedule.due_at, known[key])):
                skipped.setdefault(gap, []).append(rule.pk)
        for gap, rule_ids in skipped.items():
            _announce_gap(monitored, rule_ids, gap, now)


def _gap(check: Check, first_due: datetime, kept: Sequence[datetime]) -> tuple[str, str] | None:
    """The first and the last of the missed periods that are too old to catch up on."""
    first = check.business_period(None, first_due)
    last = check.period.shift(check.business_period(None, min(kept, default=first_due)), -1)
    return (check.period.label(first), check.period.label(last)) if first <= last else None


def _announce_gap(
    monitored: MonitoredObject, rule_ids: Sequence[int], gap: tuple[str, str], now: datetime
) -> None:
    announce(
        monitored.project,
        monitored.rules.filter(pk__in=rule_ids),
        now,
        kind="alarm",
        name=_("periods not checked"),
        target=monitored.name,
        content=_(
            "Weir was down for too long to catch up on {first} to {last}. To check those "
            "periods, run a backfill."
        ).format(first=gap[0], last=gap[1]),
        path=monitored.get_absolute_url(),
        can_be_silenced=True,
    )


def _can_catch_up(check: Check) -> bool:
    """What reads the table as it is now has nothing to catch up on."""
    reads_its_period = check.selection.keeps_its_past or check.has_time_in_text
    if check.incremental:  # Its next span includes what was missed, unless it reads one period.
        return check.rule.looks_back
    return reads_its_period and check.rule.template.can_measure_the_past


def _one_per_partition(check: Check, times: Sequence[datetime]) -> list[datetime]:
    latest: dict[datetime, datetime] = {}
    for time in reversed(times):
        latest.setdefault(check.business_period(None, time), time)
        if len(latest) == CATCH_UP_PARTITIONS:
            break
    return list(latest.values())
