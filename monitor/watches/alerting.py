"""What is said of watched tables, and when.

An incident opens with its result, as any rule's does. A broken invariant then alerts as soon as the
other tables' runs have ended, so that one cause is one message. The rest waits for the digest.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

from django.db import transaction
from django.db.models import Min, Prefetch, QuerySet
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from alerts.incidents.incidents import Finding, Severity
from alerts.incidents.policies import midnight
from checks.base.grouping import grouped
from checks.judge.results import Status
from checks.time.schedules import due_times
from monitor.alerting import audience, findings
from monitor.models import Result, Rule, Run, TableListing, WatchedTable, WatchFinding
from monitor.models.watches import DEFAULT_SCHEDULE
from monitor.rules.rules import check_of
from monitor.runs.recording import Measured
from monitor.watches import memory, wording
from projects.jobs.jobs import limit_stall
from projects.models import Project
from projects.web.languages import use_language

# From this many tables on, their alerts are one message.
MANY_TABLES = 3
# How long the alerts of a few tables, those of many and a digest wait for runs that have not ended.
FEW_WAIT, MANY_WAIT, DIGEST_WAIT = timedelta(minutes=5), timedelta(hours=1), timedelta(hours=6)

_NOTED = "period chosen left_out failing_since wants_replay has_error".split()
_UNJUDGED = (Status.ERROR, Status.NO_DATA)
_OPEN = WatchFinding.objects.filter(state=WatchFinding.State.OPEN)


def take_over(
    run: Run, counted: Iterable[tuple[Measured, Result, bool]], news: list[Finding], now: datetime
) -> list[Finding]:
    """Keep what the run's `watch` rules found. Returns the news to report in the usual way."""
    usual, quiet = {each.subject: each for each in news}, []
    for measured, row, _is_suspended in counted:
        if not memory.is_watch(rule := measured.rule):
            continue
        table, told = memory.table_of(rule), usual.pop(rule.subject, None)
        if table.dropped_at:
            continue
        is_latest = Rule.objects.filter(pk=rule.pk, latest=row).exists()
        new = memory.keep(table, measured, row, now, is_latest=is_latest)
        if told:
            told = _unless_marked_for_others(_of_whole_table(told, row, table), row)
            if told.down or told.block or (is_latest and _is_plain(run, told)):
                usual[rule.subject] = told
            elif is_latest:
                quiet.append(told)
                _plan_message(table, run, told, new, now)
        if is_latest:
            table.has_error = row.status in _UNJUDGED and not measured.outcome.source_down
        table.save(update_fields=_NOTED)
    incidents.report(run.project, quiet, now, quietly=True)
    return list(usual.values())


def _unless_marked_for_others(told: Finding, row: Result) -> Finding:
    """A mark as normal passes to a result of the same value, whose findings can be others."""
    if not (row.marked_normal_by and _OPEN.filter(result=row, is_replayed=False).exists()):
        return told
    Result.objects.filter(pk=row.pk).update(marked_normal_by="")
    return replace(told, severity=Severity.ALARM)


def as_news(table: WatchedTable, row: Result) -> Finding:
    draft = findings.draft(table.rule, row, check_of(table.rule))
    return _of_whole_table(findings.completed(draft, row), row, table)


def _of_whole_table(told: Finding, row: Result, table: WatchedTable) -> Finding:
    """A day that passes ends the incident, and need not be the day that failed."""
    messages = [found["message"] for found in row.details.get("findings", [])]
    told = replace(told, partition="", is_early=False, message_with_rows=wording.joined(messages))
    return replace(told, result_path=table.get_absolute_url()) if messages else told


def _is_plain(run: Run, told: Finding) -> bool:
    """A pass, or a re-check of what has had an alarm of its own."""
    if not told.fails:
        return True
    alerted = run.project.incidents.open().filter(subject=told.subject, alerted_at__isnull=False)
    return told.is_recheck and alerted.exists()


def _plan_message(
    table: WatchedTable, run: Run, told: Finding, new: Sequence[WatchFinding], now: datetime
) -> None:
    if run.range_id:  # A backfill sends its own summary.
        return
    has_digest = table.watch is None or table.watch.definition.get("digest", True)
    current = list(_OPEN.filter(table=table, is_current=True))
    urgent = [each for each in current if each.is_invariant or not has_digest]
    is_again = told.is_recheck or told.policy.repeats
    if told.severity == Severity.ERROR or (told.severity == Severity.NO_DATA and not current):
        is_due = is_again or not table.has_error
    else:
        is_due = any(is_again or not each.has_alerted for each in urgent)
    if is_due:
        WatchedTable.objects.filter(pk=table.pk, alert_since=None).update(alert_since=now)
    elif new:
        due = digest_time(run.project, max(run.as_of, now - DIGEST_WAIT))
        _OPEN.filter(pk__in=[each.pk for each in new]).update(digest_at=due)


def digest_time(project: Project, earliest: datetime) -> datetime:
    """The next digest is due once each of the project's watches has had its day's first run."""
    schedules = {watch.schedule for watch in project.watches.only("project", "definition")}
    for days in count():
        start = midnight(earliest, project.zone) + timedelta(days=days)
        firsts = [
            next(due_times(each, start - timedelta(seconds=1), project.zone))
            for each in (*schedules, DEFAULT_SCHEDULE)
        ]
        same_day = [each for each in firsts[:-1] if each < start + timedelta(days=1)]
        if (due := max(same_day, default=firsts[-1])) >= earliest:
            break
    return due


def send_due(now: datetime) -> None:
    waiting = WatchedTable.objects.filter(alert_since__isnull=False)
    for project, since in _by_project(waiting, "rule__object__project", "alert_since"):
        own = waiting.filter(rule__object__project=project)
        patience = MANY_WAIT if own.count() >= MANY_TABLES else FEW_WAIT
        if now >= since + patience or not is_busy(project):
            _alert(project, own, now)
    due = WatchFinding.objects.filter(digest_at__lte=now)
    for project, since in _by_project(due, "table__rule__object__project", "digest_at"):
        if now >= since + DIGEST_WAIT or not is_busy(project):
            _send_digest(project, due.filter(table__rule__object__project=project), now)


def is_busy(project: Project) -> bool:
    """A listing counts, as it tells a dropped table from one that cannot be read."""
    listings = TableListing.objects.filter(watch__project=project, finished_at=None)
    return runs_under_way(project).exists() or listings.exists()


def runs_under_way(project: Project) -> QuerySet[Run]:
    """On objects that have a `watch` rule. A backfill can last, and alerts by itself."""
    unfinished = project.runs.filter(dispatch_at__isnull=False, range=None)
    return unfinished.filter(object__rules__watched__isnull=False)


def _by_project(
    rows: QuerySet[WatchedTable] | QuerySet[WatchFinding], path: str, time: str
) -> list[tuple[Project, datetime]]:
    earliest = dict(rows.order_by().values_list(path).annotate(Min(time)))
    return [(each, earliest[each.pk]) for each in Project.objects.filter(pk__in=earliest)]


@transaction.atomic
def _alert(project: Project, waiting: QuerySet[WatchedTable], now: datetime) -> None:
    limit_stall()
    project.lock()  # A second scheduler waits here, and then finds nothing.
    current = _OPEN.filter(is_current=True).defer("chart")
    found = list(
        waiting.select_related("rule__object__project", "rule__latest")
        .defer("rule__object__columns", "rule__latest__details")
        .prefetch_related(Prefetch("findings", current, to_attr="shown"))
    )
    ids = [each.pk for each in found]
    WatchedTable.objects.filter(pk__in=ids).update(alert_since=None)
    current.filter(table__in=ids).update(has_alerted=True, digest_at=None)
    failing = set(project.incidents.open().values_list("subject", flat=True))
    found = [each for each in found if each.dropped_at or each.rule.subject in failing]
    alone = [each for each in found if not each.dropped_at] if len(found) < MANY_TABLES else []
    with use_language(project.language):
        news = [as_news(each, each.rule.latest) for each in alone if each.rule.latest]
        incidents.report(project, [replace(n, is_worse=True, is_recheck=False) for n in news], now)
        together: wording.ByTable = {t: vars(t)["shown"] for t in found if t not in alone}
        _announce(project, together, now, is_digest=False)
    incidents.await_acks(project, [table.rule.subject for table in together], now)


@transaction.atomic
def _send_digest(project: Project, due: QuerySet[WatchFinding], now: datetime) -> None:
    limit_stall()
    project.lock()
    found = list(
        due.select_related("table__rule__object").defer("chart", "table__rule__object__columns")
    )
    WatchFinding.objects.filter(pk__in=due.values("pk")).update(digest_at=None)
    still_open = [each for each in found if each.state == WatchFinding.State.OPEN]
    watched = [each for each in still_open if not each.table.rule.suspended]
    with use_language(project.language):
        _announce(project, grouped(watched, lambda each: each.table), now, is_digest=True)


def _announce(project: Project, found: wording.ByTable, now: datetime, *, is_digest: bool) -> None:
    silences = project.silences.in_force(now).values_list("subject", flat=True)
    silenced = set(silences)
    found = {table: found[table] for table in found if silenced.isdisjoint(_scopes(table.rule))}
    if not found:
        return
    audience.announce(
        project,
        Rule.objects.filter(watched__in=list(found)),
        now,
        kind="notice" if is_digest else "alarm",
        name=_("daily digest") if is_digest else _("watch"),
        target=wording.target(found),
        content=wording.content(found, with_rows=False),
        content_with_rows=wording.content(found, with_rows=True),
        path=project.url_of("watch"),
    )


def _scopes(rule: Rule) -> list[str]:
    return [rule.subject, rule.object.subject, audience.source_named(rule.object.source).subject]
