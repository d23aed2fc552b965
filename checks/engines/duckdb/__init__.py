"""A DuckDB database file."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.settings import PathSettings


class DuckDB(Engine):
    kind = "duckdb"
    label = "DuckDB"
    is_tested = True
    settings_model = PathSettings
    transfer_class = "checks.engines.duckdb.transfer:DuckDBTransfer"

    def open(self, settings: PathSettings) -> Catalogue:
        from checks.engines.duckdb.catalogue import DuckDBCatalogue
        from checks.engines.duckdb.connection import DuckDBConnection
        from checks.engines.duckdb.dialect import DuckDBDialect

        return DuckDBCatalogue(DuckDBConnection(self.source, settings.path), DuckDBDialect())
