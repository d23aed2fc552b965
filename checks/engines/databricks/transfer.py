"""Rows of Databricks."""

import re

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.hive.transfer import HiveTransfer
from checks.engines.staging.database import Loaded
from checks.sql.build import Sql

# Delta takes these in a column's name only with column mapping, which old readers lack.
_NEEDS_MAPPING = re.compile(r"[ ,;{}()\n\t=]")


class DatabricksTransfer(HiveTransfer):
    column_types = HiveTransfer.column_types | {Kind.TIMESTAMP: "TIMESTAMP_NTZ"}

    def create(self, table: exp.Table, rows: Loaded) -> str:
        is_plain = not any(_NEEDS_MAPPING.search(held.name) for held in rows.columns)
        mapping = "" if is_plain else "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
        return super().create(table, rows) + mapping

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """The session's zone is UTC, and so is staging's."""
        return self.dialect.as_text(value) if column.kind is Kind.INSTANT else value
