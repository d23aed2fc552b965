"""What a waiver covers: the failures that its instance showed, and none that is new or worse."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from django.db.models import QuerySet

from checks.judge.alarms import Condition
from checks.judge.results import Status
from checks.rules.model import Rule
from monitor.models import Result, RuleState, TaskInstance

# Counts in a result's details, each of which can grow while its value does not.
_COUNTS = ("late_rows", "rows_without_time", "changed", "missing", "extra", "duplicated")


def unused(instance: TaskInstance) -> QuerySet[TaskInstance]:
    """The waived instances of its task and date whose waivers have opened nothing yet."""
    same_date = instance.task.instances.filter(date=instance.date)
    return same_date.filter(waived_at__isnull=False, waiver_used_by=None)


def apply(instance: TaskInstance, failed: Sequence[RuleState]) -> None:
    """Note on each failed rule the waiver that covers it, or else one that falls short."""
    by_rule = {state.rule: state for state in failed}
    waived = RuleState.objects.filter(instance__in=unused(instance), rule__in=by_rule)
    pairs = [
        (seen.instance_id, seen, by_rule[seen.rule])
        for seen in waived.order_by("-instance")
        if seen.blocks
    ]
    ids = {state.result for _waived, *states in pairs for state in states if state.result}
    results: dict[int | None, Result] = Result.objects.in_bulk(ids)
    for state in failed:
        state.waived_in = state.exceeds_waiver_in = None
    for waived_id, seen, state in pairs:
        if _covers(seen, state, results.get(seen.result), results.get(state.result)):
            state.waived_in, state.exceeds_waiver_in = waived_id, None
        elif not state.waived_in:
            state.exceeds_waiver_in = state.exceeds_waiver_in or waived_id


def _covers(seen: RuleState, state: RuleState, before: Result | None, after: Result | None) -> bool:
    if seen.status != state.status:
        return False
    if state.status != Status.ALARM and seen.message != state.message:
        return False
    if not (before and after):
        return state.status != Status.ALARM
    if state.status == Status.ALARM and _rows_read(before) != _rows_read(after):
        return False
    then, now = _parts(before), _parts(after)
    return _counts(after) <= _counts(before) and all(
        name in then and _covers_part(then[name], part) for name, part in now.items()
    )


def _parts(result: Result) -> dict[str, Result]:
    """An incremental rule can fail on its whole span, and on single periods. None is saved."""
    parts = result.details.get("failing_parts", {})
    found = {name: Result(rule_spec=result.rule_spec, **part) for name, part in parts.items()}
    return found or {"span": result}


def _covers_part(before: Result, after: Result) -> bool:
    if before.status != after.status or before.is_warning:
        return False
    if after.failing_segments:
        return _covers_segments(before, after)
    if after.status != Status.ALARM:  # Only the message tells one error from another.
        return before.message == after.message
    is_within = _counts(after) <= _counts(before)
    return is_within and (_is_same(before, after) or _is_no_worse(before, after))


def _covers_segments(before: Result, after: Result) -> bool:
    """Each segment that blocks now must have failed then. One that is not listed may not have."""
    then, now = before.failing_segments, after.failing_segments
    if after.unlisted_segments and not [*now.values()][-1].is_warning:
        return bool(after.segments) and before.segments == after.segments
    return all(
        name in then and _covers_part(then[name], segment)
        for name, segment in now.items()
        if not segment.is_warning
    )


def _counts(result: Result) -> Counter[tuple[str, ...]]:
    """What the failure is made of: kinds of difference, columns and unmatched values."""
    details = result.details
    counts: dict[tuple[str, ...], int] = {(key,): details.get(key, 0) for key in _COUNTS}
    if "changed" in details:
        counts |= {("changed", name): keys for name, keys in details["columns"].items()}
    for each in details.get("unmatched", ()):
        counts["unmatched", str(sorted(each["values"].items()))] = each["rows"]
    counts |= {(how, name): 1 for how in ("added", "dropped") for name in details.get(how, ())}
    counts |= {("retyped", name, to["to"]): 1 for name, to in details.get("retyped", {}).items()}
    return Counter(counts)


def _rows_read(result: Result) -> tuple[object, ...]:
    return result.fingerprint, result.period, result.span


def _is_same(before: Result, after: Result) -> bool:
    """A table that gets no new rows grows older between any two attempts."""
    if before.details.get("newest"):
        return bool(before.details["newest"] == after.details.get("newest"))
    return (before.message, before.exact_value) == (after.message, after.exact_value)


def _is_no_worse(before: Result, after: Result) -> bool:
    """Whether each limit that is passed now was passed then, on the same side and as far."""
    rule = Rule.model_validate(after.rule_spec)
    is_finite = all(isinstance(each.value, Fraction) for each in (before, after))
    if not (is_finite and rule.template.has_a_trend):
        return False
    conditions = rule.parsed_alarm.conditions
    if band := after.details.get("band"):
        edges = {"<": band["low"], ">": band["high"]}
        conditions = tuple(Condition("value", False, op, repr(edge)) for op, edge in edges.items())
    then, now = _measures(before), _measures(after)
    passed = [each for each in conditions if each.holds(now.get(each.measure))]
    # As many bad rows among fewer good ones are worse too, and so is the same share of more rows.
    linked = {"value", "percent"} if rule.template.counts_rows else set()
    if sample := before.details.get("sample"):  # No two samples agree, so its interval counts.
        linked = set()
        then["percent"] = min(max(now["percent"], sample["low"]), sample["high"])
    return bool(passed) and all(
        each.holds(then.get(each.measure))
        and all(
            name in then and name in now and _is_no_further(each, then[name], now[name])
            for name in (linked if each.measure in linked else {each.measure})
        )
        for each in passed
    )


def _is_no_further(condition: Condition, then: Fraction, now: Fraction) -> bool:
    if condition.absolute:
        if then * now < 0:
            return False
        then, now = abs(then), abs(now)
    if condition.operator == "!=":
        limit = Fraction(condition.number)
        return min(limit, then) <= now <= max(limit, then)
    return {">": now <= then, "<": now >= then, "=": now == then}[condition.operator[0]]


def _measures(result: Result) -> dict[str, Fraction]:
    numbers = result.measures | {"value": result.value, "percent": result.percent}
    return {name: Fraction(number) for name, number in numbers.items() if number is not None}
