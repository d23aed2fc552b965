"""What a rule would have said of its last periods. It is judged as a real run is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from checks.base.language import _, full_stop, ngettext
from checks.base.numbers import Number, plain
from checks.judge.results import Status
from checks.measure.metrics import Reading
from checks.rules.model import Check
from checks.run import history as histories
from checks.run import segments
from checks.run.evaluation import Evaluation
from checks.run.history import History, Past, Stored, no_history
from checks.run.limits import limits
from checks.tables.session import Session
from checks.time.periods import BusinessTime, Unit

MAX_PERIODS = 366

_PERIODS_OF_AN_OUTAGE = 30


@dataclass(frozen=True)
class Point:
    at: datetime
    status: Status
    message: str
    value: Number | None
    percent: Number | None
    rows: int
    # Where the value would begin to alarm, on each side that has such a limit.
    low: Number | None
    high: Number | None
    is_warning: bool = False

    def as_json(self) -> dict[str, Any]:
        numbers = {name: plain(getattr(self, name)) for name in ("value", "percent", "low", "high")}
        named: dict[str, Any] = {"at": self.at.isoformat(), "status": self.status.value}
        named |= {"is_warning": self.is_warning}
        return named | numbers | {"rows": self.rows, "message": self.message}


@dataclass(frozen=True)
class Backtest:
    # As in "Would have alarmed 3 times in 90 days.", or why there are no points.
    summary: str
    # Oldest first.
    points: tuple[Point, ...] = ()
    # What a dynamic threshold makes of the latest period.
    shape: str | None = None
    too_noisy: bool = False
    statements: tuple[str, ...] = ()

    @property
    def alarms(self) -> int:
        """How many periods would have alerted, those with no data included."""
        return sum(point.status.fails for point in self.points)

    def as_json(self) -> dict[str, Any]:
        return {
            "summary": self.summary,
            "alarms": self.alarms if self.points else None,
            "shape": self.shape,
            "too_noisy": self.too_noisy,
            "points": [point.as_json() for point in self.points],
        }


def backtest(
    session: Session,
    check: Check,
    *,
    now: datetime,
    periods: int = 30,
    at: BusinessTime | None = None,
    history: History = no_history,
) -> Backtest:
    """Judge the periods up to `at`, or the last complete one. Raises CheckError where a run errs.

    A table that keeps no past is judged by its stored values. Periods before the first rows are
    left out, since no rule would have run on them.
    """
    if not 1 <= periods <= MAX_PERIODS:
        raise ValueError(_("A backtest covers 1 to {most} periods.").format(most=MAX_PERIODS))
    if not check.rule.template.can_measure_the_past:
        return Backtest(
            _(
                "The past cannot be measured: this {template} rule reads the source as it is now, "
                "whatever the period."
            ).format(template=check.rule.template.template)
        )
    evaluation = Evaluation(check, now)
    evaluation.open(session, at)
    shown = check.period.before(check.period.shift(evaluation.at, 1), periods, check.zone)
    past = dict(segments.recall(history, check, shown[0], evaluation.at))
    if check.can_measure_the_past:
        readings = _measure(evaluation, shown, past)
        if not any(stored.rows for period, stored in past.items() if period <= shown[0]):
            # An outage, or the table's beginning? Only earlier periods can tell.
            earlier = check.period.before(shown[0], _PERIODS_OF_AN_OUTAGE, check.zone)
            _measure_into(past, evaluation, histories.unmeasured(earlier, past))
    else:
        readings = {p: past[p].as_reading() for p in shown if p in past}
        if not readings:
            return Backtest(
                _(
                    "The past cannot be measured: the rule has no stored results, and no "
                    "partition or window that tells one period's rows from another's."
                )
            )
    return replace(judged(check, readings, past), statements=tuple(evaluation.statements))


def judged(check: Check, readings: Mapping[datetime, Reading], past: Past) -> Backtest:
    """The backtest of periods that have been measured, oldest first."""
    first = min((period for period, stored in past.items() if stored.rows), default=min(readings))
    verdicts, past = {}, dict(past)
    for period in (period for period in readings if period >= first):
        verdicts[period] = segments.judge(check, period, readings[period], past)
        if period in past:
            past[period] = verdicts[period].noted_on(past[period])
    points = tuple(
        Point(
            period,
            verdict.status,
            verdict.message,
            readings[period].value,
            readings[period].percent if check.rule.template.counts_rows else None,
            readings[period].rows,
            *limits(check.rule, readings[period], verdict),
            verdict.is_warning,
        )
        for period, verdict in verdicts.items()
    )
    bands = [each.details["band"] for each in verdicts.values() if "band" in each.details]
    shape, too_noisy = (bands[-1]["shape"], bands[-1]["too_noisy"]) if bands else (None, False)
    return Backtest(summary_of(check, points), points, shape, too_noisy)


def _measure(
    evaluation: Evaluation, shown: list[datetime], past: dict[datetime, Stored]
) -> dict[datetime, Reading]:
    """The shown periods' readings. They and all that their verdicts need are added to `past`."""
    readings: dict[datetime, Reading] = {}
    check = evaluation.check
    while wanted := sorted(_wanted(check, shown, readings, past) - set(readings)):
        readings |= _measure_into(past, evaluation, wanted)
    return {period: readings[period] for period in shown}


def _measure_into(
    past: dict[datetime, Stored], evaluation: Evaluation, periods: list[datetime]
) -> dict[datetime, Reading]:
    readings = evaluation.measure_alone(periods)
    past |= histories.with_measured(past, readings)
    return readings


def _wanted(
    check: Check, shown: list[datetime], readings: Mapping[datetime, Reading], past: Past
) -> set[datetime]:
    bases = (segments.still_wanted(check, at, readings.get(at), past) for at in shown)
    return set(shown).union(*bases)


def summary_of(check: Check, points: tuple[Point, ...]) -> str:
    count, unit = len(points), check.period.unit if check.period.count == 1 else None
    span = {
        Unit.MINUTE: ngettext("{count} minute", "{count} minutes", count),
        Unit.HOUR: ngettext("{count} hour", "{count} hours", count),
        Unit.DAY: ngettext("{count} day", "{count} days", count),
        Unit.MONTH: ngettext("{count} month", "{count} months", count),
        Unit.YEAR: ngettext("{count} year", "{count} years", count),
        None: ngettext("{count} period", "{count} periods", count),
    }[unit].format(count=count)
    alarms = sum(point.status.fails for point in points)
    sentence = {
        0: _("Would not have alarmed in {span}"),
        1: _("Would have alarmed once in {span}"),
        2: _("Would have alarmed twice in {span}"),
    }.get(alarms, _("Would have alarmed {alarms} times in {span}"))
    found = sentence.format(alarms=alarms, span=span)
    if warnings := sum(point.is_warning for point in points):
        found = _("{found} (only as a warning: {count})").format(found=found, count=warnings)
    learning = sum(point.status is Status.LEARNING for point in points)
    return (
        _("{found}, still learning in {learning}.").format(found=found, learning=learning)
        if learning
        else full_stop(found)
    )
