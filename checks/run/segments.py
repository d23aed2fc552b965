"""Judging a rule whole: each of its alarms, on each of its segments, with that segment's history.

To `verdicts.judge` and the history, a segment is a rule of its own, and so is a rule's `warn`.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from typing import Any, Self

from checks.base.errors import quoted
from checks.base.language import _, first_few, full_stop, ngettext
from checks.base.numbers import plain
from checks.judge import volatility
from checks.judge.results import Status, severity
from checks.measure.metrics import Reading, Segment
from checks.rules.model import Check
from checks.run import history, verdicts
from checks.run.history import History, Past, Stored
from checks.run.verdicts import Verdict
from checks.tables.cells import Shown

SEGMENTS_LISTED = 100

_OTHERS_NAMED = 3
_PREVIOUS = "change_prev"
# In a result that is stored: by a segment's values as JSON, its value, rows, and how it failed.
Written = dict[str, tuple[str | None, int, str]]


@dataclass(frozen=True)
class _Judged:
    """The whole or a segment, by one of the rule's alarms."""

    level: Check
    reading: Reading
    verdict: Verdict
    # In this period or an earlier one.
    most_rows: int

    @classmethod
    def of(cls, level: Check, at: datetime, reading: Reading, past: Past) -> Self:
        most_rows = max([reading.rows, *(each.rows for each in past.values())])
        return cls(level, reading, verdicts.judge(level, at, reading, past), most_rows)

    @property
    def severity(self) -> int:
        return severity(self.verdict.status, is_warning=self.verdict.is_warning)


def recall(stored: History, check: Check, first: datetime, last: datetime) -> Past:
    """What is stored and bears on any of the rule's alarms in these periods."""
    past: dict[datetime, Stored] = {}
    for level in check.levels:
        past |= history.recall(lambda _level, *span: stored(check, *span), level, first, last)
    return past


def still_wanted(check: Check, at: datetime, reading: Reading | None, past: Past) -> set[datetime]:
    """The periods to measure next. Until there is a reading, only those that the whole needs."""
    wanted: set[datetime] = set()
    for level in check.levels if check.can_measure_the_past else ():
        known = _for_level(level, past)
        wanted.update(history.still_wanted(level, at, known))
        if level.rule.alarms_on_vanished:
            wanted.update(
                volatility.still_wanted(_PREVIOUS, at, level.period, history.as_bases(known))
            )
        if reading and level.rule.parsed_alarm.changes:
            for segment in _readings(level, at, reading, known):
                wanted.update(history.still_wanted(level, at, _own_past(level, segment, known)))
    return wanted


def judge(check: Check, at: datetime, reading: Reading, past: Past) -> Verdict:
    """The rule fails if any segment does. With no segments, the whole is judged."""
    wholes: list[_Judged] = []
    found: dict[Segment, list[_Judged]] = {}
    for level in check.levels:
        known = _for_level(level, past)
        wholes.append(_Judged.of(level, at, reading, known))
        for segment, own in _readings(level, at, reading, known).items():
            judged = _Judged.of(level, at, own, _own_past(level, segment, known))
            found.setdefault(segment, []).append(judged)
    whole = _decisive(check, wholes)
    if not found:
        return whole.verdict
    return _combined(check, whole, {key: _decisive(check, each) for key, each in found.items()})


def as_written(segments: Mapping[Segment, Stored]) -> Written:
    """For the store, which keeps every segment's value as its history."""
    return {
        json.dumps(segment): (
            None if each.value is None else str(each.value),
            each.rows,
            "alarmed" if each.alarmed else "warned" if each.warned else "",
        )
        for segment, each in segments.items()
    }


def as_history(
    value: object,
    rows: int | None,
    status: str,
    is_warning: bool,
    written: Mapping[str, Any] | None,
) -> Stored:
    """A result, as the runs of later periods see it."""
    return Stored(
        value=value if isinstance(value, Fraction) else None,
        rows=rows or 0,
        alarmed=status == Status.ALARM and not is_warning,
        warned=is_warning,
        segments=from_written(written or {}),
    )


def from_written(written: Mapping[str, Any]) -> dict[Segment, Stored]:
    return {
        tuple(json.loads(segment)): Stored(
            None if value is None else Fraction(value),
            rows,
            alarmed=how == "alarmed",
            warned=how == "warned",
        )
        for segment, (value, rows, how) in written.items()
    }


def _for_level(level: Check, past: Past) -> Past:
    """To a rule's `warn`, a period that it warned of has alarmed."""
    if not level.is_warning:
        return past
    return {at: replace(each, alarmed=each.alarmed or each.warned) for at, each in past.items()}


def _own_past(level: Check, segment: Segment, past: Past) -> Past:
    """Where a period's whole is marked as normal, so is each segment."""
    empty, own = Stored.of(_no_rows(level)), {}
    for at, whole in past.items():
        own[at] = whole.segments.get(segment, empty)
        if whole.normal or whole.is_stale:
            own[at] = replace(own[at], normal=whole.normal, is_stale=whole.is_stale)
    return _for_level(level, own)


def _no_rows(level: Check) -> Reading:
    template = level.rule.template
    return Reading(
        Fraction(0) if template.is_judged_on_no_rows and template.has_a_trend else None, 0
    )


def _readings(level: Check, at: datetime, reading: Reading, past: Past) -> dict[Segment, Reading]:
    """The segments that have rows, and those that had some in a base period."""
    if not level.rule.group_by:
        return {}
    alarm, known = level.rule.parsed_alarm, history.as_bases(past)
    changes = alarm.changes + [_PREVIOUS] * (alarm.is_dynamic or level.rule.alarms_on_vanished)
    bases = filter(None, (volatility.find_base(each, at, level.period, known) for each in changes))
    vanished = list(_with_rows(past[period] for base in bases for period in base.periods))
    if alarm.is_dynamic and _no_rows(level).value is not None:
        # One that most periods have is missed for as long as its range does not allow for that.
        filled = [each for period, each in past.items() if period < at and each.rows]
        vanished += [each for each, n in Counter(_with_rows(filled)).items() if 2 * n > len(filled)]
    return dict.fromkeys(vanished, _no_rows(level)) | dict(reading.segments)


def _with_rows(periods: Iterable[Stored]) -> Iterable[Segment]:
    return (key for each in periods for key, segment in each.segments.items() if segment.rows)


def _decisive(check: Check, levels: Sequence[_Judged]) -> _Judged:
    """The worse of a rule's `alarm` and `warn`, with the measures of both."""
    if not check.rule.warn:
        return levels[0]
    *alarms, warn = levels
    # Where `warn` stands alone, having no data is as strong as the rule.
    status = warn.verdict.status
    is_warning = status.fails if check.rule.alarm_text else status is Status.ALARM
    warn = replace(warn, verdict=replace(warn.verdict, is_warning=is_warning))
    # Of two that pass, the one that can say what was expected.
    worst = max([*alarms, warn], key=lambda each: (each.severity, each.level.rule.looks_back))
    measures, bases = dict[str, Any](), dict[str, Any]()
    for each in [*levels, worst]:
        measures |= each.verdict.measures
        bases |= each.verdict.bases
    return replace(worst, verdict=replace(worst.verdict, measures=measures, bases=bases))


def _combined(check: Check, whole: _Judged, segments: Mapping[Segment, _Judged]) -> Verdict:
    def badness(segment: Segment) -> tuple[Any, ...]:
        each = segments[segment]
        return each.severity, _distances(each), each.most_rows, str(segment)

    verdict_of = {segment: each.verdict for segment, each in segments.items()}
    failing = sorted((s for s in segments if verdict_of[s].status.fails), key=badness, reverse=True)
    statuses = Counter(each.status for each in verdict_of.values())
    details: dict[str, Any] = {
        "segments": [_entry(each, segments[each]) for each in failing[:SEGMENTS_LISTED]],
        "segment_statuses": {status.value: count for status, count in statuses.items()},
    }
    bands = (each.details.get("band", {}) for each in verdict_of.values())
    if adopted_at := max((band.get("adopted_at") or "" for band in bands), default=""):
        details["adopted_at"] = adopted_at
    if failing:
        worst = verdict_of[failing[0]]
        summary = _failures(check, failing, len(segments), worst)
    else:
        worst = min(segments.values(), key=lambda each: each.severity).verdict
        summary = _passes(statuses)
    if whole.reading.rows and whole.reading.value is not None:
        summary = f"{full_stop(check.rule.template.describe(whole.reading))} {summary}"
    return Verdict(
        worst.status,
        summary,
        whole.verdict.measures,
        details=details,
        is_warning=worst.is_warning,
        segments={s: verdict_of[s].noted_on(Stored.of(segments[s].reading)) for s in segments},
    )


def _distances(judged: _Judged) -> list[Fraction | float]:
    """How far past each of its limits the value lies."""
    reading, verdict = judged.reading, judged.verdict
    if not isinstance(reading.value, Fraction):
        return [math.inf]
    if band := verdict.details.get("band"):
        low, high = Fraction(band["low"]), Fraction(band["high"])
        return [max(low - reading.value, reading.value - high) / (high - low or 1)]
    measured: dict[str, Any] = {
        "value": reading.value,
        "percent": reading.percent,
        **verdict.measures,
    }
    return [
        abs((abs(number) if each.absolute else number) - Fraction(each.number))
        if (number := measured.get(each.measure)) is not None and each.holds(number)
        else -math.inf
        for each in judged.level.rule.parsed_alarm.conditions
    ]


def _entry(segment: Segment, judged: _Judged) -> dict[str, Any]:
    rule, reading, verdict = judged.level.rule, judged.reading, judged.verdict
    return {
        "segment": dict(zip(rule.group_by, segment, strict=True)),
        "status": verdict.status.value,
        "is_warning": verdict.is_warning,
        "message": verdict.message,
        "value": plain(reading.value),
        "exact_value": "" if reading.value is None else str(reading.value),
        "percent": plain(reading.percent) if rule.template.counts_rows else None,
        "rows": reading.rows,
        "measures": {name: plain(number) for name, number in verdict.measures.items()},
        "details": reading.details | verdict.details,
    }


def _failures(check: Check, failing: Sequence[Segment], total: int, worst: Verdict) -> str:
    first, *others = (_name(check, segment) for segment in failing)
    sentence = _("{count:,} of {total:,} segments fail, worst {segment}: {message} Also {others}.")
    if not others:
        sentence = _("1 of {total:,} segments fails, {segment}: {message}")
    if total == 1:
        sentence = _("The only segment fails, {segment}: {message}")
    named = {"segment": first, "others": first_few(others, _OTHERS_NAMED)}
    return sentence.format(count=len(failing), total=total, message=worst.message, **named)


def _passes(statuses: Counter[Status]) -> str:
    total, learning = statuses.total(), statuses[Status.LEARNING]
    if not learning:
        sentence = ngettext("{total:,} segment passes.", "All {total:,} segments pass.", total)
        return sentence.format(total=total)
    return _("Segments that pass: {passed:,}. With too little history: {learning:,}.").format(
        passed=total - learning, learning=learning
    )


def _name(check: Check, segment: Segment) -> str:
    """Its values are marked as contents of rows, which viewers and alerts are not given."""
    pairs = zip(check.rule.group_by, segment, strict=True)
    return "/".join(f"{column}={quoted(_as_text(value))}" for column, value in pairs)


def _as_text(value: Shown) -> str:
    if value is None:
        return "NULL"
    return value if value and isinstance(value, str) else json.dumps(value)
