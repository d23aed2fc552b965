"""The frames, as the tables of one schema."""

from checks.engines.duckdb.catalogue import DuckDBCatalogue


class FramesCatalogue(DuckDBCatalogue):
    def all_tables(self, schema: str) -> list[str]:
        return sorted(self.source.frames)
