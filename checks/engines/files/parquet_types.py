"""Parquet columns that DuckDB misreads: durations lose their unit, and wide decimals digits."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence

from sqlglot import exp

from checks.base.columns import ColumnInfo
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.files import sql
from checks.engines.files.paths import DataFile
from checks.sql import build
from checks.sql.build import Sql

# As a fraction, in one unit of each type.
MICROSECONDS = {
    "duration[s]": (1_000_000, 1),
    "duration[ms]": (1000, 1),
    "duration[us]": (1, 1),
    "duration[ns]": (1, 1000),
}
_MISREAD = re.compile(r"duration\[|decimal256\((39|[4-7]\d)")
# Arrow's number for the type. A schema without this byte is spared the import of pyarrow.
_DURATION = 18


def split(
    groups: Sequence[list[DataFile]], fetch: sql.Fetch
) -> Iterator[tuple[list[DataFile], dict[str, str]]]:
    """Groups of one Parquet schema, split by the Arrow types of the columns that are misread."""
    name = sql.column("file_name")

    def footers(function: str, files: list[DataFile]) -> Sql:
        return sql.reader(function, sql.texts(file.pattern for file in files), {})

    for group in groups:
        is_wide = build.compare(sql.column("precision"), ">", build.number(38))
        has_wide = fetch(build.select([name], footers("parquet_schema", group[:1]), is_wide))
        is_arrow = build.compare(sql.column("key"), "=", build.text("ARROW:schema"))
        items = [name, sql.column("value")]
        schemas = fetch(build.select(items, footers("parquet_kv_metadata", group), is_arrow))
        timed = {path for path, schema in schemas if _DURATION in b64decode(schema + b"==")}
        alike: dict[tuple[tuple[str, str], ...], list[DataFile]] = {}
        for file in group:
            types = _misread(file) if has_wide or file.path.as_posix() in timed else ()
            alike.setdefault(types, []).append(file)
        yield from ((files, dict(types)) for types, files in alike.items())


def value(column: ColumnInfo, type_name: str, file: DataFile) -> Sql:
    """An interval if one can hold the value, and otherwise an error of the rules that read it."""
    stored = sql.column(column.name)
    message = _(
        "In {file}, {column} is {type_name}, which Weir cannot read exactly. Write it as text, or "
        "with fewer digits."
    ).format(file=file.label, column=column.name, type_name=type_name)
    lost = sql.unreadable(stored, message)
    if type_name not in MICROSECONDS:
        return build.cast(lost, column.type_name)
    times, parts = map(build.number, MICROSECONDS[type_name])
    is_whole = build.compare(exp.Mod(this=stored, expression=parts), "=", build.number(0))
    length = exp.Mul(this=exp.IntDiv(this=stored, expression=parts), expression=times)
    return build.when(is_whole, build.call("to_microseconds", length), lost)


def _misread(file: DataFile) -> tuple[tuple[str, str], ...]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with file.path.open("rb") as stream:
            types = [(field.name, str(field.type)) for field in pq.read_schema(stream)]
    except (pa.ArrowException, OSError) as error:
        raise CheckError(
            _("{file} could not be read: {cause}.").format(file=file.label, cause=error)
        ) from None
    return tuple(pair for pair in types if _MISREAD.search(pair[1]))
