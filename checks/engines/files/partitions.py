"""The columns that `key=value` folders add, and the files that one partition needs."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.files import sql
from checks.engines.files.paths import DataFile
from checks.sql import build
from checks.sql.build import Sql
from checks.time.partitions import Partition

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ANY_ZONE = ZoneInfo("UTC")


def partition_columns(files: Sequence[DataFile]) -> list[ColumnInfo]:
    """Whole numbers, dates or text, by the names of all the folders."""
    columns = []
    for position, (key, _) in enumerate(files[0].partition):
        values = {value for file in files if (value := file.partition[position][1]) is not None}
        if all(map(_WHOLE.fullmatch, values)):
            columns.append(ColumnInfo(key, Kind.INTEGER, "BIGINT"))
        elif all(map(_is_date, values)):
            columns.append(ColumnInfo(key, Kind.DATE, "DATE"))
        else:
            columns.append(ColumnInfo(key, Kind.TEXT, "VARCHAR"))
    return columns


def partition_items(files: Sequence[DataFile], columns: Sequence[ColumnInfo]) -> list[Sql]:
    """Each row's partition values, for a query on one reader of these files."""
    position = exp.Add(
        this=build.cast(sql.column(sql.FILE_INDEX), "BIGINT"), expression=build.number(1)
    )
    items = []
    for n, column in enumerate(columns):
        values = [file.partition[n][1] for file in files]
        if len(set(values)) == 1:
            value = build.cast(exp.convert(values[0]), column.type_name)
        else:
            listed = build.cast(exp.convert(values), f"{column.type_name}[]")
            value = build.call("list_extract", listed, position)
        items.append(build.alias(value, column.name))
    return items


def folder_items(columns: Sequence[ColumnInfo]) -> list[Sql]:
    """The same, for a reader that takes them from the folders' names."""
    return [build.alias(build.cast(sql.column(c.name), c.type_name), c.name) for c in columns]


def files_in(
    partition: Partition, at: datetime, files: Sequence[DataFile], columns: Sequence[ColumnInfo]
) -> list[DataFile]:
    """The files that can hold rows of the partition."""
    kept, moment = list(files), partition.moved(at)
    positions = {column.name.casefold(): n for n, column in enumerate(columns)}
    for part in partition.parts:
        if (n := positions.get(part.column.casefold())) is None or columns[n].kind is Kind.OTHER:
            continue
        column = columns[n]
        start = part.start(moment) if column.kind is Kind.DATE else None
        wanted = start or column.convert(part.text(moment), _ANY_ZONE)
        kept = [
            file
            for file in kept
            if (value := file.partition[n][1]) and column.convert(value, _ANY_ZONE) == wanted
        ]
    return kept


def _is_date(value: str) -> bool:
    try:
        return date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
