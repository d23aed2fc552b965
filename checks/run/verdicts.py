"""From numbers to a status and a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from fractions import Fraction
from typing import Any

from checks.base.language import _, full_stop
from checks.base.numbers import Number, show
from checks.judge.alarms import Alarm, Condition
from checks.judge.results import Status
from checks.judge.volatility import Base, find_base
from checks.measure.metrics import Reading, Segment
from checks.rules.model import Check
from checks.run import dynamic
from checks.run.history import Past, Stored, as_bases, as_sound_bases


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str
    measures: dict[str, Number | None] = field(default_factory=dict)
    bases: dict[str, Base | None] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    # Whether only the rule's `warn` failed.
    is_warning: bool = False
    segments: Mapping[Segment, Stored] = field(default_factory=dict)

    def noted_on(self, stored: Stored) -> Stored:
        """The period as a run with this verdict would have stored it."""
        fails = self.status is Status.ALARM
        alarmed, warned = fails and not self.is_warning, fails and self.is_warning
        return replace(stored, alarmed=alarmed, warned=warned, segments=self.segments)


def judge(check: Check, at: datetime, reading: Reading, past: Past) -> Verdict:
    """The verdict on the period that starts at `at`. No later period bears on it."""
    rule, value = check.rule, reading.value
    if value is None or not (reading.rows or rule.template.is_judged_on_no_rows):
        lack = rule.template.why_no_value() if reading.rows else _("There are no rows to judge.")
        return Verdict(Status.PASS if rule.allow_empty else Status.NO_DATA, lack)
    found = rule.template.describe(reading)
    if reading.is_learning:
        return Verdict(Status.LEARNING, full_stop(found))
    if not isinstance(value, Fraction):
        return Verdict(Status.ALARM, _("{found}, which always alarms.").format(found=found))
    if rule.parsed_alarm.is_dynamic:
        holds, reason, details = dynamic.judge(check, at, value, past)
        return Verdict(
            _status(check, reading, holds), f"{full_stop(found)} {reason}", details=details
        )
    alarm, known = rule.parsed_alarm, as_bases(past)
    bases = {name: find_base(name, at, check.period, known) for name in alarm.changes}
    nearest, measured = bases, {"value": value, "percent": reading.percent}
    if alarm.holds(measured | _changes(alarm, bases, value)):
        bases = bases | _sound_bases(check, at, value, past)
    changes = _changes(alarm, bases, value)
    holds = alarm.holds(measured | changes)
    comparisons = [
        _compared_with_both(check, each, nearest[each.change], bases[each.change], value)
        for each in alarm.conditions
        if each.change
    ]
    message = full_stop(_("; ").join([found, *filter(None, dict.fromkeys(comparisons))]))
    if holds and not rule.template.finds_breaks:
        when = _(" Warns when {alarm}.") if check.is_warning else _(" Alarms when {alarm}.")
        message += when.format(alarm=rule.parsed_alarm)
    elif holds is None:
        lacking = ", ".join(name for name, change in changes.items() if change is None)
        message += _(" There is no base yet for {measures}.").format(measures=lacking)
    return Verdict(_status(check, reading, holds), message, changes, bases)


def first_look(check: Check, reading: Reading) -> Verdict:
    status, found = _status(check, reading, None), check.rule.template.describe(reading)
    if reading.rows:
        return Verdict(status, full_stop(found))
    return Verdict(status, _("{found}. There are no rows.").format(found=found))


def _status(check: Check, reading: Reading, holds: bool | None) -> Status:
    if holds is not None:
        return Status.ALARM if holds else Status.PASS
    if reading.rows:
        return Status.LEARNING
    return Status.PASS if check.rule.allow_empty else Status.NO_DATA


def _changes(
    alarm: Alarm, bases: Mapping[str, Base | None], value: Fraction
) -> dict[str, Number | None]:
    moves = {each: bases[each.change] for each in alarm.conditions if each.change}
    return {c.measure: _moved(c, base, value) if base else None for c, base in moves.items()}


def _sound_bases(check: Check, at: datetime, value: Fraction, past: Past) -> dict[str, Base]:
    """The bases that did not alarm themselves, where only they put the value within limits."""
    found, alarm, known = {}, check.rule.parsed_alarm, (as_bases(past), as_sound_bases(past))
    for name in alarm.changes:
        nearest, sound = (find_base(name, at, check.period, each) for each in known)
        conditions = [each for each in alarm.conditions if each.change == name]
        if nearest and sound:
            before, after = (
                [each.holds(_moved(each, base, value)) for each in conditions]
                for base in (nearest, sound)
            )
            if any(before) and not any(after):
                found[name] = sound
    return found


def _moved(condition: Condition, base: Base, value: Fraction) -> Number:
    return base.change(value) if condition.unit else value - base.value


def _compared_with_both(
    check: Check, condition: Condition, nearest: Base | None, used: Base | None, value: Fraction
) -> str:
    if nearest is None or used is None:
        return ""
    first, second = (_compared(check, condition, base, value) for base in (nearest, used))
    if nearest == used:
        return first
    sentence = _("{first}, which alarmed, but {second}")
    if len(nearest.periods) > 1:
        sentence = _("{first}, but without those that alarmed {second}")
    return sentence.format(first=first, second=second)


def _compared(check: Check, condition: Condition, base: Base, value: Fraction) -> str:
    newest, oldest = (check.period.label(base.periods[end]) for end in (0, -1))
    sentence = _("{change} against {base} on {newest}")
    if len(base.periods) > 1:
        sentence = _(
            "{change} against {base} on average over {count} periods from {oldest} to {newest}"
        )
    return sentence.format(
        change=show(_moved(condition, base, value), sign="+") + condition.unit,
        base=show(base.value),
        count=len(base.periods),
        oldest=oldest,
        newest=newest,
    )
