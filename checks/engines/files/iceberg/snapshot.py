"""An Iceberg table's current snapshot. PyIceberg chooses the files, and DuckDB reads them."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property, reduce
from operator import and_
from pathlib import Path
from typing import Any, cast
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import expressions, types
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io import FileIO, InputFile
from pyiceberg.io.pyarrow import ArrowScan, _read_deletes, pyarrow_to_schema, schema_to_pyarrow
from pyiceberg.manifest import FileFormat
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform
from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError
from checks.base.grouping import grouped
from checks.base.language import _
from checks.engines.files import parquet, sql
from checks.engines.files.listing import Snapshot, item
from checks.engines.files.paths import DataFile
from checks.engines.files.table_formats import ICEBERG, ICEBERG_METADATA
from checks.engines.files.text.lines import Scratch
from checks.engines.files.views import View
from checks.sql import build
from checks.sql.build import Sql
from checks.time.partitions import Part, Partition
from checks.time.periods import Period

_KINDS: dict[type, Kind] = {
    types.StringType: Kind.TEXT,
    types.IntegerType: Kind.INTEGER,
    types.LongType: Kind.INTEGER,
    types.DateType: Kind.DATE,
    types.TimestampType: Kind.TIMESTAMP,
    types.TimestamptzType: Kind.INSTANT,
}
# A reader's hidden columns, by the names that a list of deleted rows has for them.
_PLACE = {"weir_file": sql.FILE_INDEX, "weir_row": "file_row_number"}
# No zone's clocks are this far from UTC.
_ANY_OFFSET = timedelta(hours=18)


class IcebergSnapshot(Snapshot):
    format_name = ICEBERG

    def __init__(self, folder: Path, label: str, metadata: TableMetadata | None = None) -> None:
        """Without a catalog's `metadata`, the folder's newest counts."""
        self.folder, self.label = folder, label
        self._tasks: dict[DataFile, FileScanTask] = {}
        self._io = _TableFiles(self._path)
        with self.reading():
            self._metadata = metadata or self._newest_metadata()
            self._table = Table(("weir", label), self._metadata, "", self._io, NoopCatalog("weir"))
            self._fields = self._metadata.schema().fields
            self.schema = schema_to_pyarrow(self._metadata.schema(), include_field_ids=False)
        sources = {field.source_id for field in self._metadata.spec().fields}
        self.keys = [
            ColumnInfo(
                each.name, _KINDS.get(type(each.field_type), Kind.OTHER), str(each.field_type)
            )
            for each in self._fields
            if each.field_id in sources
        ]

    @cached_property
    def files(self) -> list[DataFile]:  # type: ignore[override]
        return self._planned(expressions.AlwaysTrue())

    def files_in(
        self, partition: Partition, at: datetime, keys: Sequence[ColumnInfo]
    ) -> list[DataFile]:
        stored = {key.name.casefold(): own for key, own in zip(keys, self.keys, strict=True)}
        tests = [
            _holds(part, partition.moved(at), key)
            for part in partition.parts
            if (key := stored.get(part.column.casefold()))
        ]
        every_row: expressions.BooleanExpression = expressions.AlwaysTrue()
        return self._planned(reduce(and_, tests, every_row))

    def partitions(self) -> list[dict[str, str | None]]:
        """A partition holds a transform of a column, so it does not tell the column's values."""
        return []

    def rows(
        self,
        files: Sequence[DataFile],
        columns: Sequence[ColumnInfo],
        scratch: Scratch,
        fetch: sql.Fetch,
        describe: parquet.Describe,
    ) -> View:
        is_parquet = grouped(files, lambda f: self._tasks[f].file.file_format == FileFormat.PARQUET)
        queries: list[Sql] = []
        awkward = is_parquet.get(False, [])
        for group in parquet.by_schema(is_parquet[True], fetch) if True in is_parquet else []:
            stored = describe(parquet.all_of(group[:1]))
            with self.reading():
                if (positions := self._positions(group[0], stored)) is None:
                    awkward += group
                    continue
                items = [
                    item(column, None if n is None else stored[n])
                    for column, n in zip(columns, positions, strict=True)
                ]
                queries.append(self._undeleted(items, group, scratch))
        if awkward:
            with self.reading():
                queries.append(parquet.all_of([self.copied(self._batches(awkward), scratch)]))
        query = sql.stacked(queries)
        uses_scratch = awkward or any(self._tasks[file].delete_files for file in files)
        return View(query, None if uses_scratch else query)

    def _positions(self, file: DataFile, stored: Sequence[ColumnInfo]) -> list[int | None] | None:
        """Where the file has each column, by its id. None if only PyIceberg can work that out."""
        if any(column.name.lower() in {*_PLACE, *_PLACE.values()} for column in stored):
            return None
        with file.path.open("rb") as stream:
            written = pyarrow_to_schema(
                pq.read_schema(stream),
                self._metadata.name_mapping(),
                downcast_ns_timestamp_to_us=self._metadata.format_version <= 2,
                format_version=self._metadata.format_version,
            ).fields
        by_id = {field.field_id: n for n, field in enumerate(written)}
        in_partitions = {
            field.source_id
            for spec in self._metadata.partition_specs
            for field in spec.fields
            if isinstance(field.transform, IdentityTransform)
        }
        for field in self._fields:
            if (n := by_id.get(field.field_id)) is None:
                if field.field_id in in_partitions or field.initial_default is not None:
                    return None
            elif not field.field_type.is_primitive and field.field_type != written[n].field_type:
                return None
        return [by_id.get(field.field_id) for field in self._fields]

    def _undeleted(self, items: list[Sql], files: Sequence[DataFile], scratch: Scratch) -> Sql:
        query = build.select(items, parquet.reader(files))
        tasks = [self._tasks[file] for file in files]
        deletes = {delete for task in tasks for delete in task.delete_files}
        if not deletes:
            return query
        numbers = {task.file.file_path: n for n, task in enumerate(tasks)}
        listed, schema = scratch.new_file(), pa.schema(dict.fromkeys(_PLACE, pa.int64()))
        with pq.ParquetWriter(listed.path, schema) as writer:
            for delete in scratch.until_stopped(deletes):
                for path, rows in _read_deletes(self._io, delete).items():
                    if (n := numbers.get(path)) is not None and delete in tasks[n].delete_files:
                        writer.write_table(pa.table([pa.repeat(n, len(rows)), rows], schema=schema))
        same = [build.compare(sql.column(a), "=", sql.column(b)) for a, b in _PLACE.items()]
        deleted = build.subquery(
            build.select(map(sql.column, _PLACE), parquet.reader([listed])), "deleted"
        )
        query.append("joins", exp.Join(this=deleted, kind="ANTI", on=build.all_of(*same)))
        return query

    def _batches(self, files: Sequence[DataFile]) -> Iterator[pa.RecordBatch]:
        """One file at a time, as PyIceberg holds in memory all that it is given."""
        scan = ArrowScan(
            self._metadata, self._io, self._metadata.schema(), expressions.AlwaysTrue()
        )
        for file in files:
            yield from scan.to_record_batches([self._tasks[file]])

    def _planned(self, test: expressions.BooleanExpression) -> list[DataFile]:
        with self.reading():
            tasks = self._table.scan(test).plan_files()
        planned = {self.data_file(self._path(task.file.file_path)): task for task in tasks}
        self._tasks |= planned
        return sorted(planned, key=lambda file: file.label)

    def _path(self, location: str) -> Path:
        """A table that was moved or copied still names its files by where it was."""
        home = self._metadata.location.rstrip("/") + "/"
        if not location.startswith(home):
            raise self.outside()
        return self.inside(location.removeprefix(home))

    def _newest_metadata(self) -> TableMetadata:
        """Two of one version come of a failed commit, or of an earlier table in this folder."""
        found = (ICEBERG_METADATA.fullmatch(e.name) for e in (self.folder / "metadata").iterdir())
        versions = grouped(filter(None, found), lambda name: int(name["version"]))

        def read(name: str) -> TableMetadata:
            return FromInputFile.table_metadata(_File(self.inside(f"metadata/{name}")))

        newest, *rivals = versions[max(versions)]
        metadata = read(newest[0])
        doubled = next((versions[n] for n in sorted(versions) if len(versions[n]) > 1), [])
        if rivals or any(read(each[0]).table_uuid != metadata.table_uuid for each in doubled):
            raise CheckError(
                _(
                    "The folder of the Iceberg table {table} does not show which of its versions "
                    "is current. Read the table through its catalog."
                ).format(table=self.label)
            )
        return metadata


def _holds(part: Part, moment: datetime, key: ColumnInfo) -> expressions.BooleanExpression:
    """True at least of the partition's rows, in whatever zone the rule reads times."""
    name: Any = key.name
    if key.kind is Kind.TEXT:
        text: Any = part.text(moment)
        return expressions.EqualTo(term=name, value=text)
    if key.kind is Kind.INTEGER:
        number: Any = int(cast("Decimal", key.convert(part.text(moment), ZoneInfo("UTC"))))
        return expressions.EqualTo(term=name, value=number)
    if key.kind is Kind.OTHER or not (start := part.start(moment)):
        return expressions.AlwaysTrue()
    ends: list[Any] = [start, Period(min(part.units)).shift(start, 1) - timedelta(microseconds=1)]
    if key.kind is Kind.DATE:
        ends = [end.date() for end in ends]
    elif key.kind is Kind.INSTANT:
        ends = [end.replace(tzinfo=UTC) for end in (ends[0] - _ANY_OFFSET, ends[1] + _ANY_OFFSET)]
    first, last = (end.isoformat() for end in ends)
    is_not_before = expressions.GreaterThanOrEqual(term=name, value=first)
    return is_not_before & expressions.LessThanOrEqual(term=name, value=last)


class _File(InputFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        self._path = path

    def __len__(self) -> int:
        return self._path.stat().st_size

    def exists(self) -> bool:
        return self._path.is_file()

    def open(self, seekable: bool = True) -> Any:
        return self._path.open("rb")


class _TableFiles(FileIO):
    """PyIceberg's own would go wherever a table's metadata sent it, with Weir's credentials."""

    def __init__(self, find: Callable[[str], Path]) -> None:
        super().__init__()
        self._find = find

    def new_input(self, location: str) -> InputFile:
        return _File(self._find(location))

    def new_output(self, location: str) -> Any:
        raise NotImplementedError

    def delete(self, location: Any) -> None:
        raise NotImplementedError
