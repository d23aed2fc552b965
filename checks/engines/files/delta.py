"""Delta tables. `deltalake` reads the log, and DuckDB the files that the log lists."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from deltalake import DeltaTable
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.files import parquet, sql
from checks.engines.files.listing import Snapshot, item
from checks.engines.files.partitions import folder_items, partition_items
from checks.engines.files.paths import DataFile
from checks.engines.files.remote.object_path import ObjectPath
from checks.engines.files.table_formats import DELTA, DELTA_LOG
from checks.engines.files.text.lines import Scratch
from checks.engines.files.views import View
from checks.sql import build
from checks.sql.build import Sql

# With any other, a file may mean more than it says. Column mapping and deletion vectors
# matter only where they are in use.
_PLAIN_FEATURES = set(
    """columnMapping deletionVectors timestampNtz typeWidening v2Checkpoint
    vacuumProtocolCheck""".split()
)
_PLAIN_FOLDER = re.compile(r"(?i)\w+=(?!null$|__HIVE_)[\w.-]+", re.ASCII)
_STORED_NAME = "delta.columnMapping.physicalName"


class DeltaSnapshot(Snapshot):
    format_name = DELTA

    def __init__(self, folder: Path, label: str) -> None:
        self.folder, self.label = folder, label
        login: AbstractContextManager[dict[str, str] | None] = nullcontext()
        if isinstance(folder, ObjectPath):
            login = folder.store.delta_login()
        elif any(
            each.is_symlink() for each in (folder / DELTA_LOG, *folder.glob(f"{DELTA_LOG}/**/*"))
        ):
            raise self.outside()
        with self.reading(), login as options:
            self._table = DeltaTable(folder.as_uri(), storage_options=options)
            self.schema = pa.schema(self._table.schema().to_arrow())
            keys = self._table.metadata().partition_columns
            actions = pa.table(self._table.get_add_actions())
        self.keys = [_key(self.schema.field(name)) for name in keys]
        configuration = self._table.metadata().configuration
        self._mapping = configuration.get("delta.columnMapping.mode", "none").lower()
        self._stored_names = {
            field.name: (
                field.metadata[_STORED_NAME] if self._mapping == "name" else field.name
            ).lower()
            for field in self._table.schema().fields
        }
        used = {"path", "partition", "deletion_vector"}.intersection(actions.column_names)
        added = {self._file(each): each for each in actions.select(list(used)).to_pylist()}
        self.files = sorted(added, key=lambda file: file.label)
        self._with_deletions = {file for file in added if added[file].get("deletion_vector")}

    def rows(
        self,
        files: Sequence[DataFile],
        columns: Sequence[ColumnInfo],
        scratch: Scratch,
        fetch: sql.Fetch,
        describe: parquet.Describe,
    ) -> View:
        if self._needs_copy(files, columns):
            return View(parquet.all_of([self._copy(files, scratch)]), None)
        groups = parquet.by_schema(files, fetch)
        query = sql.stacked([self._rows(group, columns, describe) for group in groups])
        return View(query, query)

    def _rows(
        self, files: Sequence[DataFile], columns: Sequence[ColumnInfo], describe: parquet.Describe
    ) -> Sql:
        stored = {each.name.lower(): each for each in describe(parquet.all_of(files[:1]))}
        by_name = {column.name: column for column in columns}
        keys = [by_name[key.name] for key in self.keys]
        # DuckDB skips files best when it reads the folders' names itself.
        by_folders = all(key.kind is not Kind.OTHER for key in self.keys) and all(
            map(_is_named_by_folders, files)
        )
        values = folder_items(keys) if by_folders else partition_items(files, keys)
        from_log = {each.alias: each for each in values}
        names = self._stored_names
        items = [from_log.get(c.name) or item(c, stored.get(names[c.name])) for c in columns]
        return build.select(items, parquet.reader(files, is_partitioned=by_folders))

    def _needs_copy(self, files: Sequence[DataFile], columns: Sequence[ColumnInfo]) -> bool:
        return (
            self._mapping not in ("none", "name")
            # The fields of a struct have other names in the files too.
            or (self._mapping == "name" and any("STRUCT(" in c.type_name for c in columns))
            or not self._with_deletions.isdisjoint(files)
            or not _PLAIN_FEATURES.issuperset(self._table.protocol().reader_features or [])
            or any(column.name.lower() == sql.FILE_INDEX for column in columns)
            # `item` cannot reach a time inside a struct or a list.
            or any("TIME ZONE" in c.type_name and c.kind is not Kind.INSTANT for c in columns)
        )

    def _copy(self, files: Sequence[DataFile], scratch: Scratch) -> DataFile:
        """The rows as `deltalake` reads them, of the partitions that these files are in."""
        tests = []
        for n, key in enumerate(self.keys):
            values = {file.partition[n][1] for file in files}
            if len(files) < len(self.files) and key.kind is not Kind.OTHER and None not in values:
                listed = [exp.convert(value) for value in values]
                tests.append(build.is_in(sql.column(key.name), listed))
        where = build.all_of(*tests)
        with self.reading():
            rows = self._table.scan(predicate=where.sql("duckdb") if where else None)
            return self.copied(pa.RecordBatchReader.from_stream(rows), scratch)

    def _file(self, action: dict[str, Any]) -> DataFile:
        path = self._path(action["path"])
        if vector := action.get("deletion_vector"):
            place = vector["pathOrInlineDv"]
            # Inline, at a path, or in a sub-folder under a name of 20 characters.
            self._path({"i": "", "p": place}.get(vector["storageType"], place[:-20]))
        values = action.get("partition") or {}
        partition = [(key.name, _as_text(values[key.name])) for key in self.keys]
        return self.data_file(path, tuple(partition))

    def _path(self, uri: str) -> Path:
        """A log holds a path within the table's folder, or a whole URL."""
        written = unquote(uri)
        if urlsplit(uri).scheme:
            home = unquote(self.folder.as_uri()) + "/"
            written = re.sub("^file:/+", "file:///", written).replace("s3a://", "s3://", 1)
            if not written.startswith(home):
                raise self.outside()
            written = written.removeprefix(home)
        return self.inside(written)


def _is_named_by_folders(file: DataFile) -> bool:
    """Whether its path spells out the log's partition values, plainly, and no others."""
    steps = [step for step in file.path.as_posix().split("/") if "=" in step]
    is_plain = bool(steps) and all(map(_PLAIN_FOLDER.fullmatch, steps))
    return is_plain and steps == [f"{key}={value or ''}" for key, value in file.partition]


def _key(field: pa.Field) -> ColumnInfo:
    """Only these kinds are spelt in one way, and so can choose a partition's files."""
    if pa.types.is_integer(field.type):
        return ColumnInfo(field.name, Kind.INTEGER, "BIGINT")
    if pa.types.is_date(field.type):
        return ColumnInfo(field.name, Kind.DATE, "DATE")
    kind = Kind.TEXT if pa.types.is_string(field.type) else Kind.OTHER
    return ColumnInfo(field.name, kind, "VARCHAR")


def _as_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return "".join(f"\\x{byte:02X}" for byte in value)
    return None if value is None else str(value)
