"""Iceberg tables, found in a folder or through a catalog."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.files.iceberg.settings import IcebergSettings

if TYPE_CHECKING:
    from checks.engines.files.listing import Snapshot


class IcebergCatalog(Engine):
    kind = "iceberg"
    label = "Iceberg"
    is_tested = True
    drivers = (("pyiceberg", "pyiceberg"),)
    is_preloaded = False
    loads_rows = True
    settings_model = IcebergSettings
    transfer_class = "checks.engines.files.iceberg.catalogue:IcebergTransfer"

    def open(self, settings: IcebergSettings) -> Catalogue:
        from checks.engines.files.iceberg.catalogue import IcebergCatalogue

        return IcebergCatalogue(self.source, settings)


def snapshot_in(folder: Path, label: str) -> "Snapshot":
    if not find_spec("pyiceberg"):
        raise CheckError(
            _("The {name} driver is not installed. Run: pip install '{drivers}'").format(
                name="iceberg", drivers="pyiceberg"
            )
        )
    from checks.engines.files.iceberg.snapshot import IcebergSnapshot

    return IcebergSnapshot(folder, label)
