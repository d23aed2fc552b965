"""A table of a folder as one query over its files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from sqlglot import exp

from checks.base.columns import ColumnInfo
from checks.base.errors import CheckError, SourceError
from checks.base.language import _
from checks.base.names import match_name
from checks.engines.file_format import GRID_OPTIONS, FileFormat
from checks.engines.files import sql
from checks.engines.files.partitions import partition_items
from checks.engines.files.paths import DataFile
from checks.engines.files.text import column_types, delimited, json_lines, line_pattern
from checks.engines.files.text.conversion import Conversions
from checks.engines.files.text.lines import EmptyFileError, Scratch, TextTable
from checks.engines.files.text.parts import Part, as_tables
from checks.engines.files.text.spellings import trimmed
from checks.sql import build
from checks.sql.build import Sql

_ANY_TEXT = {"date_order", "null_values", "types"}
_DELIMITED = set(FileFormat.keys()) - {"sheet", "rows_key"}
_OPTIONS = {
    "csv": _DELIMITED,
    "text": _DELIMITED,
    "xlsx": _ANY_TEXT | {"sheet", "header_row", "footer_rows", "empty_rows", "decimal"},
    "json": _ANY_TEXT | GRID_OPTIONS | {"encoding", "rows_key"},
    "parquet": set(),
}


@dataclass(frozen=True)
class View:
    query: Sql
    # The same for any DuckDB, with unreadable columns left as text. None if it reads a copy.
    standalone: Sql | None
    doubts: dict[str, str] = field(default_factory=dict)
    # How many were left out.
    empty_rows: int = 0
    # Of the delimited files that are read where they lie. It only guides the choice of a plan.
    estimated_rows: int = 0

    def without_rows(self) -> "View":
        def emptied(query: Sql) -> Sql:
            return build.select([exp.Star()], build.subquery(query, "files"), exp.false())

        query = emptied(self.query)
        if self.standalone is self.query:
            return View(query, query)
        return View(query, self.standalone and emptied(self.standalone), self.doubts)


def refuse_idle_options(label: str, kind: str, options: FileFormat) -> None:
    options.refuse(set(FileFormat.keys()) - _OPTIONS[kind], label)


def text_view(
    files: Sequence[DataFile],
    partitions: Sequence[ColumnInfo],
    options: FileFormat,
    scratch: Scratch,
    fetch: sql.Fetch,
) -> View:
    def attempt(copy: bool) -> View | None:
        is_json = files[0].kind == "json"
        parts = [] if is_json else _parts(files, options, scratch, copy=copy)
        tables = json_lines.read(files, options, scratch, fetch) if is_json else as_tables(parts)
        if not tables:
            raise EmptyFileError(files[0].label)
        prove = partial(line_pattern.prove, parts, scratch)
        view = _typed(tables, partitions, options, fetch, prove)
        lines = sum(part.text.survey.estimated_lines for part in parts if part.text)
        return view and replace(view, estimated_rows=lines)

    try:
        view = attempt(copy=False)
    except CheckError as error:
        if isinstance(error, SourceError) or not sql.is_csv_fault(error):
            raise
        view = None
    # Copying mends what can be mended, and otherwise names the line.
    view = view or attempt(copy=True)
    assert view is not None
    return view


def _parts(
    files: Sequence[DataFile], options: FileFormat, scratch: Scratch, *, copy: bool
) -> list[Part]:
    """Empty files are left out: a job writes one for each task that had no rows."""
    parts: list[Part] = []
    for file in scratch.until_stopped(files):
        with suppress(EmptyFileError):
            if file.kind == "xlsx":
                from checks.engines.files.text import workbook

                parts.append(workbook.read(file, options, scratch))
            else:
                parts.append(delimited.read(file, options, scratch, copy=copy))
    return parts


def _typed(
    tables: list[TextTable],
    partitions: Sequence[ColumnInfo],
    options: FileFormat,
    fetch: sql.Fetch,
    prove: Callable[[Sequence[column_types.TextColumn]], bool],
) -> View | None:
    """None if there are blank rows, which only a copy can tell from rows of NULLs."""
    keys = {column.name.lower() for column in partitions}
    spelt: dict[str, str] = {}
    for name in (name for table in tables for name in table.cells if name.lower() not in keys):
        spelt.setdefault(name.lower(), name)
    names, label = list(spelt.values()), tables[0].label
    if not names:
        raise CheckError(_("{table} has no columns but those of its folders.").format(table=label))
    declared = {
        match_name(typed, names, what="column", where=label): type_name
        for typed, type_name in options.types.items()
    }
    written = [_written(table, partitions, options.null_values) for table in tables]
    rows = build.subquery(sql.stacked(written), "written")
    columns, blank_rows = column_types.survey(rows, names, declared, options, fetch, prove)
    is_json = next(iter(tables[0].files)).kind == "json"
    if blank_rows and not is_json and not all(table.is_copy for table in tables):
        return None
    if is_json and not options.decimal:
        column_types.keep_json_strings(columns, tables, fetch)
    conversions = Conversions(columns, tables)
    from_folders = [sql.column(column.name) for column in partitions]
    query = build.select([*conversions.items(strictly=True), *from_folders], rows)
    standalone = build.select([*conversions.items(strictly=False), *from_folders], rows)
    has_copy = any(table.is_copy for table in tables)
    empty_rows = sum(table.empty_rows for table in tables)
    return View(query, None if has_copy else standalone, conversions.doubts, empty_rows)


def _written(table: TextTable, partitions: Sequence[ColumnInfo], null_values: list[str]) -> Sql:
    """The values as text, and those of the folders, which replace columns so named."""
    keys = {column.name.lower() for column in partitions}
    cells = {name: cell for name, cell in table.cells.items() if name.lower() not in keys}
    if words := list(map(build.text, null_values)):
        cells = {
            name: build.when(build.is_in(trimmed(cell), words), exp.Null(), cell)
            for name, cell in cells.items()
        }
    items = [c if isinstance(c, exp.Column) else build.alias(c, name) for name, c in cells.items()]
    return build.select([*items, *partition_items(list(table.files), partitions)], table.relation)
