"""Snowflake."""

from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine
from checks.engines.snowflake.settings import SnowflakeSettings


class Snowflake(Engine):
    kind = "snowflake"
    label = "Snowflake"
    bills_by_use = True
    drivers = (("snowflake.connector", "snowflake-connector-python"),)
    is_preloaded = False
    settings_model = SnowflakeSettings
    transfer_class = "checks.engines.snowflake.transfer:SnowflakeTransfer"
    default_parameters = frozenset(
        {"query_tag", "statement_queued_timeout_in_seconds", "use_cached_result"}
    )
    fixed_parameters = frozenset(
        """binary_input_format binary_output_format client_telemetry_enabled date_input_format
        date_output_format default_null_ordering geography_output_format geometry_output_format
        json_indent multi_statement_count quoted_identifiers_ignore_case rows_per_resultset
        statement_timeout_in_seconds strict_json_output time_input_format time_output_format
        timestamp_input_format timestamp_ltz_output_format timestamp_ntz_output_format
        timestamp_type_mapping timestamp_tz_output_format timezone""".split()
    )

    def open(self, settings: SnowflakeSettings) -> Catalogue:
        from checks.engines.snowflake.catalogue import SnowflakeCatalogue
        from checks.engines.snowflake.connection import SnowflakeConnection
        from checks.engines.snowflake.dialect import SnowflakeDialect

        return SnowflakeCatalogue(SnowflakeConnection(self.source, settings), SnowflakeDialect())
