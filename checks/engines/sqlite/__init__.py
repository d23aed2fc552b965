"""An SQLite database file. Any column can hold any value here, and times are text or numbers."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.settings import PathSettings


class SQLite(Engine):
    kind = "sqlite"
    label = "SQLite"
    is_tested = True
    settings_model = PathSettings
    transfer_class = "checks.engines.sqlite.transfer:SQLiteTransfer"

    def open(self, settings: PathSettings) -> Catalogue:
        from checks.engines.sqlite.catalogue import SQLiteCatalogue
        from checks.engines.sqlite.connection import SQLiteConnection
        from checks.engines.sqlite.dialect import SQLiteDialect

        return SQLiteCatalogue(SQLiteConnection(self.source), SQLiteDialect())
