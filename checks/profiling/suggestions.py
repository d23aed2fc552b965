"""Suggested rules: candidates from a profile, tuned on the last periods and tested on each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from statistics import median

from pydantic import BaseModel

from checks.base.columns import TEMPORAL, Kind
from checks.base.language import _
from checks.profiling.candidates import Candidate, candidates, round_up
from checks.profiling.earlier_values import Surprises, surprises
from checks.profiling.model import Profile
from checks.profiling.newest import time_columns
from checks.profiling.trial import COUNT, PERIODS, Keys, Trial
from checks.rules.model import Check, DataObject, Rule
from checks.rules.writer import write_rules
from checks.run.backtest import Point, judged, summary_of
from checks.run.evaluation import Readings
from checks.run.history import Stored
from checks.tables.recognition import rank, recognise
from checks.tables.rows import Rows
from checks.time.periods import DAY, BusinessTime

# Makes a rule from the readings of some periods, if they call for one.
Tune = Callable[[Readings], Candidate | None]

# So many of the periods are taken to be sound. The rest may hold faults, and set no limit.
_SHARE_SOUND = 0.9
_WEEK = timedelta(days=7)


class Suggestion(BaseModel):
    # As a rule file holds it.
    rule: Keys
    reason: str
    backtest: str
    # The status of each period that was tried, oldest first.
    statuses: list[str]
    # False where it would alarm from the start, or often.
    is_recommended: bool


def suggest(
    rows: Rows,
    described: DataObject,
    profile: Profile,
    *,
    now: datetime,
    scopes: Sequence[Keys] = (),
    guesses: Sequence[Keys] | None = None,
    at: BusinessTime | None = None,
) -> list[Suggestion]:
    """`rows` are those that were profiled. Raises CheckError if the source fails.

    A scope is a rule's `partition` or `window`. The first that has regular loads is used, or else
    the first of the `guesses` whose loads still come. By default, guesses are recognised if there
    are no scopes. Backtests end at `at`, or the newest rows.
    """
    if not profile.rows:
        return []
    if described.incremental:
        scopes, guesses = [{}], []
    elif guesses is None:
        guesses = [] if scopes else [each.keys for each in recognise(rows.table)]
    whole = Trial(rows, described, {}, now)
    ways = (whole.divided(each, at, is_guess=each not in scopes) for each in [*scopes, *guesses])
    trial = next(filter(None, ways), whole)
    hinted = _hinted(trial, profile)
    counts, *measured = trial.measure([COUNT, *(each.keys for each, _new in hinted)])
    found = [_tested(trial, partial(tune, trial), counts) for tune in (_volume, _steady)]
    on_gaps = {"allow_empty": True} if _has_gaps(_last(counts)) else {}
    for (candidate, new), readings in zip(hinted, measured, strict=True):
        tune = partial(_tuned, replace(candidate, keys=candidate.keys | on_gaps))
        found.append(_tested(trial, tune, readings, new))
    if not (whole.is_costly and trial.periods):
        found.append(_freshness(whole, profile))
    return list({each.rule["name"]: each for each in found if each}.values())


def purpose(rule: Rule) -> tuple[str, bool, str | None, tuple[str, ...]]:
    """The same for rules that do one job, whatever their names, limits and language."""
    is_weekly = any("change_7d" in alarm.changes for alarm in rule.alarms.values())
    return rule.template.suggested_name(), is_weekly, rule.filter, tuple(rule.group_by)


def as_rule_file(objects: Sequence[tuple[DataObject, Sequence[Suggestion]]]) -> str:
    """A rule's reason includes its backtest. One that is not recommended is suspended."""

    def rule(each: Suggestion) -> Rule:
        notes = {"reason": f"{each.reason} {each.backtest}"}
        return Rule.model_validate(each.rule | notes | {"suspended": not each.is_recommended})

    return write_rules(
        [each.model_copy(update={"rules": list(map(rule, found))}) for each, found in objects]
    )


def _hinted(trial: Trial, profile: Profile) -> list[tuple[Candidate, Surprises | None]]:
    """Of two that get the same name, the later is the better."""
    left_out = [trial.rows[name].info.name for name in time_columns(trial.scoped)]
    hinted = [each for each in candidates(profile, left_out) if trial.accepts(each.keys)]
    found: list[tuple[Candidate, Surprises | None]] = []
    for each, new in zip(hinted, surprises(_with_a_past(trial, hinted), hinted), strict=True):
        if new and new.go_with_time:
            found += [(each.otherwise, None)] if each.otherwise else []
        elif each.keys["template"] == "duplicates" and trial.periods:
            alone = _("{reason} Each period is checked by itself.").format(reason=each.reason)
            found.append((Candidate(each.keys, alone), None))
            if not trial.is_costly:
                reason = _("{reason} New keys are checked against all earlier ones.")
                keys = each.keys | {"against_earlier": True}
                found.append((Candidate(keys, reason.format(reason=each.reason)), None))
        else:
            found.append((each, new))
    return found


def _with_a_past(trial: Trial, hinted: Sequence[Candidate]) -> Trial:
    """Rules on the whole table need lists that last too, and only its past loads can show that."""
    if trial.periods or trial.is_costly or not any("allowed" in each.keys for each in hinted):
        return trial
    guesses = [] if trial.described.incremental else recognise(trial.rows.table)
    ways = (trial.divided(each.keys, None, is_guess=False) for each in guesses)
    return next(filter(None, ways), trial)


def _last(readings: Readings, before: datetime = datetime.max) -> Readings:
    return dict([(at, each) for at, each in readings.items() if at < before][-PERIODS:])


def _tested(
    trial: Trial, tune: Tune, readings: Readings, new: Surprises | None = None
) -> Suggestion | None:
    """Each period is judged by the rule that would have been suggested just before it."""
    if not (candidate := tune(_last(readings))):
        return None
    check = trial.check(candidate.keys)
    past = {at: Stored.of(each) for at, each in readings.items()}

    @cache
    def with_alarm(alarm: str | None) -> Check:
        return replace(check, rule=check.rule.model_copy(update={"alarm": alarm}))

    points: list[Point] = [] if trial.periods else [*judged(check, readings, past).points]
    for at in trial.tested:
        if (then := tune(_last(readings, at))) and (new is None or at in new.rows):
            reading = readings[at]
            if new and new.rows[at]:
                reading = replace(reading, value=(reading.value or 0) + new.rows[at])
            points += judged(with_alarm(then.keys.get("alarm")), {at: reading}, past).points
    alarms = sum(point.status.fails for point in points)
    if not trial.periods:
        summary = _("Would alarm now.") if alarms else _("Would not alarm now.")
    else:
        summary = summary_of(check, tuple(points)) if points else _("Too few periods to test it.")
    name = candidate.keys.get("name", check.rule.template.suggested_name()[-200:])
    return Suggestion(
        rule=check.rule.flat() | {"name": name},
        reason=candidate.reason,
        backtest=summary,
        statuses=[point.status.value for point in points],
        is_recommended=alarms <= len(points) // 5,
    )


def _usual_worst(values: Sequence[float]) -> float:
    return sorted(values)[round(_SHARE_SOUND * len(values)) - 1]


def _has_gaps(counts: Readings) -> bool:
    return bool(counts) and _usual_worst([not each.rows for each in counts.values()]) > 0


def _tuned(candidate: Candidate, readings: Readings) -> Candidate | None:
    """A rule that some rows break as a matter of course gets a tolerance. A key gets none."""
    percents = [float(each.percent or 0) for each in readings.values() if each.rows]
    if not percents:
        return None
    usual, keys = _usual_worst(percents), candidate.keys
    if keys["template"] == "duplicates":
        return None if usual else candidate
    if not max(percents):
        is_a_guess = keys["template"] == "outliers"
        return Candidate(keys | ({"strength": "weak"} if is_a_guess else {}), candidate.reason)
    limit = min(float(round_up(max(3 * usual, usual + 1))), (usual + 100) // 2)
    if limit <= usual:
        return None
    reason = _("{reason} The limit allows for the usual {usual:f}%.").format(
        reason=candidate.reason, usual=round_up(usual).normalize()
    )
    tolerant = {"alarm": f"percent > {limit:g}%", "strength": "weak"}
    return Candidate(keys | tolerant, reason if usual else candidate.reason)


def _volume(trial: Trial, counts: Readings) -> Candidate | None:
    if not (sizes := [each.rows for each in counts.values() if each.rows]):
        return None
    if not trial.periods:
        alarm = "value = 0 or abs(change_prev) > 50%"
        reason = _("It has {rows:,} rows, which should not change by half between runs.").format(
            rows=sizes[0]
        )
        return Candidate(COUNT | {"alarm": alarm, "strength": "weak"}, reason)
    low, high = _usual_sizes(sizes)
    # Small counts vary by chance, on top of the headroom.
    floor = max(1, int(0.7 * low - 2 * low**0.5))
    floor = round(floor, 2 - len(str(floor)))
    alarm = f"value < {floor} or " * (not _has_gaps(counts)) + f"value > {_ceiling(high)}"
    reason = _("A period usually has {low:,} to {high:,} rows. The band leaves headroom.").format(
        low=low, high=high
    )
    return Candidate(COUNT | {"alarm": alarm, "strength": "weak"}, reason)


def _usual_sizes(sizes: Sequence[int]) -> tuple[float, float]:
    return -_usual_worst([-size for size in sizes]), _usual_worst(sizes)


def _ceiling(high: float) -> int:
    return math.ceil(round_up(1.25 * high + 3 * high**0.5))


def _steady(trial: Trial, counts: Readings) -> Candidate | None:
    """Where the band of row counts would let a doubled load through."""
    changes = [
        100 * abs(each.rows / counts[at - _WEEK].rows - 1)
        for at, each in counts.items()
        if each.rows and at - _WEEK in counts and counts[at - _WEEK].rows
    ]
    if not (changes and trial.scoped.period <= DAY):
        return None
    low, high = _usual_sizes([each.rows for each in counts.values() if each.rows])
    limit = max(30, math.ceil(2 * _usual_worst(changes)))
    if 2 * low > _ceiling(high) or limit >= 100:
        return None
    keys = {"name": _("row count steady"), "alarm": f"abs(change_7d) > {limit}%"}
    reason = _("It is typically within {percent}% of the week before.").format(
        percent=math.ceil(median(changes))
    )
    return Candidate(COUNT | keys | {"strength": "weak"}, reason)


def _freshness(whole: Trial, profile: Profile) -> Suggestion | None:
    """On the likeliest time column. A table that is stale already is not advised to have it."""
    times = [each for each in profile.columns if each.kind in TEMPORAL and each.max]
    column = min(times, key=lambda each: rank(whole.rows[each.name].info), default=None)
    if column is None:
        return None
    days = 3 if column.kind is Kind.DATE else 2  # A date stands for its first minute.
    keys = {"template": "freshness", "column": column.name, "alarm": f"value > {days * 24 * 60}"}
    reason = _("Its newest value is {newest}. The rule allows {days} days.").format(
        newest=column.max, days=days
    )
    if not (whole.accepts(keys) and (readings := whole.measure([keys])[0])):
        return None
    candidate = Candidate(keys | {"strength": "weak"}, reason)
    return _tested(whole, lambda _readings: candidate, readings)
