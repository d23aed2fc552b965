"""Parquet files, whose columns may differ from file to file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.language import _
from checks.engines.files import parquet_types, sql
from checks.engines.files.partitions import folder_items, partition_items
from checks.engines.files.paths import DataFile
from checks.engines.files.views import View
from checks.sql import build
from checks.sql.build import Sql

Describe = Callable[[Sql], list[ColumnInfo]]

NO_TYPE = '"NULL"'

# A value with = or ? in it, or a null that is not Hive's NULL.
_MISREAD_FOLDER = re.compile(r"=[^/]*[=?\n]|=(?!NULL)(?i:null)/")
_FAMILIES = {Kind.DECIMAL: Kind.INTEGER, Kind.FLOAT: Kind.INTEGER, Kind.DATE: Kind.TIMESTAMP}
_SCHEMA_FIELDS = "column_id name type converted_type logical_type scale precision field_id".split()


def parquet_view(
    files: Sequence[DataFile],
    partitions: Sequence[ColumnInfo],
    fetch: sql.Fetch,
    describe: Describe,
) -> View:
    """Files are read in groups of one schema: DuckDB would cast all to the first file's types."""
    keys = {column.name.lower() for column in partitions}
    groups, values = [], {}
    for group, misread in parquet_types.split(by_schema(files, fetch), fetch):
        columns = [c for c in describe(all_of(group[:1])) if c.name.lower() not in keys]
        for n, column in enumerate(columns):
            if type_name := misread.get(column.name):
                values[group[0], column.name] = parquet_types.value(column, type_name, group[0])
                if type_name in parquet_types.MICROSECONDS:
                    columns[n] = replace(column, kind=Kind.INTERVAL, type_name="INTERVAL")
        groups.append((group, columns))
    groups.sort(key=lambda each: each[0][-1].path)
    written = [(group[-1], column) for group, columns in groups for column in columns]
    last = {column.name.lower(): (file, column) for file, column in written}
    # pandas gives no type to a column that holds no values.
    last |= {c.name.lower(): (file, c) for file, c in written if c.type_name != NO_TYPE}
    floats = {column.name.lower() for _file, column in written if column.kind is Kind.FLOAT}
    queries: list[Sql] = []
    for group, columns in groups:
        items = [
            _item(c, values.get((group[0], c.name)), group[0], *last[c.name.lower()], floats)
            for c in columns
        ]
        queries += _with_partitions(items, group, partitions)
    query = sql.stacked(queries)
    if len(queries) > 1:
        names = [column.name for _file, column in last.values()] + [key.name for key in partitions]
        query = build.select(map(sql.column, names), build.subquery(query, "files"))
    return View(query, query)


def _with_partitions(
    items: list[Sql], files: Sequence[DataFile], partitions: Sequence[ColumnInfo]
) -> list[Sql]:
    """DuckDB skips files best when it reads the folders' names itself, which it can get wrong."""
    if partitions and not any(_MISREAD_FOLDER.search(file.path.as_posix()) for file in files):
        keys = folder_items(partitions)
        return [build.select([*items, *keys], reader(files, is_partitioned=True))]
    hides_index = any(item.alias_or_name.lower() == sql.FILE_INDEX for item in items)
    runs = [list(run) for _key, run in groupby(files, lambda file: hides_index and file.partition)]
    return [build.select([*items, *partition_items(run, partitions)], reader(run)) for run in runs]


def _item(
    column: ColumnInfo,
    mended: Sql | None,
    file: DataFile,
    last_file: DataFile,
    last: ColumnInfo,
    floats: set[str],
) -> Sql:
    """A type may widen. Values that would have to change fail the rules that read them."""
    value = sql.column(column.name)
    message = _("In {file}, {column} is {type_name}, but in {last_file} it is {last_type}.").format(
        file=file.label,
        column=column.name,
        type_name=column.type_name,
        last_file=last_file.label,
        last_type=last.type_name,
    )
    if _FAMILIES.get(column.kind, column.kind) is not _FAMILIES.get(last.kind, last.kind):
        return build.alias(build.cast(sql.unreadable(value, message), last.type_name), column.name)
    if mended:
        return build.alias(mended, column.name)
    if column.name.lower() in floats and column.kind is not Kind.FLOAT:
        double = build.cast(value, "DOUBLE")
        is_kept = build.compare(sql.try_cast(double, column.type_name), "=", value)
        lost = sql.unreadable(
            value,
            _(
                "In {file}, {column} would be rounded: other files of the table hold it as "
                "floating point."
            ).format(file=file.label, column=column.name),
        )
        return build.alias(build.when(is_kept, double, lost), column.name)
    return value


def by_schema(files: Sequence[DataFile], fetch: sql.Fetch) -> list[list[DataFile]]:
    """Ordered by their last files."""
    if len(files) == 1:
        return [list(files)]
    name = sql.column("file_name")
    fields = build.call("concat_ws", build.text("|"), *map(sql.column, _SCHEMA_FIELDS))
    schema = build.call(
        "md5", build.cast(build.call("list_sort", build.call("list", fields)), "VARCHAR")
    )
    footers = sql.reader("parquet_schema", sql.texts(file.pattern for file in files), {})
    found = fetch(build.select([name, schema], footers, group=[name]))
    schemas = {row[0]: row[1] for row in found}
    groups: dict[str, list[DataFile]] = {}
    for file in files:
        key = schemas[file.path.as_posix()]
        groups[key] = groups.pop(key, [])
        groups[key].append(file)
    return list(groups.values())


def all_of(files: Sequence[DataFile]) -> Sql:
    return build.select([exp.Star()], reader(files))


def reader(files: Sequence[DataFile], *, is_partitioned: bool = False) -> Sql:
    # Statistics leave NaN out, so by default DuckDB answers for floats as if there were none.
    options = {"hive_partitioning": is_partitioned, "can_have_nan": True}
    if is_partitioned:
        options["hive_types_autocast"] = False
    return sql.reader("read_parquet", sql.texts(file.pattern for file in files), options)
