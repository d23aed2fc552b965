"""Which span each incremental rule of a run reads, and moving its watermark on."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from django.db import IntegrityError, transaction
from django.db.models import Max

from checks.base.errors import CheckError
from checks.judge.results import Result, Status
from checks.rules.model import Check
from checks.time.periods import Period, parse_business_time
from checks.time.spans import PERIODS_COUNTED, RowCounts, Span
from monitor.models import Increment, Rule, Run
from monitor.runs.history import as_stored


def with_spans(run: Run, rules: dict[Check, Rule]) -> dict[Check, Rule]:
    """Each incremental check with its span, unless the run's date names no closed period."""
    return {
        _spanned(run, check, rule) if check.incremental else check: rule
        for check, rule in rules.items()
    }


def why_unread(check: Check, at: datetime) -> str:
    """An earlier period must not pass in place of the one that was asked for."""
    return check.has_not_ended(at) if check.incremental and not check.span else ""


def advance(measured: Iterable[tuple[Rule, Check, Result]]) -> None:
    """After an error the watermark stays, so the next span includes the unchecked rows."""
    read: dict[tuple[str, Span, Period, RowCounts | None], list[Rule]] = {}
    for rule, check, outcome in measured:
        if check.span and outcome.status != Status.ERROR:
            key = check.watermark_basis, check.span, check.period, outcome.counts
            read.setdefault(key, []).append(rule)
    for (basis, span, period, counts), rules in read.items():
        increments, end = Increment.objects.filter(rule__in=rules, basis=basis), as_stored(span.end)
        increments.filter(end=end).update(is_read=True)
        # Once the next span has begun, each run of it must find the same rows late.
        followed = increments.filter(start=end).values("rule")
        increments.filter(end=end).exclude(rule__in=followed).update(counts=counts and counts.rows)
        long_ago = as_stored(period.shift(span.start or span.end, -PERIODS_COUNTED))
        increments.filter(end__lt=long_ago, counts__isnull=False).update(counts=None)


def watermark_of(rule: Rule, check: Check) -> datetime | None:
    """Rows before this time have been read."""
    read = rule.increments.filter(basis=check.watermark_basis, is_read=True)
    watermark: datetime | None = read.aggregate(watermark=Max("end"))["watermark"]
    return watermark and watermark.replace(tzinfo=None)


def _spanned(run: Run, check: Check, rule: Rule) -> Check:
    try:
        at = check.business_period(parse_business_time(run.date) if run.date else None, run.as_of)
    except CheckError:
        return check
    if at > check.period.last_complete(run.as_of, check.zone):
        return check
    alone = Span(at, check.period.shift(at, 1))
    increments = rule.increments.filter(basis=check.watermark_basis)
    known = increments.filter(end=as_stored(alone.end))
    if not (stored := known.first()):
        onwards = check.after(watermark_of(rule, check), now=run.as_of, at=at)
        span = (onwards and onwards.span) or alone
        start, end = span.start and as_stored(span.start), as_stored(span.end)
        stored = Increment(rule=rule, basis=check.watermark_basis, start=start, end=end)
        if not run.is_trial:
            # Another run may have stored it first, or the rule may have just been deleted.
            with suppress(IntegrityError), transaction.atomic():
                stored.save()
            stored = known.first() or stored
    before = stored.start and increments.filter(end=stored.start).first()
    span = alone if check.rule.looks_back else stored.span
    return check.over(span, before.row_counts if before else None)
