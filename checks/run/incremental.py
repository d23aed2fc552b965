"""What an incremental rule's span would miss: late rows, rows with no time, an empty last day.

Rows are counted by period before the rules run. A period that has more rows than the run before
counted is judged again, by itself, so that its late rows are not lost among good ones.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import accumulate
from math import isqrt

from sqlglot import exp

from checks.base.language import _, first_few, ngettext
from checks.judge.results import Result, Status
from checks.rules.model import Check
from checks.run.evaluation import Evaluation
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.tables.time_survey import times_of
from checks.tables.times import Times
from checks.time.spans import RowCounts, Span, counted_spans

_FUTURE, _NO_TIME = -2, -1


@dataclass(frozen=True)
class Part:
    """Rows that a rule is judged on by themselves, besides its span as a whole."""

    span: Span
    # Zero for the last period of the span.
    late_rows: int = 0

    def label(self, check: Check) -> str:
        if self.span.start is None:
            return _("before {period}").format(period=check.period.label(self.span.end))
        return check.period.label(self.span.start)


@dataclass(frozen=True)
class Survey:
    parts: Sequence[Part] = ()
    counts: RowCounts | None = None
    late_rows: int = 0
    rows_without_time: int = 0
    future_rows: int = 0
    # Rows before the span, where no earlier run's counts can tell which of them came late.
    unread_rows: int = 0


def survey(evaluation: Evaluation) -> Survey:
    """Count the rows by period. The evaluation must be open, and its check must have a span."""
    check, span, at = evaluation.check, evaluation.check.span, evaluation.at
    assert span is not None
    # A gate is asked about one period, for which the rows of earlier ones must not answer.
    last = [Part(Span(at, span.end))] if check.rule.task and span.start != at else []
    if not check.rule.template.can_measure_the_past:
        return Survey(last)
    spans = counted_spans(span.end, check.period)
    seen = check.seen.spans(check.period) if check.seen else []
    ends = tuple(sorted({each.end for each in spans + seen} | {span.start or span.end}))
    rows = Rows.open(evaluation.rows.session, check.selection, at, check.zone)
    future, without_time, *counted = _count(evaluation, rows, ends)
    if without_time and check.rule.filter:
        without_time = _count(evaluation, rows.filtered(check.rule.filter), ends[-1:])[1]
    totals = [0, *accumulate(counted)]

    def rows_in(each: Span) -> int:
        start = bisect_right(ends, each.start) if each.start else 0
        return totals[bisect_right(ends, each.end)] - totals[start]

    before = zip(seen, check.seen.rows if check.seen else (), strict=True)
    late = [Part(each, more) for each, had in before if (more := rows_in(each) - had) > 0]
    # Periods are compared one by one, so such a rule cannot judge many together.
    judged = [part for part in late if part.span.start or not check.rule.looks_back]
    return Survey(
        parts=last + judged,
        counts=RowCounts(span.end, tuple(map(rows_in, spans))),
        late_rows=sum(part.late_rows for part in late),
        rows_without_time=without_time,
        future_rows=future,
        unread_rows=rows_in(Span(None, span.start)) if span.start and not seen else 0,
    )


def combined(check: Check, whole: Result, found: Survey, of_parts: Sequence[Result]) -> Result:
    """The span's result, failing if a part fails or if some rows can never be read."""
    failing = [
        (part, result)
        for part, result in zip(found.parts, of_parts, strict=True)
        # The rule's own filter may leave none of a late period's rows.
        if result.status.fails and (result.rows != 0 or not part.late_rows)
    ]
    by_period = {part.label(check): _summary(each) for part, each in failing if not each.is_warning}
    if by_period and whole.status.fails and not whole.is_warning:
        by_period["span"] = _summary(whole)
    statements = [sql for each in (whole, *of_parts) for sql in each.statements]
    result = replace(whole, statements=list(dict.fromkeys(statements)))
    first = max(failing, key=lambda pair: pair[1].severity, default=None)
    if first and first[1].severity > whole.severity:
        failing.remove(first)
        result = _led_by(check, result, *first)
    # Whoever waives this must see that the gate's own period fails too.
    last = [_failure_message(check, *pair) for pair in failing if not pair[0].late_rows]
    sentences = [result.message, *last, *_notes(check, found, [part for part, _result in failing])]
    if found.rows_without_time and (result.is_warning or not result.status.fails):
        result = replace(result, status=Status.ERROR, strong=check.rule.is_strong, is_warning=False)
        sentences = []
    more = {
        "late_rows": found.late_rows,
        "rows_without_time": found.rows_without_time,
        "failing_parts": by_period if check.rule.task else None,  # Only a gate is waived.
    }
    return replace(
        result,
        message=" ".join([*sentences, *_without_time(check, found.rows_without_time)]),
        details=result.details | {name: each for name, each in more.items() if each},
        counts=found.counts,
    )


def _failure_message(check: Check, part: Part, failed: Result) -> str:
    sentence = _("In {period} alone: {message}")
    if part.late_rows:
        sentence = _("Checked again for late rows ({period}): {message}")
    return sentence.format(period=part.label(check), message=failed.message)


def _summary(failed: Result) -> dict[str, object]:
    """What a waiver needs to tell whether a later failure of the same rows is worse."""
    found = failed.as_json()
    exact = {"exact_value": "" if failed.value is None else str(failed.value)}
    return {
        key: found[key] for key in ("status", "message", "percent", "measures", "details")
    } | exact


def _led_by(check: Check, whole: Result, part: Part, failed: Result) -> Result:
    """The part's failure, filed under the span's period."""
    message = _failure_message(check, part, failed)
    if check.rule.looks_back and failed.status is not Status.ERROR:
        # Its value goes into the history, where later periods are compared with it.
        weighed = replace(whole, strong=failed.strong, is_warning=failed.is_warning)
        return replace(weighed, status=failed.status, message=message)
    return replace(
        failed, message=message, at=whole.at, partition=whole.partition, statements=whole.statements
    )


def _notes(check: Check, found: Survey, also_failing: Sequence[Part]) -> list[str]:
    notes = []
    if count := found.late_rows:
        late = ngettext("{count:,} row arrived late.", "{count:,} rows arrived late.", count)
        notes.append(late.format(count=count))
    if labels := [part.label(check) for part in also_failing if part.late_rows]:
        notes.append(
            _("Periods with late rows that also fail: {periods}.").format(periods=first_few(labels))
        )
    if count := found.unread_rows:
        unread = ngettext(
            "{count:,} earlier row was not read.", "{count:,} earlier rows were not read.", count
        )
        notes.append(unread.format(count=count))
    if count := found.future_rows:
        ahead = ngettext(
            "{count:,} row is dated in the future, and is not read until then.",
            "{count:,} rows are dated in the future, and are not read until then.",
            count,
        )
        notes.append(ahead.format(count=count))
    return notes


def _without_time(check: Check, count: int) -> list[str]:
    if not (count and check.incremental):
        return []
    sentence = ngettext(
        "{count:,} row has no time in {column}, so no run checks it. "
        "Give it one, or leave it out with a filter.",
        "{count:,} rows have no time in {column}, so no run checks them. "
        "Give them one, or leave them out with a filter.",
        count,
    )
    return [sentence.format(count=count, column=check.incremental.column)]


def _count(evaluation: Evaluation, rows: Rows, ends: tuple[datetime, ...]) -> list[int]:
    """Counts of rows: those over a day ahead, those with no time, then one for each end."""
    assert evaluation.check.incremental is not None
    name, engine = evaluation.check.incremental.column, rows.table.engine

    def write() -> str:
        column = rows[name]
        times = times_of(column)
        has_no_time = build.any_of(column.is_null(), build.negate(times.is_real()))
        is_ahead = times.compare(">", evaluation.now + timedelta(days=1))
        by_time = _position(times, ends, range(len(ends)), isqrt(len(ends)))
        by_time = build.when(times.compare("<", ends[-1]), by_time, build.number(_FUTURE))
        position = build.when(has_no_time, build.number(_NO_TIME), by_time)
        is_counted = build.any_of(times.compare("<", ends[-1]), is_ahead, has_no_time)
        placed = rows.select(build.alias(position, "position"), where=is_counted)
        key = build.column("weir_placed", "position")
        counting = [key, build.count()]
        return engine.dialect.render(
            build.select(counting, build.subquery(placed, "weir_placed"), group=[key])
        )

    sql = rows.session.once((rows, name, ends), write)
    evaluation.statements.append(sql)
    found = rows.session.once((engine, sql), lambda: engine.connection.execute(sql))
    counts = {row[0]: row[1] for row in found}
    return [int(counts.get(position, 0)) for position in range(_FUTURE, len(ends))]


def _position(times: Times, ends: Sequence[datetime], positions: range, step: int) -> Sql:
    """The index of the first end after a row's time. Large steps first save comparisons.

    There are only two levels, since SQLite cannot parse deep nesting.
    """
    groups = [positions[start : start + step] for start in range(0, len(positions), step)]
    *earlier, last = (
        _position(times, ends, group, 1) if len(group) > 1 else build.number(group[0])
        for group in groups
    )
    branches = [
        exp.If(this=times.compare("<", ends[group[-1]]), true=inside)
        for group, inside in zip(groups, earlier, strict=False)
    ]
    return exp.Case(ifs=branches, default=last) if branches else last
