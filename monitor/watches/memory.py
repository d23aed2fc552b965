"""What a `watch` rule is told of its earlier runs, and what is kept of each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Max

from checks.judge.results import Status
from checks.rules.model import Check
from checks.watch.settings import Memory
from monitor.models import Result, Rule, Run, WatchedTable, WatchFinding, WatchTotals
from monitor.objects import inspection
from monitor.runs.recording import Measured

Found = Mapping[str, Any]

_OF_COLUMNS = ("added", "dropped", "retyped")
_CONTENTS = ("segment", "message", "where", "rule")


def is_watch(rule: Rule) -> bool:
    return bool(rule.definition["template"] == "watch")


def remembering(run: Run, rule: Rule, check: Check) -> Check:
    if not is_watch(rule):
        return check
    table = WatchedTable.objects.filter(rule=rule).first()
    if table is None:
        return replace(check, memory=Memory(replay=True))
    totals = WatchTotals.objects.filter(table=table, fingerprint=check.fingerprint).first()
    normal = table.findings.filter(state=WatchFinding.State.NORMAL).values_list("period", "key")
    is_open = run.project.incidents.open().filter(subject=rule.subject).exists()
    day_before = check.business_period(None, run.as_of).date() - timedelta(days=1)
    last = rule.results.filter(in_history=True).aggregate(last=Max("period"))["last"]
    has_missed_days = not run.date and last is not None and last.date() < day_before
    memory = Memory(
        totals=bytes(totals.content) if totals else None,
        normal=frozenset(normal),
        open_since=table.failing_since if is_open else None,
        replay=table.wants_replay or has_missed_days,
    )
    return replace(check, memory=memory)


def table_of(rule: Rule) -> WatchedTable:
    tables = WatchedTable.objects.select_related("watch")
    table = tables.get_or_create(rule=rule, defaults={"name": rule.object.name})[0]
    table.rule = rule
    return table


def keep(
    table: WatchedTable, measured: Measured, row: Result, now: datetime, *, is_latest: bool
) -> list[WatchFinding]:
    """Store the result's totals and findings. Returns those that the period did not have before."""
    # A new object's columns are read only now, so that no table's first run waits for that.
    is_unread = not (row.run.object.columns or table.period or table.has_error)
    if is_unread or any(each["signal"] in _OF_COLUMNS for each in row.details.get("findings", [])):
        inspection.request(row.run.object, now, finds_partitions=is_unread)
    if row.status == Status.ERROR or "day" not in row.details:
        return []
    if (totals := measured.outcome.totals) is not None:
        kept = {"fingerprint": row.fingerprint, "content": totals}
        WatchTotals.objects.update_or_create(table=table, defaults=kept)
    # Of a table that is usually late, an earlier day is judged than the run's.
    period, details = date.fromisoformat(row.details["day"]), row.details
    current = table.findings.filter(is_current=True)
    alerted = set(current.filter(has_alerted=True).values_list("key", flat=True))
    if is_latest:
        current.update(is_current=False)
    if measured.check.memory and measured.check.memory.replay:
        _keep_replayed(table, row, details.get("earlier", []))
    stored = {each.key: each for each in table.findings.filter(period=period)}
    new = []
    for rank, found in enumerate(details.get("findings", [])):
        finding = stored.pop(found["id"], None) or WatchFinding(table=table, period=period)
        new += [finding] * (finding.pk is None or finding.is_replayed)
        _fill(finding, found, rank, row)
        finding.is_current, finding.is_replayed = is_latest, False
        finding.has_alerted |= finding.key in alerted
        finding.save()
    gone = [each.pk for each in stored.values() if each.state == WatchFinding.State.OPEN]
    WatchFinding.objects.filter(pk__in=gone).delete()
    if is_latest:
        _note_period(table, row, period, measured.check)
    return new


def _note_period(table: WatchedTable, row: Result, period: date, check: Check) -> None:
    memory = check.memory or Memory()
    table.period, table.wants_replay = period, table.wants_replay and not memory.replay
    table.chosen, table.left_out = row.details.get("chosen", {}), row.details.get("left_out", [])
    table.failing_since = (memory.open_since or period) if row.fails else None


def _keep_replayed(table: WatchedTable, row: Result, earlier: Sequence[Found]) -> None:
    """What a period's own run found stands, as does what someone has answered."""
    table.findings.filter(is_replayed=True, state=WatchFinding.State.OPEN, made_rule=None).delete()
    judged = table.rule.results.filter(in_history=True).order_by("-period")
    days = set(judged.values_list("details__day", flat=True)[: 2 * len(earlier)])
    known = set(table.findings.values_list("period", "key"))
    WatchFinding.objects.bulk_create(
        _fill(WatchFinding(table=table, period=period, is_replayed=True), found, rank, row)
        for each in earlier
        if each["period"] not in days and (period := date.fromisoformat(each["period"]))
        for rank, found in enumerate(each["findings"])
        if (period, found["id"]) not in known
    )


def _fill(finding: WatchFinding, found: Found, rank: int, row: Result) -> WatchFinding:
    finding.key, finding.rank, finding.result = found["id"], rank, row
    finding.signal, finding.column = found["signal"], found["column"] or ""
    finding.summary, finding.is_invariant = found["summary"], found["invariant"]
    finding.chart, finding.contents = found.get("chart"), {key: found.get(key) for key in _CONTENTS}
    return finding
