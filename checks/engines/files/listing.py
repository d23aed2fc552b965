"""The files that make a table: all that its folder holds, or those that its log lists."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, ClassVar

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import CheckError, quoted
from checks.base.language import _
from checks.engines.files import parquet, partitions, sql
from checks.engines.files.paths import DataFile
from checks.engines.files.remote.object_path import ObjectPath
from checks.engines.files.text.lines import Scratch
from checks.engines.files.views import View
from checks.sql import build
from checks.sql.build import Sql
from checks.time.partitions import Partition

if TYPE_CHECKING:
    import pyarrow as pa


class Listing:
    def __init__(self, files: list[DataFile]) -> None:
        self.files = files
        # The partition columns.
        self.keys = partitions.partition_columns(files)

    def files_in(
        self, partition: Partition, at: datetime, keys: Sequence[ColumnInfo]
    ) -> list[DataFile]:
        """Those that can hold rows of the partition, which calls the keys by these names."""
        return partitions.files_in(partition, at, self.files, keys)

    def partitions(self) -> list[dict[str, str | None]]:
        return [dict(each) for each in dict.fromkeys(file.partition for file in self.files) if each]


class Snapshot(Listing, ABC):
    """A table's latest version. The format's library reads the log, and DuckDB the files."""

    format_name: ClassVar[str]
    folder: Path
    label: str
    schema: "pa.Schema"

    def view(
        self,
        files: Sequence[DataFile],
        scratch: Scratch,
        fetch: sql.Fetch,
        describe: parquet.Describe,
    ) -> View:
        """The rows of these files, with the columns and types that the log gives."""
        columns = describe(parquet.all_of([self.copied([], scratch)]))
        if missing := next((file for file in files if not file.path.is_file()), None):
            raise CheckError(
                _("The log of the {name} table {table} lists {file}, which is missing.").format(
                    name=self.format_name, table=self.label, file=missing.label
                )
            )
        if files:
            return self.rows(files, columns, scratch, fetch, describe)
        items = [item(column, None) for column in columns]
        query = exp.Select(expressions=items, where=exp.Where(this=exp.false()))
        return View(query, query)

    @abstractmethod
    def rows(
        self,
        files: Sequence[DataFile],
        columns: Sequence[ColumnInfo],
        scratch: Scratch,
        fetch: sql.Fetch,
        describe: parquet.Describe,
    ) -> View:
        """The same for one file or more."""

    def copied(self, batches: Iterable["pa.RecordBatch"], scratch: Scratch) -> DataFile:
        import pyarrow.parquet as pq

        copy = scratch.new_file()
        with pq.ParquetWriter(copy.path, self.schema) as writer:
            for batch in scratch.until_stopped(batches):
                writer.write_batch(batch.cast(self.schema))
        return copy

    def inside(self, relative: str) -> Path:
        """A log may not lead to files that the source does not grant."""
        if "\0" in relative or ".." in PurePosixPath(relative).parts:
            raise self.outside()
        if not (path := (self.folder / relative).resolve()).is_relative_to(self.folder):
            raise self.outside()
        return path

    def data_file(self, path: Path, partition: tuple[tuple[str, str | None], ...] = ()) -> DataFile:
        label = PurePosixPath(self.label, *path.relative_to(self.folder).parts)
        return DataFile(path, str(label), partition, "parquet")

    def outside(self) -> CheckError:
        return CheckError(
            _(
                "The log of the {name} table {table} points outside the table's folder, as that "
                "of a shallow clone does. Weir reads only what is inside."
            ).format(name=self.format_name, table=self.label)
        )

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except CheckError:
            raise
        except Exception as error:  # The libraries raise the bare class too.
            reason = str(error)
            if isinstance(self.folder, ObjectPath):
                self.folder.store.refuse_if_down(error)
                reason = self.folder.store.redacted(error)
            reason = reason.partition("\n")[0].replace(self.folder.as_posix(), self.label)
            raise CheckError(
                _("The {name} table {table} cannot be read: {reason}").format(
                    name=self.format_name, table=self.label, reason=quoted(reason)
                )
            ) from None


def item(column: ColumnInfo, stored: ColumnInfo | None) -> Sql:
    """A file that is older than a change of the table lacks a column, or holds it narrower."""
    value = sql.column(stored.name) if stored else exp.Null()
    if stored and (stored.kind, column.kind) == (Kind.TIMESTAMP, Kind.INSTANT):
        value = build.call("timezone", build.text("UTC"), value)  # Spark's INT96 has no zone.
    if not stored or stored.type_name != column.type_name:
        value = build.cast(value, column.type_name)
    return build.alias(value, column.name)
