"""A DuckDB that can reach one folder and nothing else."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from checks.base.errors import CheckError, DataError, SourceError
from checks.base.language import _
from checks.engines.duckdb.connection import DuckDBConnection
from checks.engines.files.paths import DataFile
from checks.engines.files.sql import OWN_MESSAGE
from checks.engines.files.text.lines import Scratch
from checks.engines.files.views import View
from checks.engines.sources import Source

_OWN_ERROR = f"Invalid Input Error: {OWN_MESSAGE}"
_BAD_PARQUET = re.compile(r"Invalid Input Error: (?:File|No magic bytes found at end of file) '")


class FolderConnection(DuckDBConnection):
    def __init__(self, source: Source, prefix: str) -> None:
        """The full name of each file that it can reach starts with the prefix."""
        self.prefix, self.scratch = prefix, Scratch()
        self.views: dict[str, View] = {}
        self.versions: dict[DataFile, tuple[int, int] | None] = {}
        super().__init__(source)

    def _connect(self, path: Path) -> duckdb.DuckDBPyConnection:
        return self.open_confined(self.scratch.path, self.prefix)

    @contextmanager
    def running(self, sql: str) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with super().running(sql) as connection:
                yield connection
        except SourceError:
            raise
        except CheckError as error:
            error.args = (self._explained(error, sql),)
            raise
        self._refuse_changed_files()

    def close(self) -> None:
        super().close()
        self.scratch.close()

    def _refuse_changed_files(self) -> None:
        """Types were settled on the text as it was, and would misread any other."""
        for file, version in self.versions.items():
            if file.version() != version:
                raise SourceError(
                    _("{file} changed while it was being read. Run again.").format(file=file.label)
                )

    def _explained(self, error: CheckError, sql: str) -> str:
        message = error.withheld if isinstance(error, DataError) else str(error)
        if message.startswith(_OWN_ERROR):
            return message.removeprefix(_OWN_ERROR)
        if _BAD_PARQUET.match(message):
            return self._relative(_("DuckDB says: {reason}").format(reason=message))
        doubts = {n: doubt for view in self.views.values() for n, doubt in view.doubts.items()}
        named = [doubt for name, doubt in doubts.items() if name.lower() in sql.lower()]
        is_about_text = "VARCHAR" in message or "string" in message
        return " ".join([self._relative(str(error)), *(named[:1] if is_about_text else [])])

    def _relative(self, message: str) -> str:
        return message.replace(self.prefix, "")

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            what = self._relative(str(error.filename or _("A file")))
            raise CheckError(
                _("{file} could not be read: {cause}.").format(file=what, cause=error.strerror)
            ) from None
