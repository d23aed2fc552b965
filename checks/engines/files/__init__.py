"""A folder of files, read through a DuckDB that can reach nothing else."""

import os
from pathlib import Path
from typing import Any, ClassVar

from checks.base.errors import SourceError
from checks.base.language import _, gettext_noop
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.files.settings import FolderSettings
from checks.engines.settings import Settings


class Folder(Engine):
    kind = "folder"
    label = gettext_noop("a folder")
    is_tested = True
    settings_model: ClassVar[type[Settings]] = FolderSettings
    transfer_class = "checks.engines.files.transfer:FolderTransfer"
    names_are_paths = True
    loads_rows = True

    def open(self, settings: Any) -> Catalogue:
        from checks.engines.files.catalogue import FolderCatalogue
        from checks.engines.files.connection import FolderConnection

        if not os.path.isdir(settings.path):  # noqa: PTH112 (pathlib raises on a long name)
            raise SourceError(_("There is no folder {path}.").format(path=Path(settings.path)))
        root = Path(settings.path).resolve()
        return FolderCatalogue(FolderConnection(self.source, f"{root}{os.sep}"), root)

    def bare_names(self, schema: str) -> dict[str, str]:
        from checks.engines.files.paths import TOP_SCHEMA

        slashes = int(schema.casefold() != TOP_SCHEMA)  # A sub-folder's files are parts of it.
        paths = self.catalogue.tables(schema)
        return {path: self.bare_name(path) for path in paths if path.count("/") == slashes}

    def bare_name(self, table: str) -> str:
        from checks.engines.files.paths import stem_of

        return stem_of(table.rstrip("/").rpartition("/")[2])
