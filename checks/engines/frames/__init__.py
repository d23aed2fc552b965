"""Data frames in this process's memory, which a DuckDB reads where they are."""

from checks.base.language import gettext_noop
from checks.engines import FRAMES
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.settings import PathSettings


class Frames(Engine):
    kind = FRAMES
    label = gettext_noop("a data frame")
    is_tested = True
    loads_rows = True
    settings_model = PathSettings
    transfer_class = "checks.engines.duckdb.transfer:DuckDBTransfer"

    def open(self, settings: PathSettings) -> Catalogue:
        from checks.engines.duckdb.dialect import DuckDBDialect
        from checks.engines.frames.catalogue import FramesCatalogue
        from checks.engines.frames.connection import FramesConnection

        return FramesCatalogue(FramesConnection(self.source), DuckDBDialect())
