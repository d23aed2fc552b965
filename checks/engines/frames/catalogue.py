"""The frames, as tables."""

from checks.engines.catalogue import split_name
from checks.engines.duckdb.catalogue import DuckDBCatalogue


class FramesCatalogue(DuckDBCatalogue):
    def all_tables(self, schema: str) -> list[str]:
        return sorted(
            name
            for own, name in map(split_name, self.source.frames)
            if own.lower() == schema.lower()
        )

    def has_table(self, schema: str, name: str) -> bool:
        return name in self.all_tables(schema)
