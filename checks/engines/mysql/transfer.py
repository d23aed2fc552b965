"""Rows of MySQL and MariaDB."""

from contextlib import closing, suppress
from itertools import islice

import pymysql
from sqlglot import exp

from checks.base.columns import Kind
from checks.engines.catalogue import TableName
from checks.engines.mysql import instants, login
from checks.engines.mysql.connection import MySQLConnection
from checks.engines.staging.database import Held, Loaded
from checks.engines.staging.kinds import LENGTHS, staged_kind
from checks.engines.transfer import UTC, BulkTransfer, Column
from checks.sql import build
from checks.sql.build import Sql

# Sorting looks at the first 1,024 bytes by default, and a character can weigh four.
_SORTED_CHARACTERS = 250


class MySQLTransfer(BulkTransfer):
    connection: MySQLConnection

    compares_in_source = True
    single_types = ("float", "real")
    column_types = {
        Kind.UUID: "CHAR(36)",
        Kind.BINARY: "LONGBLOB",
        Kind.JSON: "JSON",
        Kind.TIME: "TIME(6)",
        Kind.INSTANT: "TIMESTAMP(6) NULL",
    }
    digest_type = Kind.TEXT
    max_listed = 50_000

    def outgoing(self, column: Column) -> Sql:
        if column.info.kind is Kind.INSTANT:
            is_zero = exp.Like(
                this=self.dialect.as_text(column.sql), expression=build.text("0000%")
            )
            in_utc = self.dialect.as_text(instants.wall_clock(column.sql, UTC))
            return build.when(is_zero, build.text("0000-00-00 00:00:00"), in_utc)
        if column.info.kind is Kind.FLOAT:  # A FLOAT would print with six digits.
            return self.dialect.as_double(column.sql)
        if staged_kind(column.info) in {*LENGTHS, Kind.UUID, Kind.INET}:
            return self.dialect.as_text(column.sql)
        is_bytes = staged_kind(column.info) is Kind.BINARY
        return column.sql if is_bytes else self.dialect.comparable(column.sql, column.info)

    def hashed(self, text: Sql) -> Sql:
        """MySQL 9.7 has no MD5."""
        return exp.Left(
            this=exp.SHA2(this=text, length=build.number(256)), expression=build.number(32)
        )

    def is_too_long_to_group(self, key: Sql) -> Sql:
        return exp.Length(this=key) > _SORTED_CHARACTERS

    def write(self, rows: Loaded, table: TableName, *, replace: bool) -> None:
        """Filled under another name, since CREATE TABLE cannot be rolled back."""
        spares = self.spare_name(table, "new"), self.spare_name(table, "old")
        name, draft, old = map(self.dialect.render, (self.catalogue.relation(table), *spares))
        is_there = replace and table.name in self.catalogue.all_tables(table.schema, table.name)
        renames = f"{name} TO {old}, " * is_there + f"{draft} TO {name}"
        # To PyMySQL, every % in the statement starts a placeholder.
        into = exp.table_(spares[0].name, table.schema.replace("%", "%%"), quoted=True)
        marks = exp.values([(exp.Var(this="%s"),) * len(rows.columns)])
        insert = self.dialect.render(exp.insert(marks, into))
        address, seconds = self.connection.settings, self.connection.backstop_seconds
        with closing(login.connect(address, seconds)) as connection:
            cursor = connection.cursor()
            try:
                cursor.execute("SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00'")
                cursor.execute(f"{self.create(spares[0], rows)} CHARSET utf8mb4")
                cells = rows.each(list(map(_cell, rows.columns)))
                while part := list(islice(cells, 5_000)):
                    cursor.executemany(insert, part)
                cursor.execute(f"RENAME TABLE {renames}")
            except pymysql.Error as error:
                raise login.query_error(error) from None
            finally:
                with suppress(pymysql.Error):
                    cursor.execute(self.drop(*spares))


def _cell(held: Held) -> str:
    return held.sql if held.kind in (Kind.BOOLEAN, Kind.BINARY) else held.without_zone
