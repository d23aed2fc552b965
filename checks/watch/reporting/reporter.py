"""A cause as a finding: its sentence, its chart, its rows, and a rule that would catch it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Any

import numpy as np
from sqlglot import exp

from checks.sql import build
from checks.sql.build import Sql
from checks.watch.finding import Finding
from checks.watch.judging.alarms import Alarm
from checks.watch.judging.causes import Cause
from checks.watch.reading.source import Source
from checks.watch.reading.totals import Totals
from checks.watch.reading.values import Family, Watched
from checks.watch.reporting import offenders, wording
from checks.watch.series.series import Scale


@dataclass(frozen=True)
class Reporter:
    source: Source
    columns: Mapping[str, Watched]
    key: Sequence[str]

    def offending(self, alarm: Alarm, totals: Totals) -> Sql | None:
        column = self.columns.get(alarm.subject.column or "")
        return offenders.offending(alarm, column, totals) if column else None

    def finding(self, cause: Cause, totals: Totals) -> Finding:
        """The totals end with the judged day."""
        alarm, times = cause.alarm, self.source.days.columns
        column = self.columns.get(alarm.subject.column or "")
        is_of_hours = cause.signal == "hours"
        offending = self.offending(alarm, totals)
        if alarm.subject.measure == "repeats":
            offending = self._repeating(totals.days[-1])
        segment = None
        if cause.segment and alarm.subject.measure != "share":
            segment = offenders.is_one_of(self.columns[cause.segment[0]], cause.segment[1:])
        # A value that has vanished has no rows that day.
        shown = None if cause.signal == "vanished" else build.all_of(segment, offending)
        single_key = (
            self.key[0] if alarm.subject.measure == "repeats" and len(self.key) == 1 else None
        )
        return Finding(
            signal=cause.signal,
            column=alarm.subject.column or (times[0] if is_of_hours else single_key),
            segment=cause.segment,
            message=wording.message(cause, totals, column, ", ".join(self.key)),
            is_invariant=cause.is_invariant,
            others=cause.others,
            chart=_chart(alarm, totals.days),
            where=self.where(totals.days[-1:], shown),
            rule=self._rule(cause, offending, segment),
        )

    def where(self, days: Sequence[date], condition: Sql | None = None) -> str | None:
        whole = build.all_of(self.source.days.among(days), condition)
        return self._written(whole) if whole else None

    def rule(self, **keys: Any) -> dict[str, Any]:
        return keys | self.source.days.scope

    def _repeating(self, day: date) -> Sql | None:
        if len(self.key) != 1:
            return None
        keys = self.source.select({"key": self.source.rows[self.key[0]].key}, [day])
        query = build.select(
            [build.column("picked", "key")], keys, None, [build.column("picked", "key")]
        )
        query.set("having", exp.Having(this=build.compare(build.count(), ">", build.number(1))))
        return exp.In(this=self.source.rows[self.key[0]].key, query=exp.Subquery(this=query))

    def _rule(
        self, cause: Cause, offending: Sql | None, segment: Sql | None
    ) -> dict[str, Any] | None:
        alarm, name = cause.alarm, cause.alarm.subject.column
        measure = alarm.subject.measure.removeprefix("segment ")
        only = {"filter": self._written(segment)} if segment and alarm.subject.segment else {}
        if measure == "repeats":
            return self.rule(template="duplicates", columns=list(self.key), alarm=_limit(alarm))
        if measure in ("nulls", "lone nulls"):
            return self.rule(template="nulls", columns=[name], alarm=_limit(alarm), **only)
        if measure == "share" and offending and alarm.miss < 0:
            limit = "value < 1" if cause.signal == "vanished" else "dynamic"
            return self.rule(template="row_count", filter=self._written(offending), alarm=limit)
        if measure == "rows":
            return self.rule(template="row_count", alarm="dynamic")
        if offending is not None:
            sql = self._written(build.negate(build.is_true(offending)))
            return self.rule(
                template="row_condition", sql=sql, alarm=_limit(alarm), about=[name], **only
            )
        if name and self.columns[name].family is Family.NUMBER:
            return self.rule(
                template="field_metric", column=name, function="avg", alarm="dynamic", **only
            )
        return None

    def _written(self, condition: Sql) -> str:
        """As a user would write it, without the table's name before each column."""
        condition = condition.copy()
        for column in condition.find_all(exp.Column):
            if column.table == self.source.rows.table.alias:
                column.set("table", None)
        # In a user's SQL, ${ begins a time pattern, even inside quotes.
        for literal in list(condition.find_all(exp.Literal)):
            first, *others = map(build.text, re.split(r"(?<=\$)(?=\{)", literal.name))
            if others:
                joined = reduce(
                    lambda left, right: exp.DPipe(this=left, expression=right), others, first
                )
                literal.replace(exp.Paren(this=joined))
        return self.source.rows.table.engine.dialect.render(condition)


def chart(
    days: Sequence[date], figures: Iterable[float], band: Sequence[Iterable[float]] = ()
) -> dict[str, list[Any]]:
    """`band` has the lowest and the highest figures that would have passed."""
    lines = figures, *(band or [[np.nan] * len(days)] * 2)
    return {"periods": [day.isoformat() for day in days]} | {
        name: [_rounded(each) if np.isfinite(each) else None for each in line]
        for name, line in zip(("values", "low", "high"), lines, strict=True)
    }


def _chart(alarm: Alarm, days: Sequence[date]) -> dict[str, Any] | None:
    if alarm.subject.measure == "segment stuck":
        return None
    low, _expected, high = alarm.band()
    shown = alarm.series.shown[: len(days)]
    is_a_share = alarm.series.scale is Scale.ANGLE or alarm.subject.measure in (
        "rank",
        "lone nulls",
    )
    factor = 100 if is_a_share else 1
    found = chart(days, factor * shown, (factor * low, factor * high) if alarm.score > 1 else ())
    return found | ({"unit": "%"} if is_a_share else {})


def _limit(alarm: Alarm) -> str:
    """For a rule that counts the offending rows."""
    if alarm.is_invariant and alarm.was_mostly(alarm.miss < 0):
        return "value > 0"
    low, expected, high = (float(end[-1]) for end in alarm.band())
    halfway = (expected + alarm.shown) / 2
    edge = halfway if alarm.score <= 1 else high if alarm.miss > 0 else low
    return f"percent > {_rounded(100 * (edge if alarm.miss > 0 else 1 - edge))}%"


def _rounded(number: float) -> float:
    return float(f"{number:.4g}") if abs(number) < 1000 else round(number)
