"""The rows that a rule reads in one business period: a table, narrowed by conditions."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import TEMPORAL, Kind
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column
from checks.tables.selection import Selection
from checks.tables.session import Session
from checks.tables.table import Table
from checks.tables.time_survey import times_of
from checks.time.partitions import Part, parse_partition
from checks.time.periods import Period, Unit
from checks.time.spans import Span
from checks.user_sql import googlesql
from checks.user_sql.guard import checked_condition, checked_query, moves_with_time


@dataclass(frozen=True, eq=False)
class Rows:
    session: Session
    selection: Selection
    table: Table
    at: datetime
    zone: ZoneInfo
    # Conditions that change with the business time, and those that do not.
    timed: Sql | None = None
    fixed: Sql | None = None
    # A rule's own filter, where it can be tested row by row inside a scan shared with others.
    own: Sql | None = None
    # For an incremental object: its column, and the times in it that are read.
    span: tuple[str, Span] | None = None
    # Whether `timed` holds a user's SQL.
    has_timed_filter: bool = False

    @classmethod
    def open(cls, session: Session, selection: Selection, at: datetime, zone: ZoneInfo) -> "Rows":
        """Rules on the same selection get the same object, which is how they share a scan."""

        def make() -> Rows:
            rows = cls(session, selection, session.table(selection, at), at, zone)
            if selection.partition:
                partition = parse_partition(selection.partition)
                for part in partition.parts:
                    test = rows.in_part(part, partition.moved(at))
                    rows = rows._narrowed(test, is_timed=bool(part.patterns))
            # A filter can leave out values that are no times, so it comes before the window.
            filter_moves = moves_with_time(selection.filter)
            if selection.filter and not filter_moves:
                rows = rows._narrowed(rows.condition(selection.filter), is_timed=False)
            if window := selection.window:
                test = times_of(rows[window.column]).within(*window.bounds(at))
                rows = rows._narrowed(test, is_timed=True)
            if selection.filter and filter_moves:
                rows = rows._narrowed(rows.condition(selection.filter), is_timed=True)
                rows = replace(rows, has_timed_filter=True)
            return rows

        return session.once((selection.model_dump_json(), at, zone), make)

    def filtered(self, sql: str) -> "Rows":
        """These rows, under a rule's own filter as well."""

        def make() -> Rows:
            test, is_timed = self.condition(sql), moves_with_time(sql)
            if is_timed:
                return replace(self._narrowed(test, is_timed=True), has_timed_filter=True)
            if test.find(exp.Query):
                return self._narrowed(test, is_timed=False)
            return replace(self, own=test)

        return self.session.once((self, sql), make)

    def spanning(self, column: str, span: Span) -> "Rows":
        """Those of these rows whose date or time is in the span."""

        def make() -> Rows:
            test = times_of(self[column]).within(span.start, span.end)
            return replace(self._narrowed(test, is_timed=True), span=(column, span))

        return self.session.once((self, column, span), make)

    def of_every_period(self) -> "Rows":
        """Without what changes with the business time, which in a folder also chose the files."""
        table = self.table
        if self.timed is not None and table.name and table.name.moves_with_time:
            whole = self.selection.model_copy(update={"partition": None})
            table = self.session.table(whole, self.at)
        return replace(self, table=table, timed=None)

    def __getitem__(self, column: str) -> Column:
        return Column.of(self.table, column, self.zone, self.where)

    @property
    def where(self) -> Sql | None:
        return build.all_of(self.timed, self.fixed, self.own)

    def select(self, *items: Sql, where: Sql | None = None) -> exp.Select:
        """A query on these rows, or on those that meet `where`. With no items, for all columns."""
        condition = build.all_of(self.where, where)
        return build.select(items or [exp.Star()], self.table.relation, condition)

    def try_filters(self) -> None:
        """Have the engine refuse a name or a type that is wrong in them. It reads no rows."""
        none = self.select(build.number(1)).limit(0, copy=False)
        self.session.once((self, "tried"), lambda: self.table.engine.fetch(none))

    def condition(self, sql: str) -> Sql:
        """A user's expression, checked, in which `${data()}` stands for these rows."""
        return checked_condition(self._native(sql), self.table.engine, self.at, data=self.select())

    def query(self, sql: str) -> Sql:
        """A user's query, checked, in which `${data()}` stands for these rows."""
        return checked_query(self._native(sql), self.table.engine, self.at, data=self.select())

    def _native(self, sql: str) -> str:
        if not self.selection.dialect:
            return sql
        return googlesql.translated(sql, self.table.engine, self.at, self.table.by_folded_name)

    def in_part(self, part: Part, moment: datetime) -> Sql:
        column = self[part.column]
        if column.info.kind not in TEMPORAL or not (start := part.start(moment)):
            return column.equals(part.text(moment))
        period = Period(min(part.units))
        if column.info.kind is Kind.DATE and period.unit <= Unit.DAY:
            return column.equals(start.isoformat())
        return times_of(column).within(start, period.shift(start, 1))

    def _narrowed(self, condition: Sql, *, is_timed: bool) -> "Rows":
        if is_timed:
            return replace(self, timed=build.all_of(self.timed, condition))
        return replace(self, fixed=build.all_of(self.fixed, condition))
