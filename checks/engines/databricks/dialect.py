"""Where the SQL of Databricks differs from that of Spark behind HiveServer2."""

from collections.abc import Sequence

from sqlglot.dialects.databricks import Databricks

from checks.base.columns import ColumnInfo, Kind
from checks.engines.hive.dialect import HiveDialect
from checks.sql import build
from checks.sql.build import Sql


class DatabricksDialect(HiveDialect):
    label = "Databricks"
    # A table is a Delta table unless it says otherwise.
    table_options = ""
    is_columnar = True
    has_instants = True

    def __init__(self) -> None:
        super().__init__(self.label, is_spark=True)
        self.sqlglot = Databricks()

    def json_field(self, value: Sql, column: ColumnInfo, path: Sequence[str]) -> Sql:
        text = build.call("to_json", value) if column.kind is Kind.JSON else value
        return super().json_field(text, column, path)
