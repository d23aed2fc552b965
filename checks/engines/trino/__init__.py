"""Trino, through its own client."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.trino.settings import TrinoSettings


class Trino(Engine):
    kind = "trino"
    label = "Trino"
    drivers = (("trino", "trino"),)
    is_tested = True
    is_preloaded = False
    settings_model = TrinoSettings
    transfer_class = "checks.engines.trino.transfer:TrinoTransfer"
    default_parameters = frozenset(
        """distinct_aggregations_strategy join_distribution_type join_max_broadcast_table_size
        join_reordering_strategy mark_distinct_strategy query_priority spill_enabled
        task_concurrency""".split()
    )

    def open(self, settings: TrinoSettings) -> Catalogue:
        from checks.engines.trino.catalogue import TrinoCatalogue
        from checks.engines.trino.connection import TrinoConnection
        from checks.engines.trino.dialect import TrinoDialect

        return TrinoCatalogue(TrinoConnection(self.source, settings), TrinoDialect())
