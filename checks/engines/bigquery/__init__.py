"""Google BigQuery."""

from checks.engines.bigquery.settings import BigQuerySettings
from checks.engines.catalogue import Catalogue
from checks.engines.engine import Engine


class BigQuery(Engine):
    kind = "bigquery"
    label = "BigQuery"
    bills_by_use = True
    drivers = (("google.cloud.bigquery", "google-cloud-bigquery"),)
    is_preloaded = False
    settings_model = BigQuerySettings
    transfer_class = "checks.engines.bigquery.transfer:BigQueryTransfer"

    def open(self, settings: BigQuerySettings) -> Catalogue:
        from checks.engines.bigquery.catalogue import BigQueryCatalogue
        from checks.engines.bigquery.connection import BigQueryConnection
        from checks.engines.bigquery.dialect import BigQueryDialect

        return BigQueryCatalogue(BigQueryConnection(self.source, settings), BigQueryDialect())

    def server_version(self) -> str:
        return ""
