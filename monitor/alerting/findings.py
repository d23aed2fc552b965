"""Turning a rule's result into a Finding, since the alerts app knows nothing of rules."""

from dataclasses import replace
from datetime import timedelta

from django.utils.translation import gettext as _

from alerts.incidents.incidents import Block, Finding, Severity
from alerts.incidents.policies import Hours, Policy
from checks.base.numbers import show
from checks.judge.alarms import Alarm
from checks.judge.results import Status
from checks.rules.model import Check
from checks.time.periods import Unit
from monitor.alerting.audience import escalation_of, hours_of, source_named, sources_of
from monitor.models import Result, Rule, Run

_SEVERITIES = {
    status: Severity[status.name] if status.fails else Severity.NONE for status in Status
}


def completed(draft: Finding, row: Result, block: Block | None = None) -> Finding:
    """The draft, plus what is known only once the result is stored."""
    task = row.run.instance.task if block and row.run.instance else None
    return replace(
        draft,
        severity=Severity.NONE if row.marked_normal_by else draft.severity,
        block=block,
        result_path=row.get_absolute_url(),
        channels=[*draft.channels, *(task.channels.all() if task else ())],
    )


def draft(rule: Rule, row: Result, check: Check, down: str = "") -> Finding:
    """`down` names the source that could not be reached, if that is why it failed."""
    partition = _rows_judged(check, row)
    names_segments = check.rule.group_by and row.status != Status.ERROR
    alarm = check.rule.alarms["warn"] if row.is_warning else check.rule.parsed_alarm
    return Finding(
        subject=rule.subject,
        within=[rule.object.subject],
        sources=sources_of(rule),
        name=rule.name,
        target=rule.object.name,
        source=rule.object.source if rule.object.shares_name else "",
        is_strong=row.is_strong,
        partition=partition,
        date=row.at.isoformat() if row.at else "",
        is_recheck=row.run.trigger == Run.Trigger.RECHECK,
        is_early=bool(partition) and _is_early(check, row),
        severity=Severity.WARNING if row.is_warning else _SEVERITIES[Status(row.status)],
        down=source_named(down) if down else None,
        message=row.message,
        keeps_failures_until="" if partition else _adopted_at(row),
        message_with_rows=row.details.get("message", "") if names_segments else "",
        value=_value(alarm, row.decisive),
        alarms_when=_alarms_when(alarm, row.decisive),
        subject_path=rule.get_absolute_url(),
        result_path="",
        owners=rule.owners,
        channels=list(rule.channels.all()),
        recipients=rule.recipients,
        policy=_policy(check, hours_of(rule)),
        escalation=escalation_of(rule),
    )


def _rows_judged(check: Check, row: Result) -> str:
    """A time in a filter, a query or a file's name tells periods apart as a partition does."""
    if check.selection.period or row.at is None:
        return row.partition
    period = check.period.label(row.at) if check.has_time_in_text else ""
    return ", ".join(filter(None, [row.partition, period]))


def _adopted_at(row: Result) -> str:
    """A threshold that gets used to a new level has not seen the table recover."""
    adopted_at = row.details.get("band", row.details).get("adopted_at")
    return "" if row.marked_normal_by else adopted_at or ""


def _is_early(check: Check, row: Result) -> bool:
    return row.at is not None and row.at > check.period.last_complete(row.run.as_of, check.zone)


def _value(alarm: Alarm, row: Result) -> str:
    """With each percentage or difference that its alarm looks at."""
    if row.status in (Status.ERROR, Status.NO_DATA):
        return _("an error") if row.status == Status.ERROR else _("no data")
    known = row.measures | {"percent": row.percent}
    units = {each.measure: each.unit for each in alarm.conditions}
    shares = [show(known[name]) + units[name] for name in units if known.get(name) is not None]
    return ", ".join([show(row.value), *shares])


def _alarms_when(alarm: Alarm, row: Result) -> str:
    if not (band := row.details.get("band")):
        return str(alarm)
    return _("outside {low} to {high}").format(low=show(band["low"]), high=show(band["high"]))


def _policy(check: Check, hours: Hours | None) -> Policy:
    rule = check.rule
    return Policy(
        repeats=rule.alert_mode == "repeat",
        interval=timedelta(minutes=rule.repeat_minutes),
        is_hourly=check.period.unit < Unit.DAY,
        hours=hours,
    )
