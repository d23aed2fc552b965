"""Rows of a folder. Staging reads Parquet where it lies, and a new table is a file."""

from contextlib import closing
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
        write_file(rows, self._path(table.name), table.name, replace=replace)

    def add_part(self, rows: pa.Table, table: TableName, part: str) -> None:
        name, key = f"{table.name.rstrip('/')}/{part}.parquet", part.partition("=")[0]
        path = self._path(name)
        with self.catalogue.connection.reading():
            folder = path.parent.parent
            held = [each.name for each in folder.iterdir()] if folder.exists() else []
            if folder.is_file() or not all(e.startswith(f"{key}=") or is_hidden(e) for e in held):
                raise CheckError(
                    _("{table} holds other files. Name a new folder.").format(table=table.name)
                )
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(Staging(lambda step, count: None, rows.num_columns)) as staging:
            staging.driver.register("part", rows)
            columns = [Held(each, quoted(each), Kind.OTHER, "") for each in rows.column_names]
            self.write(Loaded(staging, "part", columns), TableName("", name), replace=True)

    def _path(self, name: str) -> Path:
        root, steps = self.catalogue.root, PurePosixPath(name).parts
        path = root.joinpath(*steps)
        is_inside = path.parent.resolve() == path.parent and path.is_relative_to(root)
        if not is_inside or name.startswith("/") or any(map(is_hidden, steps)):
            raise CheckError(_("{table} is not a path within this folder.").format(table=name))
        with self.catalogue.connection.reading():
            for inner in (path, *path.parents)[: len(steps)]:
                # Only a folder that gains an entry is listed, as those above may be large.
                if format_around(inner) if inner.is_dir() else table_format(inner.parent):
                    problem = _("Weir does not write into {folder}, which has a log of its files.")
                    raise CheckError(problem.format(folder=inner.parent.relative_to(root)))
        return path
