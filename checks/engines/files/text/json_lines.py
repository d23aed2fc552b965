"""JSON files: objects one after another, a list of them, or a list of lists.

Every key of any row is a column.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from sqlglot import exp

from checks.base.errors import CheckError, DataError, FormatError, SourceError, as_yaml, quoted
from checks.base.language import _, first_few
from checks.engines.file_format import GRID_OPTIONS, FileFormat
from checks.engines.files import sql
from checks.engines.files.paths import DataFile
from checks.engines.files.text.grid import Grid
from checks.engines.files.text.lines import (
    MAX_COLUMNS,
    NULL_MARK,
    Scratch,
    Text,
    TextTable,
    distinct_names,
)
from checks.engines.files.text.parts import as_tables
from checks.sql import build
from checks.sql.build import Sql

# DuckDB holds an object whole while it reads it.
MAX_OBJECT_BYTES = 256 << 20
_USUAL_OBJECT_BYTES = 16 << 20
# Spark and Hadoop write one object to a line, whatever the extension.
_PART = re.compile(r"part-(r-)?\d")
_ROW, _INDEX = sql.column("json"), sql.column(sql.FILE_INDEX)


@dataclass(frozen=True)
class _Source:
    text: Text
    # What DuckDB reads: the file, or a copy in UTF-8.
    readable: Text
    # As DuckDB names it: array, newline_delimited, or unstructured for values in any layout.
    layout: str

    @property
    def is_copy(self) -> bool:
        return self.readable is not self.text


def read(
    files: Sequence[DataFile], options: FileFormat, scratch: Scratch, fetch: sql.Fetch
) -> list[TextTable]:
    """Files with no rows are left out."""
    groups: dict[object, list[_Source]] = {}
    for file in scratch.until_stopped(files):
        if source := _source(Text(file, options.encoding), scratch):
            key = source.layout, source.is_copy, source.readable.file.is_gzipped
            groups.setdefault(key, []).append(source)
    reader = _Reader(options, scratch, fetch)
    tables = [table for group in groups.values() for table in reader.tables(group)]
    # Beside files of many lines, one with a single object is a part with a single row.
    if not options.rows_key and all(g[0].layout != "newline_delimited" for g in groups.values()):
        for group in groups.values():
            _refuse_wrappers(group, fetch)
    return tables


def _source(text: Text, scratch: Scratch) -> _Source | None:
    lines = list(islice(filter(str.strip, text.lines(in_pieces=True)), 2))
    if not lines:
        return None
    is_copy = not text.is_utf8 or text.start().startswith("\ufeff")
    readable = Text(text.copy(scratch), "utf-8") if is_copy else text
    first, label = lines[0].strip(), text.file.label
    if len(lines) > 1 and lines[0].endswith("\n") and first[0] + first[-1] in ("{}", "[]"):
        return _Source(text, readable, "newline_delimited")
    if not first.startswith("["):
        is_lines = label.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        is_lines |= len(lines) == 1 and bool(_PART.match(text.file.path.name))
        return _Source(text, readable, "newline_delimited" if is_lines else "unstructured")
    if not readable.ending.rstrip().endswith("]"):  # DuckDB takes a last comma for the end.
        raise CheckError(_("{file} is cut short: its list does not end with ].").format(file=label))
    return _Source(text, readable, "array")


def _values(group: Sequence[_Source]) -> Sql:
    options: dict[str, Sql | str | int] = {
        "format": group[0].layout,
        "hive_partitioning": False,
        "compression": "gzip" if group[0].readable.file.is_gzipped else "uncompressed",
    }
    if group[0].layout == "unstructured":
        size = max(each.readable.survey.size_bytes for each in group)
        if size > _USUAL_OBJECT_BYTES:
            options["maximum_object_size"] = min(size + 1, MAX_OBJECT_BYTES)
    paths = sql.texts(each.readable.file.pattern for each in group)
    return sql.reader("read_json_objects", paths, options)


@dataclass(frozen=True)
class _Reader:
    options: FileFormat
    scratch: Scratch
    fetch: sql.Fetch

    def tables(self, group: Sequence[_Source]) -> list[TextTable]:
        """One for all the files. They are split to find one that is at fault, or is unlike."""
        try:
            if (tables := self._together(group)) is not None:
                return tables
        except CheckError as error:
            if isinstance(error, SourceError):
                raise
            if len(group) == 1:
                raise _explained(error, group[0]) from None
        middle = len(group) // 2
        return self.tables(group[:middle]) + self.tables(group[middle:])

    def _together(self, group: Sequence[_Source]) -> list[TextTable] | None:
        rows, file = self._rows(group), group[0].text.file
        if not (found := self.fetch(_key_query(rows))):
            return []
        placed = sorted((place, key) for _odd, place, key in found if key is not None)
        keys = [key for _place, key in placed]
        odd = next((row[0] for row in found if row[0] is not None), None)
        if len(group) > 1 and (odd or len({key.lower() for key in keys}) < len(keys)):
            return None
        if odd and odd.startswith("[") and not keys:
            return self._of_lists(rows, file)
        if odd or not keys:
            raise _odd_row(file, odd or "{}")
        self.options.refuse(GRID_OPTIONS, file.label)
        names = distinct_names(keys, file.label)
        values = build.call("json_extract_string", _ROW, sql.texts(_pointer([k]) for k in keys))
        relation = build.subquery(
            build.select([build.alias(values, "cells"), _ROW, _INDEX], rows), "objects"
        )
        cells = {
            name: build.call("list_extract", sql.column("cells"), build.number(n))
            for n, name in enumerate(names, 1)
        }
        by_name = dict(zip(names, keys, strict=True))
        files = {each.text.file: partial(_locate, each.text, by_name) for each in group}
        types = {
            name.lower(): build.call("json_type", _ROW, build.text(_pointer([key])))
            for name, key in by_name.items()
        }
        return [TextTable(files, cells, relation, group[0].is_copy, json_types=types)]

    def _rows(self, group: Sequence[_Source]) -> Sql:
        values, key = _values(group), self.options.rows_key
        if key in (None, "."):
            return values
        listed = build.call("json_extract", _ROW, build.text(_pointer(key.split("."))))
        is_list = _is_of_type("ARRAY", listed)
        ((objects, lists),) = self.fetch(
            build.select([build.count(), build.count(is_list)], values)
        )
        if lists < objects:
            raise FormatError(
                _("{file} has no list under '{key}'. Mend rows_key.").format(
                    file=group[0].text.file.label, key=key
                )
            )
        each = build.call("unnest", build.call("json_extract", listed, build.text("$[*]")))
        return build.subquery(build.select([build.alias(each, "json"), _INDEX], values), "listed")

    def _of_lists(self, rows: Sql, file: DataFile) -> list[TextTable]:
        """They are read as the lines of a CSV file are."""
        cells = build.call("json_extract_string", _ROW, build.text("$[*]"))
        # A list that starts with an object holds rows, and is not one.
        holds_rows = _is_of_type("OBJECT", _ROW, build.text("$[0]"))
        is_odd = build.any_of(build.negate(_is_of_type("ARRAY", _ROW)), holds_rows)
        found = self.fetch(build.select([cells, build.when(is_odd, _ROW)], rows))
        if odd := next((odd for _cells, odd in found if odd), None):
            raise _odd_row(file, odd)

        def records() -> Iterator[tuple[int, list[str]]]:
            for number, (row, _odd) in enumerate(found, 1):
                yield number, [NULL_MARK if cell is None else cell for cell in row]

        return as_tables([Grid(file, self.options, records).copy(self.scratch)])


def _is_of_type(json_type: str, value: Sql, *path: Sql) -> Sql:
    return build.compare(build.call("json_type", value, *path), "=", build.text(json_type))


def _pointer(keys: Sequence[str]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _odd_row(file: DataFile, row: str) -> CheckError:
    return CheckError(
        _("A row of {file} is not an object, or has a key twice: {row}").format(
            file=file.label, row=quoted(row)
        )
    )


def _refuse_wrappers(group: Sequence[_Source], fetch: sql.Fetch) -> None:
    """A file's only object may be its one row, or may hold the rows, as an API's answer does."""
    is_listed = group[0].layout == "array"
    if is_listed and any(each.readable.survey.size_bytes > _USUAL_OBJECT_BYTES for each in group):
        return  # One object in a list cannot be so large.
    shapes = build.select([build.call("json_structure", _ROW), _INDEX], _values(group))
    found = fetch(shapes.limit(len(group) + 1))
    for written, index in found if len(found) == len(group) else []:
        shape, label = json.loads(written), group[index].text.file.label
        if not isinstance(shape, dict):
            continue
        nested, has_id = dict(_nested(shape)), isinstance(shape.get("id"), str)
        # The type of the first item of each list. It is NULL if there is none, and JSON if mixed.
        lists = {key: value[0] for key, value in nested.items() if isinstance(value, list)}
        of_rows = [key for key, item in lists.items() if not isinstance(item, str)]
        if is_listed and (has_id or not of_rows):
            continue
        unknown = ("JSON",) if has_id else ("JSON", "NULL")
        if keys := of_rows or [key for key, item in lists.items() if item in unknown]:
            raise FormatError(
                _(
                    "{file} is one object, with a list under {keys}. If a list holds the rows, "
                    "write format: {{rows_key: {key}}}. If the object is one row, write "
                    "rows_key: '.'."
                ).format(file=label, keys=first_few(keys), key=as_yaml(keys[-1]))
            )
        is_flat = not lists and not any(map(_holds_only_objects, nested.values()))
        if not (has_id or (is_flat and any(isinstance(value, str) for value in shape.values()))):
            raise FormatError(
                _(
                    "{file} is one object, whose values may be whole columns. Save it as a list "
                    "of objects; in pandas, with orient='records'. If the object is one row, "
                    "write format: {{rows_key: '.'}}."
                ).format(file=label)
            )


def _nested(shape: dict[str, Any], above: str = "", depth: int = 5) -> Iterator[tuple[str, Any]]:
    for key, value in shape.items():
        yield above + key, value
        if isinstance(value, dict) and depth:
            yield from _nested(value, f"{above}{key}.", depth - 1)


def _holds_only_objects(shape: object) -> bool:
    values = list(shape.values()) if isinstance(shape, dict) else []
    return len(values) > 1 and all(isinstance(value, dict) for value in values)


def _key_query(rows: Sql) -> Sql:
    """For each key: a row that cannot be read if it is in one, its place in rows, and the key."""
    keys = build.call("json_keys", _ROW)
    repeats = build.compare(build.call("list_unique", keys), "<", build.call("len", keys))
    odd = build.when(build.any_of(build.negate(_is_of_type("OBJECT", _ROW)), repeats), _ROW)
    each_row = build.select([build.alias(keys, "keys"), build.alias(odd, "odd")], rows)
    shapes = build.subquery(each_row.distinct(), "shapes")
    # The NULL keeps a row that has no keys, which may be the odd one.
    padded = build.call("list_append", sql.column("keys"), exp.Null())
    spread = [
        build.alias(build.call("unnest", padded), "key"),
        build.alias(build.call("generate_subscripts", padded, build.number(1)), "place"),
        sql.column("odd"),
    ]
    key, place, example = sql.column("key"), sql.column("place"), sql.column("odd")
    return build.select(
        [build.call("min", example), build.call("max", place), key],
        build.subquery(build.select(spread, shapes), "spread"),
        group=[key],
    ).limit(MAX_COLUMNS + 2)


def _explained(error: CheckError, source: _Source) -> CheckError:
    label = source.text.file.label
    if not isinstance(error, DataError):
        return error
    if "maximum_object_size" in error.withheld:
        return CheckError(
            _("{file} has an object that is too large. Save it as JSON Lines.").format(file=label)
        )
    if "JSON" not in error.withheld:
        return error
    if source.layout == "newline_delimited":
        _refuse_broken_line(source.text)
    reason = error.withheld.rpartition(": ")[2]
    if source.readable.survey.size_bytes <= _USUAL_OBJECT_BYTES:
        try:
            json.loads("".join(source.readable.lines(in_pieces=True)))
        except json.JSONDecodeError as fault:
            if fault.msg != "Extra data":  # Objects may follow one another.
                reason = _("{cause}, in line {line}.").format(
                    cause=fault.msg.removesuffix(" at"), line=fault.lineno
                )
        except (ValueError, RecursionError):
            pass
    return CheckError(_("{file} is not valid JSON: {reason}").format(file=label, reason=reason))


def _refuse_broken_line(text: Text) -> None:
    """DuckDB's line numbers are not to be relied on."""
    for number, line in enumerate(text.lines(), 1):
        try:
            json.loads(line.strip() or "{}")
        except (ValueError, RecursionError):
            raise CheckError(
                _("Line {number} of {file} is not one whole JSON object: {line}").format(
                    number=number, file=text.file.label, line=quoted(line.strip())
                )
            ) from None


def _locate(
    text: Text, keys: dict[str, str], wanted: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], int]:
    lines: dict[tuple[str, str], int] = {}
    for number, line in enumerate(text.lines(in_pieces=True), 1):
        for name, value in wanted:
            if value in line and _holds(line, keys.get(name), value):
                lines.setdefault((name, value), number)
        if len(lines) == len(wanted):
            break
    return lines


def _holds(line: str, key: str | None, value: str) -> bool:
    try:
        return bool(json.loads(line, parse_int=str, parse_float=str)[key] == value)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
