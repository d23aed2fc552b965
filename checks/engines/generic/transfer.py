"""Rows of a server that Weir has no engine for. They always travel, and none is written there."""

from checks.base.columns import ColumnInfo, Kind
from checks.engines.generic.dialect import GenericDialect
from checks.engines.transfer import BulkTransfer


class GenericTransfer(BulkTransfer):
    dialect: GenericDialect

    def is_single(self, column: ColumnInfo) -> bool:
        return column.kind is Kind.FLOAT and self.dialect.is_single(column)
