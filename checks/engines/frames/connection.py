"""A DuckDB that reaches some frames and nothing else."""

from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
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
                connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
                _add(connection, f"memory.{schema}.{table}", frame, f"weir_frame_{number}")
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


def _add(connection: duckdb.DuckDBPyConnection, table: str, frame: Any, alias: str) -> None:
    if isinstance(frame, pa.Table):
        connection.register(alias, frame).execute(f"CREATE VIEW {table} AS FROM {alias}")
        return
    from checks.engines.frames import pandas_frames

    pandas_frames.add(connection, table, frame, alias)
