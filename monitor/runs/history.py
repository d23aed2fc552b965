"""A rule's history: one value for each period, for as long as it measures the same thing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from django.db.models import QuerySet

from checks.base.numbers import plain
from checks.judge.alarms import MEASURES
from checks.rules.model import Check
from checks.run.history import History, Stored
from checks.run.segments import as_history
from monitor.models import Result, Rule, Run
from projects.web.languages import translated

_READ_OF_A_POINT = "period exact_value rows status is_warning marked_normal_by segments".split()


def as_stored(period: datetime) -> datetime:
    return period.replace(tzinfo=UTC)


def points(rule: Rule, check: Check) -> QuerySet[Result]:
    """Newest first."""
    return rule.results.filter(in_history=True, fingerprint=check.fingerprint).order_by("-period")


def history_of(rules: Mapping[Check, Rule]) -> History:
    """Of one object's rules. They are found by name, as a child process has copies of checks."""
    by_name = {check.rule.name: rule for check, rule in rules.items()}

    def read(check: Check, start: datetime, end: datetime) -> dict[datetime, Stored]:
        span = points(by_name[check.rule.name], check).filter(
            period__gte=as_stored(start), period__lt=as_stored(end)
        )
        found = span.values_list(*_READ_OF_A_POINT, named=True)
        return {point.period.replace(tzinfo=None): _stored(point) for point in found}

    return read


def chart(check: Check, points: Sequence[Result]) -> dict[str, Any] | None:
    """What `chart.js` draws: the measure that the alarm is on, and its limits or its band."""
    if not points:
        return None
    alarms = check.rule.alarms.values()
    conditions = [condition for alarm in alarms for condition in alarm.conditions]
    measure = "percent" if any(each.measure == "percent" for each in conditions) else "value"
    if check.rule.group_by:  # Its limits are on each segment, and not on what is drawn.
        conditions = []
    is_dynamic = any(alarm.is_dynamic for alarm in alarms) and not check.rule.group_by
    bands = [point.details.get("band", {}) for point in points] if is_dynamic else []
    return {
        "lows": [band.get("low") for band in bands],
        "highs": [band.get("high") for band in bands],
        "band": bands[-1] if bands else None,
        "label": translated(MEASURES[measure]).capitalize(),
        "unit": "%" if measure == "percent" else "",
        "times": [point.period.timestamp() for point in points if point.period],
        "periods": [check.period.label(point.at) for point in points if point.at],
        "values": [p.percent if measure == "percent" else plain(p.value) for p in points],
        "fails": [point.fails and not point.marked_normal_by for point in points],
        "limits": [plain(Fraction(each.number)) for each in conditions if each.measure == measure],
    }


def acknowledged(rule: Rule, points: Sequence[Result]) -> list[str | None]:
    """For each point, who acknowledged it: an ACK answers the last failure stored before it."""
    acks = rule.object.project.silences.filter(subject=rule.subject, is_ack=True)
    ended = dict(Run.objects.filter(results__in=points).values_list("pk", "finished_at"))
    failures = [(at, point.pk) for point in points if point.fails and (at := ended[point.run_id])]
    authors = {}
    for ack in acks[: len(points)]:
        if earlier := [each for each in failures if each[0] <= ack.starts_at]:
            authors[max(earlier)[1]] = ack.author
    return [authors.get(point.pk) for point in points]


def _stored(point: Any) -> Stored:
    value = Result.parse_value(point.exact_value)
    stored = as_history(value, point.rows, point.status, point.is_warning, point.segments)
    return replace(stored, normal=True) if point.marked_normal_by else stored
