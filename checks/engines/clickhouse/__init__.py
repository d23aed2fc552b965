"""ClickHouse, over HTTP through clickhouse-connect."""

from checks.engines.catalogue import Catalogue
from checks.engines.clickhouse.settings import RELIED_ON, ClickHouseSettings
from checks.engines.engine import Engine


class ClickHouse(Engine):
    kind = "clickhouse"
    label = "ClickHouse"
    drivers = (("clickhouse_connect", "clickhouse-connect"),)
    is_preloaded = False
    settings_model = ClickHouseSettings
    transfer_class = "checks.engines.clickhouse.transfer:ClickHouseTransfer"
    default_parameters = frozenset(
        """join_algorithm max_block_size max_bytes_before_external_* max_threads
        optimize_aggregation_in_order priority""".split()
    )
    fixed_parameters = frozenset(
        """additional_result_filter additional_table_filters compatibility database dialect filter
        max_execution_time page profile readonly select""".split()
    ).union(RELIED_ON)

    def open(self, settings: ClickHouseSettings) -> Catalogue:
        from checks.engines.clickhouse.catalogue import ClickHouseCatalogue
        from checks.engines.clickhouse.connection import ClickHouseConnection
        from checks.engines.clickhouse.dialect import ClickHouseDialect

        connection = ClickHouseConnection(self.source, settings)
        # An account that may change no settings has not the server that Weir was tested on.
        self.is_tested = not connection.locked
        return ClickHouseCatalogue(connection, ClickHouseDialect())
