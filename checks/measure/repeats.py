"""Keys that came before, found by numbering each key's rows in the order of time."""

from collections.abc import Sequence
from fractions import Fraction

from sqlglot import exp

from checks.measure.metrics import Reading, Repeats
from checks.measure.scan import Request, Scan
from checks.measure.statement import Statement
from checks.sql import build
from checks.sql.build import Sql

_COPY, _WANTED, _FILLED = "weir_copy", "weir_wanted", "weir_filled"


def repeats(scan: Scan, requests: Sequence[Request]) -> Statement:
    """For one request. It reads the rows of every period, once however many are measured."""
    (request,) = requests
    metric, alias, one = request.metric, scan.table.alias, build.number(1)
    assert isinstance(metric, Repeats)
    copy = exp.Window(
        this=exp.RowNumber(),
        partition_by=[c.dialect.window_key(c.sql, c.info) for c in (*metric.key, *scan.group_by)],
        order=exp.Order(expressions=[exp.Ordered(this=v, nulls_first=True) for v in metric.order]),
    )
    groups = {f"weir_group{number}": each for number, each in enumerate(scan.groups)}
    is_filled = build.negate(build.any_of(*(column.is_null() for column in metric.key)))
    flags = {_WANTED: build.only(one, scan.where), _FILLED: build.only(one, is_filled)}
    named: dict[str, Sql] = {_COPY: copy, **flags, **groups}
    has_a_time = (build.negate(build.is_null(value)) for value in metric.order)
    numbered = build.select(
        map(build.alias, named.values(), named),
        scan.table.relation,
        build.all_of(scan.fixed, request.only, *has_a_time),
    )
    wanted, filled = (build.compare(build.column(alias, name), "=", one) for name in flags)
    outer = [build.column(alias, name) for name in groups]
    statement = Statement(scan, build.subquery(numbered, alias), wanted, outer)
    is_repeat = build.compare(build.column(alias, _COPY), ">", one)
    found = statement.count(build.both(is_repeat, filled if metric.ignore_nulls else None))
    rows, filled_rows = statement.count(), statement.count(filled)
    judged = filled_rows if metric.ignore_nulls else rows
    statement.readers[request] = lambda row: Reading(
        Fraction(found(row)), judged(row), nulls=rows(row) - filled_rows(row)
    )
    return statement
