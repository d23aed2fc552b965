"""Recognising how a table is divided in time: its declared partitions, else likely columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.sql import build
from checks.tables.table import Table

_SAMPLE_ROWS = 200
_MOST_OFFERED = 4
_YEARS = range(1970, 2100)
_LAYOUTS = {
    "yyyy-MM-dd": "%Y-%m-%d",
    "yyyyMMdd": "%Y%m%d",
    "yyyy/MM/dd": "%Y/%m/%d",
    "yyyy_MM_dd": "%Y_%m_%d",
    "yyyyMMddHH": "%Y%m%d%H",
    "yyyy-MM-dd-HH": "%Y-%m-%d-%H",
    "yyyy-MM-dd HH": "%Y-%m-%d %H",
    "yyyy-MM": "%Y-%m",
    "yyyyMM": "%Y%m",
}
# Columns that each hold one field of a time: how they are named, and what they can hold.
_FIELDS = {
    "yyyy": (re.compile(r"(.*_)?(year|yr|yyyy|y)|年"), _YEARS),
    "MM": (re.compile(r"(.*_)?(month|mon|mm|m)|月"), range(1, 13)),
    "dd": (re.compile(r"(.*_)?(day|dd|d)|日"), range(1, 32)),
    "HH": (re.compile(r"(.*_)?(hour|hr|hh|h)|小时"), range(24)),
}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d")
_LIKELY = re.compile(r"^(p_?)?(dt|ds|date|day)$|partition|biz|business|load|event|creat|日期")
_UNLIKELY = re.compile(r"birth|born|dob|expir|due|until|delet|cancel|updat|modif")
_AN_IDENTIFIER = re.compile(r"(^|_)(id|no|number|code|zip|amount)$")

Samples = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Recognised:
    # A rule file's `partition` or `window`.
    keys: dict[str, Any]
    is_declared: bool


def recognise(table: Table) -> list[Recognised]:
    """The likeliest first. Reads the catalogue and, where that is silent, a few rows."""
    declared = table.engine.catalogue.partition_columns(table.name) if table.name else []
    columns = [table.nameable[name] for name in declared if name in table.nameable]
    if columns and (found := list(_choices(columns, _samples(table, columns, declared)))):
        # A table that is written hour by hour is best checked that way.
        found.sort(key=lambda keys: "HH" not in keys.get("partition", ""))
        return [Recognised(keys, is_declared=True) for keys in found[:_MOST_OFFERED]]
    if declared and table.engine.catalogue.wants_partition_filter:
        return []  # A window on another column would read every partition.
    columns = sorted(table.columns.values(), key=rank)
    found = list(_choices(columns, _samples(table, columns, [])))
    return [Recognised(keys, is_declared=False) for keys in found[:_MOST_OFFERED]]


def rank(column: ColumnInfo) -> tuple[bool, bool, bool]:
    """Lowest for the column that is likeliest to say when a row was loaded."""
    name = column.name.lower()
    is_timestamp = column.kind in (Kind.TIMESTAMP, Kind.INSTANT)
    return bool(_UNLIKELY.search(name)), is_timestamp, not _LIKELY.search(name)


def _samples(table: Table, columns: list[ColumnInfo], declared: list[str]) -> Samples:
    kinds = (Kind.TEXT, Kind.INTEGER, Kind.DECIMAL)
    most = table.engine.dialect.max_select_items
    names = [each.name for each in columns if each.kind in kinds][:most]
    if not names:
        return {}
    listed = table.engine.catalogue.partition_values(table.name) if declared and table.name else []
    rows: Sequence[Sequence[Any]] = [[each.get(name) for name in names] for each in listed]
    rows = rows or _first_rows(table, names)
    return {
        name: [str(cell) for cell in cells if cell not in (None, "")]
        for name, cells in zip(names, zip(*rows[-_SAMPLE_ROWS:], strict=True), strict=False)
    }


def _first_rows(table: Table, names: list[str]) -> Sequence[Sequence[Any]]:
    if table.name and isinstance(table.relation, exp.Table):
        found = table.engine.catalogue.first_rows(table.name, names, _SAMPLE_ROWS)
        if found is not None:
            return found
    query = build.select([build.column(table.alias, name) for name in names], table.relation)
    return table.engine.fetch(query.limit(_SAMPLE_ROWS))


def _choices(columns: list[ColumnInfo], samples: Samples) -> Iterator[dict[str, Any]]:
    nameable = {each.name: each for each in columns if not re.search(r"[=/{}]", each.name)}
    steps = {
        field: f"{column.name}=${{{field}}}"
        for column in reversed(nameable.values())
        for field in _FIELDS
        if _holds_field(column, samples.get(column.name, []), field)
    }
    if {"yyyy", "MM"} <= set(steps):
        yield from _paths("/".join(steps[f] for f in ("yyyy", "MM", "dd") if f in steps), steps)
    for column in columns:
        values = samples.get(column.name, [])
        if column.name in nameable and (layout := _layout(column, values)):
            yield from _paths(f"{column.name}=${{{layout}}}", steps)
        elif column.kind in (Kind.TIMESTAMP, Kind.INSTANT, Kind.DATE) or (
            values and all(map(_TIMESTAMP.match, values))
        ):
            yield {"window": {"column": column.name}}


def _paths(path: str, steps: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    yield {"partition": path}
    if "HH" in steps and path.endswith("dd}"):
        yield {"partition": f"{path}/{steps['HH']}"}


def _holds_field(column: ColumnInfo, values: Sequence[str], field: str) -> bool:
    """Text has to be padded with zeros, as a pattern writes it."""
    named, allowed = _FIELDS[field]
    if not (values and named.fullmatch(column.name.lower())):
        return False
    width = len(field) if column.kind is Kind.TEXT else 1
    return all(re.fullmatch(rf"[0-9]{{{width},4}}", v) and int(v) in allowed for v in values)


def _layout(column: ColumnInfo, values: Sequence[str]) -> str | None:
    if column.kind is Kind.DATE:
        return "yyyy-MM-dd"
    if not values or _AN_IDENTIFIER.search(column.name.lower()):
        return None
    fitting = (name for name, form in _LAYOUTS.items() if all(_is_in(v, form) for v in values))
    return next(fitting, None)


def _is_in(value: str, form: str) -> bool:
    if not (len(value) > 4 and value[:4].isdigit()):  # `strptime` compiles each form anew.
        return False
    try:
        moment = datetime.strptime(value, form)
    except ValueError:
        return False
    return moment.year in _YEARS and moment.strftime(form) == value
