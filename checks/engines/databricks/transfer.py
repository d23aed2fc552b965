"""Rows of Databricks."""

from checks.base.columns import ColumnInfo, Kind
from checks.engines.hive.transfer import HiveTransfer
from checks.sql.build import Sql


class DatabricksTransfer(HiveTransfer):
    column_types = HiveTransfer.column_types | {Kind.TIMESTAMP: "TIMESTAMP_NTZ"}

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """The session's zone is UTC, and so is staging's."""
        return self.dialect.as_text(value) if column.kind is Kind.INSTANT else value
