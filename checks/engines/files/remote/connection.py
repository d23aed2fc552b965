"""A DuckDB that reaches object stores through Arrow's clients, and so needs no extension."""

import io
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
from fsspec import AbstractFileSystem

from checks.base.errors import CheckError
from checks.engines.files.connection import FolderConnection
from checks.engines.files.remote.store import Store
from checks.engines.sources import Source


class RemoteConnection(FolderConnection):
    def __init__(self, source: Source, prefix: str) -> None:
        self.stores: list[Store] = []
        super().__init__(source, prefix)

    def _connect(self, path: Path) -> duckdb.DuckDBPyConnection:
        # Footers are kept. The data would be too, until memory was full.
        driver = self.open_confined(
            self.scratch.path,
            self.prefix,
            parquet_metadata_cache=True,
            enable_external_file_cache=False,
        )
        driver.register_filesystem(_Files(self.prefix.partition(":")[0], self.stores))
        return driver

    def _error(self, error: duckdb.Error) -> CheckError:
        for store in self.stores:
            if failure := store.failure:
                store.failure = None
                return failure
        return super()._error(error)


class _Files(AbstractFileSystem):  # type: ignore[misc]
    """What DuckDB asks of a file system, to read files that it is given by name."""

    cachable = False

    def __init__(self, protocol: str, stores: list[Store]) -> None:
        super().__init__()
        self.protocol, self._stores = protocol, stores

    def unstrip_protocol(self, name: str) -> str:
        return name

    def glob(self, path: str, **options: Any) -> list[str]:
        return [re.sub(r"\[([*?\[])]", r"\1", path)]

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        store, key = self._find(path)
        if (size := store.size(key)) is None:
            raise FileNotFoundError(path)
        return {"name": path, "type": "file", "size": size}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def open(self, path: str, mode: str = "rb", **options: Any) -> io.RawIOBase:
        store, key = self._find(path)
        return store.open(key)

    def _find(self, path: str) -> tuple[Store, str]:
        for store in self._stores:
            if path.startswith(f"{store.uri}/"):
                return store, path.removeprefix(f"{store.uri}/")
        raise FileNotFoundError(path)
