"""The newest partitions of a table that is too costly, or forbidden, to read whole."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlglot import exp

from checks.base.columns import Kind
from checks.base.errors import CheckError
from checks.engines.catalogue import TableName
from checks.sql import build
from checks.tables.recognition import recognise
from checks.tables.rows import Rows
from checks.tables.table import Table
from checks.time.partitions import parse_partition

PARTITIONS_READ = 30


@dataclass(frozen=True)
class Recent:
    rows: Rows
    # The paths of the first and last partitions that are read. None if the rows were not narrowed.
    ends: tuple[str, str] | None = None
    is_everything: bool = True


def recent(rows: Rows) -> Recent:
    """Rows that already choose their partitions stay as they are."""
    return rows.session.once((rows, recent), lambda: _recent(rows))


def _recent(rows: Rows) -> Recent:
    table = rows.table
    if not (table.engine.catalogue.wants_partition_filter and table.name) or rows.timed is not None:
        return Recent(rows)
    if not (listed := table.engine.catalogue.partition_values(table.name)):
        return _recent_spans(rows, table.name)
    names = _time_columns(table) or [next(iter(listed[0]))]
    if _is_filtered_on(rows, names):
        return Recent(rows)
    every = sorted({tuple(each[name] for name in names) for each in listed}, key=_in_order)
    chosen = every[-PARTITIONS_READ:]
    columns = [rows[name] for name in names]
    tests = [
        build.all_of(*(c.is_one_of([value]) for c, value in zip(columns, values, strict=True)))
        for values in chosen
    ]
    first, last = (
        "/".join(f"{name}={value or 'NULL'}" for name, value in zip(names, values, strict=True))
        for values in (chosen[0], chosen[-1])
    )
    narrowed = replace(rows, fixed=build.all_of(rows.fixed, build.any_of(*tests)))
    return Recent(narrowed, (first, last), len(chosen) == len(every))


def _recent_spans(rows: Rows, table: TableName) -> Recent:
    catalogue = rows.table.engine.catalogue
    names = [name for name in catalogue.partition_columns(table) if name in rows.table.nameable]
    if not names or _is_filtered_on(rows, names):
        return Recent(rows)
    if not (every := catalogue.partition_starts(table)):
        return Recent(rows)
    chosen, column = every[-PARTITIONS_READ:], rows[names[0]]
    is_everything = len(chosen) == len(every)
    start = chosen[0].date() if column.info.kind is Kind.DATE else chosen[0]
    test = build.any_of(column.compare(">=", start), column.is_null() if is_everything else None)
    first, last = (f"{names[0]}={each.date()}" for each in (chosen[0], chosen[-1]))
    return Recent(replace(rows, fixed=build.all_of(rows.fixed, test)), (first, last), is_everything)


def _is_filtered_on(rows: Rows, names: list[str]) -> bool:
    filtered = {each.name.lower() for each in (rows.where or exp.true()).find_all(exp.Column)}
    return bool(filtered & {name.lower() for name in names})


def _time_columns(table: Table) -> list[str]:
    """Those of the coarsest way in which the declared partitions divide it in time."""
    with suppress(CheckError):  # If they do not, it reads some rows, which may be forbidden.
        ways = [
            [part.column for part in parse_partition(keys["partition"]).parts]
            if "partition" in keys
            else [keys["window"]["column"]]
            for keys in (each.keys for each in recognise(table) if each.is_declared)
        ]
        return min(ways, key=len, default=[])
    return []


def _in_order(values: tuple[str | None, ...]) -> list[str]:
    return [each.zfill(20) if each and each.isdigit() else each or "" for each in values]
