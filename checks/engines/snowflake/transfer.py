"""Rows of Snowflake."""

from sqlglot import exp

from checks.base.columns import ColumnInfo, Kind
from checks.engines.catalogue import TableName
from checks.engines.drafts import in_parts
from checks.engines.staging.database import Held, Loaded, text
from checks.engines.staging.kinds import declared_digits, fits_one_decimal
from checks.engines.transfer import BulkTransfer, Column
from checks.sql import build
from checks.sql.build import Sql

_ESCAPES = {"\\": "\\\\", "'": "''", "\0": r"\x00"}
_TIMES = (Kind.TIME, Kind.TIMESTAMP, Kind.INSTANT)


class SnowflakeTransfer(BulkTransfer):
    """It has no digests, as Snowflake drops digits when it prints a float."""

    compares_in_source = True
    column_types = {Kind.BINARY: "BINARY", Kind.TIME: "TIME", Kind.INSTANT: "TIMESTAMP_LTZ"}

    def outgoing(self, column: Column) -> Sql:
        if column.info.kind is Kind.INSTANT:  # One moment can be stored with any offset.
            return build.cast(column.sql, "TIMESTAMP_LTZ")
        return super().outgoing(column)

    def sent(self, value: Sql, column: ColumnInfo) -> Sql:
        """Python's times have no nanoseconds."""
        return self.dialect.as_text(value) if column.kind in _TIMES else value

    def holds_both(self, one: ColumnInfo, other: ColumnInfo) -> bool:
        names = (each.type_name.replace("NUMBER", "DECIMAL") for each in (one, other))
        return fits_one_decimal(*map(declared_digits, names))

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        """The rows gather in a temporary table, which ends with the session come what may."""
        draft, execute = self.spare_name(table, "new"), self.connection.execute
        execute(self.create(draft, rows).replace("CREATE", "CREATE TEMPORARY", 1))
        items = [self._typed(held, f"COLUMN{n}") for n, held in enumerate(rows.columns, 1)]
        start = f"INSERT INTO {self.dialect.render(draft)} SELECT {', '.join(items)} FROM VALUES"
        cells = f"concat_ws(', ', {', '.join(map(_literal, rows.columns))})"
        for part in in_parts(rows, f"'(' || {cells} || ')'"):
            execute(f"{start} {', '.join(part)}")
        whole = build.select([exp.Star()], draft)
        name = self.catalogue.relation(table)
        execute(
            self.dialect.render(
                exp.Create(kind="TABLE", this=name, replace=replace, expression=whole)
            )
        )
        execute(self.drop(draft))

    def _typed(self, held: Held, cell: str) -> str:
        if held.kind is Kind.BINARY:
            return f"TO_BINARY({cell}, 'HEX')"
        return f"CAST({cell} AS {self.column_type(held)})"


def _literal(held: Held) -> str:
    """Staging's SQL for the value as a string of Snowflake's."""
    escaped = held.without_zone
    for old, new in _ESCAPES.items():
        escaped = f"replace({escaped}, chr({ord(old)}), {text(new)})"
    return f"coalesce(chr(39) || {escaped} || chr(39), 'NULL')"
