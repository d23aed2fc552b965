"""Databricks SQL warehouses and clusters. Their SQL is Spark's."""

from checks.engines.catalogue import Catalogue
from checks.engines.databricks.settings import DatabricksSettings
from checks.engines.engine import Engine


class Databricks(Engine):
    kind = "databricks"
    label = "Databricks"
    bills_by_use = True
    drivers = (("databricks.sql", "databricks-sql-connector"),)
    is_preloaded = False
    settings_model = DatabricksSettings
    transfer_class = "checks.engines.databricks.transfer:DatabricksTransfer"
    default_parameters = frozenset({"max_file_partition_bytes", "use_cached_result"})
    fixed_parameters = frozenset(
        """spark.sql.parser.escapedstringliterals spark.sql.parser.quotedregexcolumnnames
        spark.sql.session.timezone statement_timeout timezone""".split()
    )

    def open(self, settings: DatabricksSettings) -> Catalogue:
        from checks.engines.databricks.catalogue import DatabricksCatalogue
        from checks.engines.databricks.connection import DatabricksConnection
        from checks.engines.databricks.dialect import DatabricksDialect

        return DatabricksCatalogue(DatabricksConnection(self.source, settings), DatabricksDialect())
