"""The segment that accounts for a rule's failing rows, or for a count or sum that moved."""

import math
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from functools import partial
from itertools import permutations

from pydantic import BaseModel
from sqlglot import exp

from checks.base.columns import Kind
from checks.base.errors import CheckError
from checks.base.language import _, ngettext
from checks.base.numbers import show
from checks.explain import segments, significance
from checks.explain.failing_rows import why_more_rows
from checks.explain.segments import Total, Totals
from checks.explain.significance import Segment
from checks.judge import volatility
from checks.measure.metrics import Aggregate, Repeats, Share, Surplus
from checks.profiling.newest import time_columns
from checks.profiling.reports import as_words
from checks.rules.model import Check
from checks.run.evaluation import Evaluation
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.tables.session import Session

_CAUSES_GIVEN = 3
# A segment with this much of a change has all of it, give or take the usual variation.
_NEARLY_ALL = 0.9


class Cause(BaseModel):
    column: str
    value: str | None
    # The segment's share of the failing rows or of the change, and of all rows or of the base.
    percent: float
    usual_percent: float
    # Corrected for the number of segments tried.
    p_value: float
    sentence: str


class Explanation(BaseModel):
    summary: str
    # The likeliest first. Later ones often overlap with it.
    causes: list[Cause] = []
    columns_tried: list[str] = []


def can_explain(check: Check) -> bool:
    template = check.rule.template
    if template.counts_rows:
        return template.judges_table_rows
    return template.adds_up and check.can_measure_the_past


def explain(session: Session, check: Check, at: datetime) -> Explanation:
    """For the period that starts at `at`, from the rows as they are now. Raises CheckError."""
    if not can_explain(check):
        raise CheckError(
            _("Only failing rows can be explained, and counts or sums that have a time partition.")
        )
    rows = check.open_rows(session, at)
    if not check.rule.template.counts_rows:
        return _moved(rows, check, at)
    found = _failing(rows, check)
    found.summary = f"{found.summary} {why_more_rows(rows, check)}".rstrip()
    return found


def _failing(rows: Rows, check: Check) -> Explanation:
    template, table = check.rule.template, rows.table
    if (failing := template.failing_rows(rows)) is None:
        raise CheckError(
            _("No one query finds this rule's failing rows, so they cannot be grouped.")
        )
    metric = template.metric(rows)
    judged = rows.select(where=metric.judged if isinstance(metric, Share) else None)
    columns = segments.low_cardinality(table, judged, *_columns(rows, check))
    if not columns:
        return _no_columns()
    own = segments.totals(table, failing, columns, None)
    if not (count := _whole(own)):
        return Explanation(summary=_("No row fails now. The data has changed since the run."))
    other = segments.totals(table, judged, columns, None)
    if count >= _whole(other):
        return Explanation(
            summary=_("All {count} rows fail, so no segment stands out.").format(count=show(count))
        )
    copies = 2 if isinstance(metric, Surplus | Repeats) else 1
    test = partial(significance.among_failing, copies=copies)
    nothing = ngettext(
        "No segment accounts for the {count} failing row",
        "No segment accounts for the {count} failing rows",
        int(count),
    ).format(count=show(count))
    return _explanation(own, other, test, _of_failing, nothing)


def _of_failing(segment: Segment) -> tuple[float, str]:
    share = segment.own.amount / segment.own_all.amount
    usual = _percent(segment.other.amount / segment.other_all.amount)
    count = show(segment.own_all.amount)
    sentence = _("{share} of the {count} failing rows have {segment}, against {usual} of all rows.")
    return share, sentence.format(
        share=_percent(share), count=count, segment=_named(segment), usual=usual
    )


def _moved(rows: Rows, check: Check, at: datetime) -> Explanation:
    if check.span and check.span.start != at:
        return Explanation(
            summary=_("It read several periods at once, which no base compares with.")
        )
    if (base := _base(rows, check, at)) is None:
        return Explanation(summary=_("No earlier period has rows to compare with."))
    before, label = check.open_rows(rows.session, base), check.period.label(base)
    columns = segments.low_cardinality(before.table, before.select(), *_columns(before, check))
    if not columns:
        return _no_columns()
    own, other = (
        segments.totals(
            each.table, each.select(), [each[c.info.name] for c in columns], _amount(each, check)
        )
        for each in (rows, before)
    )
    now, then = _whole(own), _whole(other)
    change = _("from {then} on {base} to {now}").format(then=show(then), base=label, now=show(now))
    if not (now * then > 0 and math.isfinite(now * then)):
        return Explanation(
            summary=_("The whole went {change}, so no segment stands out.").format(change=change)
        )
    if now == then:
        return Explanation(summary=_("It is now the same as on {base}.").format(base=label))
    nothing = _("No segment accounts for the change {change}").format(change=change)
    return _explanation(own, other, significance.in_change, partial(_of_change, label), nothing)


def _of_change(base: str, segment: Segment) -> tuple[float, str]:
    change = segment.own_all.amount - segment.other_all.amount
    share = (segment.own.amount - segment.other.amount) / change
    if share >= _NEARLY_ALL:
        lead = (
            _("The rise is all in {segment}") if change > 0 else _("The drop is all in {segment}")
        )
    elif change > 0:
        lead = _("{share} of the rise is in {segment}")
    else:
        lead = _("{share} of the drop is in {segment}")
    where = lead.format(share=_percent(share), segment=_named(segment))
    rest_now, rest_before = segment.own_all - segment.own, segment.other_all - segment.other
    return share, _(
        "{where}: from {then} on {base} to {now}, while the rest went from {rest_then} to "
        "{rest_now}."
    ).format(
        where=where,
        then=show(segment.other.amount),
        base=base,
        now=show(segment.own.amount),
        rest_then=show(rest_before.amount),
        rest_now=show(rest_now.amount),
    )


def _base(rows: Rows, check: Check, at: datetime) -> datetime | None:
    """The period that the alarm compares with; else the week before; else the last with rows."""
    evaluation = Evaluation(check, now=at, at=at)
    evaluation.rows = rows
    named = [name for name in check.rule.parsed_alarm.changes if "avg" not in name]
    known: dict[datetime, Fraction | None] = {}
    for measure in [*named, "change_7d", "change_prev"]:
        if not volatility.fits(measure, check.period):
            continue
        while wanted := volatility.still_wanted(measure, at, check.period, known):
            readings = evaluation.measure_alone(wanted)
            known |= {start: Fraction(each.rows) or None for start, each in readings.items()}
        if base := volatility.find_base(measure, at, check.period, known):
            return base.periods[0]
    return None


def _amount(rows: Rows, check: Check) -> Sql | None:
    """What each row adds to the value. None is 1."""
    metric = check.rule.template.metric(rows)
    if not isinstance(metric, Aggregate) or not metric.columns:
        return None
    if metric.function == "count":
        return build.when(metric.columns[0].is_null(), build.number(0), build.number(1))
    first, *others = (column.dialect.as_double(column.sql) for column in metric.columns)
    return exp.Coalesce(this=first, expressions=[*others, build.number(0)])


def _columns(rows: Rows, check: Check) -> tuple[list[Column], set[str]]:
    """All of them and their fields, and the names of those that would only restate the rule."""
    table = rows.table
    fields = [
        f"{column.name}.{field}"
        for column in table.columns.values()
        if column.kind is Kind.STRUCT
        for field in table.engine.catalogue.field_names(column)
        if "." not in field
    ]
    columns = [rows[name] for name in [*table.columns, *fields[: segments.MOST_COLUMNS]]]
    own = [rows[name].info.name for name in [*check.rule.template.about, *time_columns(check)]]

    def restates(name: str) -> bool:
        return any(f"{a}.".startswith(f"{b}.") for o in own for a, b in permutations((name, o)))

    return columns, set(filter(restates, (column.info.name for column in columns)))


def _whole(found: Totals) -> float:
    return sum(next(iter(found.values()), {}).values(), Total()).amount


def _explanation(
    own: Totals,
    other: Totals,
    test: significance.Test,
    describe: Callable[[Segment], tuple[float, str]],
    nothing: str,
) -> Explanation:
    causes = [
        Cause(
            column=each.segment.column,
            value=each.segment.value,
            percent=100 * share,
            usual_percent=100 * each.segment.other.amount / each.segment.other_all.amount,
            p_value=each.p_value,
            sentence=sentence,
        )
        for each in significance.standing_out(own, other, test)[:_CAUSES_GIVEN]
        for share, sentence in [describe(each.segment)]
    ]
    no_cause = _("Nothing stands out. {nothing}.").format(nothing=nothing)
    summary = causes[0].sentence if causes else no_cause
    tried = [name for name in own if name in other]
    return Explanation(summary=summary, causes=causes, columns_tried=tried)


def _named(segment: Segment) -> str:
    if segment.value is None:
        return f"{segment.column} = NULL"
    return f"{segment.column} = {as_words(segment.value)}"


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0 < share < 0.01:
        return _("under 1%")
    return f"{min(round(100 * share), 99) if share < 1 else round(100 * share)}%"


def _no_columns() -> Explanation:
    summary = _("There is no other column with at most {most} values to try.").format(
        most=segments.MOST_VALUES
    )
    return Explanation(summary=summary)
