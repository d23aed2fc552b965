"""An alarm as two lines on a chart of the value."""

from fractions import Fraction

from checks.judge.alarms import Condition
from checks.measure.metrics import Reading
from checks.rules.model import Rule
from checks.run.verdicts import Verdict

Limits = tuple[Fraction | None, Fraction | None]


def limits(rule: Rule, reading: Reading, verdict: Verdict) -> Limits:
    """The values below and above which it alarms. A side that has no one such value is None."""
    if rule.group_by:  # Its limits are on each segment, and not on the value.
        return None, None
    alarm = rule.parsed_alarm
    if band := verdict.details.get("band"):
        return Fraction(str(band["low"])), Fraction(str(band["high"]))
    each = [_of_condition(condition, reading, verdict) for condition in alarm.conditions]
    lows = [low for low, _ in each if low is not None]
    highs = [high for _, high in each if high is not None]
    if alarm.joiner == "or":
        return max(lows, default=None), min(highs, default=None)
    return (
        min(lows) if len(lows) == len(each) else None,
        max(highs) if len(highs) == len(each) else None,
    )


def _of_condition(condition: Condition, reading: Reading, verdict: Verdict) -> Limits:
    origin, unit = Fraction(0), Fraction(1)
    if condition.measure == "percent":
        unit = Fraction(reading.rows, 100)
    elif condition.change:
        base = verdict.bases.get(condition.change)
        if base is None:
            return None, None
        origin, unit = base.value, abs(base.value) / 100 if condition.unit else unit
    distance = Fraction(condition.number) * unit
    if condition.absolute:
        return (origin - distance, origin + distance) if ">" in condition.operator else (None, None)
    return (
        origin + distance if condition.operator in ("<", "<=", "!=") else None,
        origin + distance if condition.operator in (">", ">=", "!=") else None,
    )
