"""A folder's files as tables, each read through a view."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import AmbiguousNameError, CheckError, SourceError
from checks.base.language import ngettext
from checks.engines.catalogue import Renamer, TableName
from checks.engines.duckdb.catalogue import DuckDBCatalogue
from checks.engines.duckdb.dialect import DuckDBDialect
from checks.engines.file_format import FileFormat
from checks.engines.files.connection import FolderConnection
from checks.engines.files.listing import Listing, Snapshot
from checks.engines.files.parquet import NO_TYPE, parquet_view
from checks.engines.files.paths import TOP_SCHEMA, DataFile, Lake
from checks.engines.files.table_formats import DELTA, ICEBERG, table_format
from checks.engines.files.text.lines import EmptyFileError
from checks.engines.files.views import View, refuse_idle_options, text_view
from checks.engines.statistics import HAS_ENDS, Statistics, sampled
from checks.sql import build
from checks.sql.build import Sql
from checks.time.partitions import Partition


@dataclass(frozen=True)
class FileTable(TableName):
    """Its name is its path within the folder."""

    format: FileFormat | None = None
    # The files of one partition. None for all that the table has.
    files: tuple[DataFile, ...] | None = None

    @property
    def moves_with_time(self) -> bool:
        return self.files is not None

    def __str__(self) -> str:
        return self.name


class FilesCatalogue(DuckDBCatalogue):
    """Tables that are made of files. A subclass says which files."""

    connection: FolderConnection
    system_schemas = frozenset[str]()
    is_unindexed = False

    def __init__(self, connection: FolderConnection) -> None:
        super().__init__(connection, DuckDBDialect())
        self._listings: dict[tuple[str, str], Listing] = {}
        self._view_names: dict[TableName, str] = {}
        self._numbers = count(1)

    def reads_only_parquet(self, query: Sql) -> bool:
        views = (
            self.connection.views.get(table.name) for table in query.find_all(exp.Table) if table.db
        )
        return all(view and view.standalone is view.query for view in views)

    def render_standalone(self, query: Sql) -> str | None:
        """SQL for any DuckDB. There is none for a file that had to be cleaned first."""
        query = query.copy()
        for table in list(query.find_all(exp.Table)):
            if table.db and (view := self.connection.views.get(table.name)):
                if view.standalone is None:
                    return None
                around = {key: table.args.get(key) for key in ("alias", "joins")}
                table.replace(exp.Subquery(this=view.standalone, **around))
        return self.dialect.render(query)

    def as_selected(
        self,
        table: TableName,
        file_format: FileFormat | None,
        partition: Partition | None,
        at: datetime,
        rename: Renamer,
    ) -> TableName:
        listing, kept = self._listing(table), None
        if partition and listing.keys:
            names = rename([key.name for key in listing.keys])
            keys = [replace(key, name=names[key.name]) for key in listing.keys]
            with self.connection.reading():
                kept = tuple(listing.files_in(partition, at, keys))
        return replace(self._as_files(table), format=file_format, files=kept)

    def partition_columns(self, table: TableName) -> list[str]:
        return [column.name for column in self._listing(table).keys]

    def partition_values(self, table: TableName) -> list[dict[str, str | None]]:
        return self._listing(table).partitions()

    def columns(self, table: TableName) -> list[ColumnInfo]:
        relation = self.relation(table)
        doubts = self.connection.views[relation.name].doubts
        described = self.query_columns(build.select([exp.Star()], relation))
        return [
            ColumnInfo(each.name, Kind.TEXT, "VARCHAR", is_blank=True)
            if each.type_name == NO_TYPE
            else replace(each, loose=False, doubt=doubts.get(each.name, ""))
            for each in described
        ]

    def statistics(self, table: TableName, columns: Sequence[ColumnInfo]) -> Statistics:
        relation = self.relation(table)
        view = self.connection.views[relation.name]
        is_text, rows = view.standalone is not view.query, view.estimated_rows
        if not is_text:  # Parquet's footers tell.
            ((rows,),) = self.fetch(build.select([build.count()], relation))
        kinds = HAS_ENDS if is_text else (*HAS_ENDS, Kind.TEXT)
        spreads = sampled(relation, [c for c in columns if c.kind in kinds], rows, self.fetch)
        return Statistics(rows, spreads, is_text) if spreads else Statistics()

    def notes(self, relation: Sql) -> list[str]:
        read = {table.name for table in relation.find_all(exp.Table) if table.db}
        return [
            ngettext(
                "{count:,} empty row of {table} was left out. To count it, write format: "
                "{{empty_rows: keep}}.",
                "{count:,} empty rows of {table} were left out. To count them, write format: "
                "{{empty_rows: keep}}.",
                empty_rows,
            ).format(count=empty_rows, table=table.name)
            for table, name in self._view_names.items()
            if name in read and (empty_rows := self.connection.views[name].empty_rows)
        ]

    def relation(self, table: TableName) -> exp.Table:
        if table not in self._view_names:
            view, name = self._view(table), f"files_{next(self._numbers)}"
            self.connection.execute(f"CREATE VIEW {name} AS {self.dialect.render(view.query)}")
            self._view_names[table], self.connection.views[name] = name, view
        return exp.Table(
            this=build.name(self._view_names[table]),
            db=build.name("main"),
            alias=exp.TableAlias(this=build.name(table.name)),
        )

    def _as_files(self, table: TableName) -> FileTable:
        return table if isinstance(table, FileTable) else FileTable(table.schema, table.name)

    def _view(self, table: TableName) -> View:
        table = self._as_files(table)
        listing, options = self._listing(table), table.format or FileFormat()
        with self.connection.reading():
            files = listing.files if table.files is None else table.files
        if isinstance(listing, Snapshot):
            refuse_idle_options(table.name, "parquet", options)
            scratch = self.connection.scratch
            with self.connection.reading(), self.connection.watchdog.watching(scratch.stop):
                return listing.view(files, scratch, self.fetch, self.query_columns)
        kind = next((file.kind for file in listing.files if file.kind), "text")
        refuse_idle_options(table.name, kind, options)
        # A partition with no rows still has columns, which another file lends it.
        for chosen in (files, *([file] for file in reversed(listing.files))):
            with suppress(EmptyFileError):
                if filled := [file for file in chosen if file.kind]:
                    view = self._files_view(filled, listing.keys, options)
                    return view if chosen is files else view.without_rows()
        raise EmptyFileError(listing.files[0].label)

    def _files_view(
        self, files: list[DataFile], keys: list[ColumnInfo], options: FileFormat
    ) -> View:
        if files[0].kind == "parquet":
            return parquet_view(files, keys, self.fetch, self.query_columns)
        self.connection.versions |= {
            file: file.version() for file in files if file not in self.connection.versions
        }
        with (
            self.connection.reading(),
            self.connection.watchdog.watching(self.connection.scratch.stop),
        ):
            return text_view(files, keys, options, self.connection.scratch, self.fetch)

    def _listing(self, table: TableName) -> Listing:
        if (key := (table.schema, table.name)) not in self._listings:
            with self.connection.reading():
                self._listings[key] = self._list(table)
        return self._listings[key]

    @abstractmethod
    def _list(self, table: TableName) -> Listing: ...


class FolderCatalogue(FilesCatalogue):
    def __init__(self, connection: FolderConnection, root: Path) -> None:
        super().__init__(connection)
        self.root, self._lake = root, Lake(root)

    def all_schemas(self) -> list[str]:
        with self.connection.reading():
            return self._lake.schemas()

    def all_tables(self, schema: str, name: str = "") -> list[str]:
        with self.connection.reading():
            return self._lake.tables(schema)

    def search_path(self) -> list[str]:
        return [TOP_SCHEMA]

    def find_table(self, *parts: str) -> TableName:
        """SQL splits `orders.csv` at its dot, and a catalogue puts the schema before the path."""
        if len(parts) == 2 and parts[0] in (TOP_SCHEMA, parts[1].partition("/")[0]):
            with suppress(CheckError):
                if (found := self._found(parts[1])).schema == parts[0]:
                    return found
        return self._found(".".join(parts))

    def _found(self, typed: str) -> FileTable:
        granted = self.source.schemas
        with self.connection.reading():
            return FileTable(*self._lake.find(typed, lambda s: granted is None or s in granted))

    def find_typed(self, typed: str) -> TableName:
        return self.find_table(typed)

    def place_table(self, typed: str) -> tuple[TableName, bool]:
        top, _slash, below = typed.partition("/")
        schema, path = top if below else TOP_SCHEMA, typed.removesuffix("/")
        try:
            found = self._found(typed)
        except (AmbiguousNameError, SourceError):
            raise
        except CheckError:
            found = None
        if found == FileTable(schema, path) and self._lake.is_partitioned(self.root / path):
            return TableName(schema, typed), True  # A results table, whose schema is not listed.
        if found and found.name.casefold() == typed.casefold():
            return TableName(self._find_schema(schema), found.name), True
        return TableName(self._schema_for_new(schema), typed), False

    def _schema_for_new(self, name: str) -> str:
        return self._find_schema(name)

    def read_file(self, path: str, most_bytes: int) -> bytes:
        found = self.root / self.find_table(path).name
        with self.connection.reading(), found.open("rb") as file:
            return file.read(most_bytes)

    def _list(self, table: TableName) -> Listing:
        folder = self.root / table.name
        if (name := table_format(folder)) == DELTA:
            from checks.engines.files.delta import DeltaSnapshot

            return DeltaSnapshot(folder, table.name)
        if name == ICEBERG:
            from checks.engines.files.iceberg import snapshot_in

            return snapshot_in(folder, table.name)
        return Listing(self._lake.files(table.name))
