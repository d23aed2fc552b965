"""Rows of a folder. Staging reads Parquet where it lies, and a new table is a file."""

from contextlib import closing
from itertools import takewhile
from pathlib import Path, PurePosixPath

import pyarrow as pa

from checks.base.columns import Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.engines.duckdb.transfer import DuckDBTransfer
from checks.engines.files.catalogue import FolderCatalogue
from checks.engines.files.paths import is_hidden
from checks.engines.files.table_formats import format_around, table_format
from checks.engines.staging.database import Held, Loaded, Staging, quoted
from checks.engines.staging.files import write_file
from checks.sql.build import Sql


class FolderTransfer(DuckDBTransfer):
    catalogue: FolderCatalogue

    @property
    def folders(self) -> list[Path]:
        return [self.catalogue.root]

    def shared_query(self, query: Sql, staging: Staging) -> str | None:
        """Parquet is quick to read twice. Text is parsed once, on its way in."""
        if self.catalogue.root in staging.folders and self.catalogue.reads_only_parquet(query):
            return f"({self.catalogue.render_standalone(query)})"
        return None

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        path = self._path(table.name)
        self._refuse_table_formats(path)
        self._write(rows, path, table.name, replace=replace)

    def add_part(self, rows: pa.Table, table: TableName, part: str) -> None:
        name, key = f"{table.name.rstrip('/')}/{part}.parquet", part.partition("=")[0]
        path = self._path(name)
        with self.catalogue.connection.reading():
            folder = path.parent.parent
            entries = folder.iterdir() if folder.is_dir() else ()
            held = [each.name for each in entries if not is_hidden(each.name)]
            is_other = folder.is_file() or not all(each.startswith(f"{key}=") for each in held)
            # The folders above were listed before its first part was written, and may be large.
            self._refuse_table_formats(path, folder if held and not is_other else None)
            if is_other:
                raise CheckError(
                    _("{table} holds other files. Name a new folder.").format(table=table.name)
                )
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(Staging(lambda step, count: None, rows.num_columns)) as staging:
            staging.driver.register("part", rows)
            columns = [Held(each, quoted(each), Kind.OTHER, "") for each in rows.column_names]
            self._write(Loaded(staging, "part", columns), path, name, replace=True)

    def _write(self, rows: Loaded, path: Path, name: str, *, replace: bool) -> None:
        write_file(rows, path, name, replace=replace)

    def _path(self, name: str) -> Path:
        root, steps = self.catalogue.root, PurePosixPath(name).parts
        path = root.joinpath(*steps)
        is_inside = path.parent.resolve() == path.parent and path.is_relative_to(root)
        if not is_inside or name.startswith("/") or any(map(is_hidden, steps)):
            raise CheckError(_("{table} is not a path within this folder.").format(table=name))
        return path

    def _refuse_table_formats(self, path: Path, listed_up_to: Path | None = None) -> None:
        root = self.catalogue.root
        for inner in takewhile(lambda each: each != root, (path, *path.parents)):
            is_listed = inner.parent.is_relative_to(listed_up_to or root)
            if table_format(inner.parent) if is_listed else format_around(inner):
                raise CheckError(
                    _("Weir does not write into {folder}, which has a log of its files.").format(
                        folder=inner.parent.relative_to(root)
                    )
                )
