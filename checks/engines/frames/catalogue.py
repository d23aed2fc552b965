"""The frames, as tables."""

from checks.engines.catalogue import split_name
from checks.engines.duckdb.catalogue import DuckDBCatalogue


class FramesCatalogue(DuckDBCatalogue):
    def all_tables(self, schema: str, name: str = "") -> list[str]:
        frames = map(split_name, self.source.frames)
        return sorted(table for own, table in frames if own.lower() == schema.lower())
