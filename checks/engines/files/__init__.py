"""A folder of files, read through a DuckDB that can reach nothing else."""

from checks.base.language import gettext_noop
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.files.settings import FolderSettings


class Folder(Engine):
    kind = "folder"
    label = gettext_noop("a folder")
    is_tested = True
    settings_model = FolderSettings
    transfer_class = "checks.engines.files.transfer:FolderTransfer"
    names_are_paths = True

    def open(self, settings: FolderSettings) -> Catalogue:
        from checks.engines.duckdb.dialect import DuckDBDialect
        from checks.engines.files.catalogue import FolderCatalogue
        from checks.engines.files.connection import FolderConnection

        return FolderCatalogue(FolderConnection(self.source, settings.path), DuckDBDialect())

    def bare_names(self, schema: str) -> dict[str, str]:
        from checks.engines.files.paths import TOP_SCHEMA

        slashes = int(schema.casefold() != TOP_SCHEMA)  # A sub-folder's files are parts of it.
        paths = self.catalogue.tables(schema)
        return {path: self.bare_name(path) for path in paths if path.count("/") == slashes}

    def bare_name(self, table: str) -> str:
        from checks.engines.files.paths import stem_of

        return stem_of(table.rstrip("/").rpartition("/")[2])
