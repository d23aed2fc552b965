"""A DuckDB that reaches some frames and nothing else."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
from sqlglot import exp

from checks.base.errors import SourceError
from checks.base.language import _
from checks.base.scratch import scratch_folder
from checks.engines.catalogue import split_name
from checks.engines.duckdb.connection import DuckDBConnection

_SETTINGS = {
    # A column of Python objects would get the type of a few, and 1.5 be read as a whole number.
    "pandas_analyze_sample": 2**40,
    # Arrow would then test the conditions, and it compares NaN and text in its own way.
    "disabled_optimizers": "filter_pushdown",
}


class FramesConnection(DuckDBConnection):
    def _connect(self, path: Path) -> duckdb.DuckDBPyConnection:
        self._scratch = scratch_folder()
        connection = self.open_confined(Path(self._scratch.name), **_SETTINGS)
        for number, (name, frame) in enumerate(self.source.frames.items()):
            try:
                schema, table = (exp.to_identifier(n, True).sql("duckdb") for n in split_name(name))
                connection.register(f"weir_frame_{number}", frame)
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
                _name(connection, frame, f"memory.{schema}.{table} AS FROM weir_frame_{number}")
            except duckdb.Error as error:
                connection.close()
                self._scratch.cleanup()
                problem = _("The frame '{name}' cannot be read: {reason}")
                reason = str(error).splitlines()[0]
                raise SourceError(problem.format(name=name, reason=reason)) from None
        return connection

    def close(self) -> None:
        super().close()
        self._scratch.cleanup()


def _name(connection: duckdb.DuckDBPyConnection, frame: Any, definition: str) -> None:
    """Each statement on a view works out the type of every Python object anew."""
    if _has_slow_objects(frame):
        # A value that cannot be converted should fail only the rules that read it.
        with suppress(duckdb.Error):
            connection.execute(f"CREATE TABLE {definition}")
            return
    connection.execute(f"CREATE VIEW {definition}")


def _has_slow_objects(frame: Any) -> bool:
    """Such as decimals and dates, which take twenty times as long as text."""
    if not hasattr(frame, "dtypes"):
        return False
    types = sys.modules["pandas"].api.types
    objects = (values for _column, values in frame.items() if types.is_object_dtype(values))
    return any(types.infer_dtype(values) not in ("string", "empty") for values in objects)
