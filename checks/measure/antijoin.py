"""Rows with no partner among other rows of the same source, found by a join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

from sqlglot import exp

from checks.base.columns import NUMERIC, TEMPORAL, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.engines.connection import Row
from checks.engines.statistics import Statistics
from checks.measure.execute import statistics_of
from checks.measure.keys import count_distinct
from checks.measure.metrics import Reading, Segment, Trace
from checks.measure.segments import fetch_by_segment
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.cells import Shown, shown
from checks.tables.column import Column
from checks.tables.rows import Rows

KEYS_LISTED = 100

_LEFT_OUT, _MATCHED, _UNMATCHED = range(3)
_AS_TEXT = frozenset({Kind.TEXT, Kind.ENUM})
# Kinds that text can stand for, and the separators that may or may not be written in it.
_SEPARATORS = {Kind.UUID: "-{}", Kind.DATE: "-/"}
# Kinds whose values can be told equal only within one type.
_BY_TYPE = frozenset({Kind.ARRAY, Kind.STRUCT, Kind.OTHER})
_PARTNERS, _SORTED, _GROUPS = "weir_partners", "weir_sorted", "weir_groups"
_LACKING, _TOTALS = "weir_lacking", "weir_totals"


@dataclass(frozen=True)
class Unmatched:
    rows: int
    keys: int
    # Up to KEYS_LISTED keys, each with its number of rows.
    commonest: list[tuple[list[Shown], int]]
    judged: int
    left_out: int


@dataclass(frozen=True)
class AntiJoin:
    rows: Rows
    others: Rows
    pairs: Sequence[tuple[Column, Column]]
    # True for a row that needs no partner.
    left_out: Sql

    @property
    def is_in_one_source(self) -> bool:
        return self.rows.table.engine is self.others.table.engine

    def start_counting(self, trace: Trace) -> Callable[[], Unmatched]:
        engine = self.rows.table.engine
        if not engine.dialect.has_anti_join:
            groups = self._groups()
            fetch = trace.fetch_later(engine, self._summary(groups, groups.named_selects), None)
            return lambda: self._read(fetch())
        sides = list(zip((self.rows, self.others), self.pairs[0], strict=True))
        statistics = [_statistics(*side) for side in sides]
        key, other = self.pairs[0]
        is_simple = not self.pairs[1:] and self.left_out == key.is_null()
        if is_simple and key.info.kind is Kind.INTEGER and _seems_gapless(other, statistics[1]):
            return self._start_by_ends(trace, [each.rows for each in statistics])
        fetch = trace.fetch_later(engine, self._summary_by_exists(), statistics[0].rows)
        return lambda: self._read(fetch())

    def _start_by_ends(self, trace: Trace, sizes: Sequence[int | None]) -> Callable[[], Unmatched]:
        """If the partners have every number between their ends, only keys beyond are joined."""
        engine, (key, other) = self.rows.table.engine, self.pairs[0]
        mine = self.rows.select(*_ends(key), build.count(), exp.Count(this=key.sql))
        theirs = self.others.select(*_ends(other), count_distinct(other.sql))
        fetches = [
            trace.fetch_later(engine, *each) for each in zip((mine, theirs), sizes, strict=True)
        ]

        def read() -> Unmatched:
            (least, most, total, filled), (low, high, distinct) = (each()[0] for each in fetches)
            if not distinct or distinct != high - low + 1:
                return self._read(trace.fetch(engine, self._summary_by_exists()))
            if not filled or low <= least <= most <= high:
                return Unmatched(0, 0, [], judged=filled, left_out=total - filled)
            return self._read(
                trace.fetch(engine, self._summary_by_exists(partial(_beyond, low, high)))
            )

        return read

    def _read(self, found: list[Row]) -> Unmatched:
        total, groups = map(int, found[0][2:4]) if found else (0, 0)
        settled = {row[0]: int(row[1]) for row in found if row[0] != _UNMATCHED}
        columns = [column for column, _other in self.pairs]
        listed = [
            (list(map(shown, row[4:], columns)), int(row[1])) for row in found[len(settled) :]
        ]
        left_out = settled.get(_LEFT_OUT, 0)
        return Unmatched(
            rows=total - sum(settled.values()),
            keys=groups - len(settled),
            commonest=listed[:KEYS_LISTED],
            judged=total - left_out,
            left_out=left_out,
        )

    def count_by_segment(self, trace: Trace, group_by: Sequence[Column]) -> dict[Segment, Reading]:
        is_judged = build.negate(build.is_true(self.left_out))
        totals = self._joined([build.count(self._is_unmatched), build.count(is_judged)])
        found = fetch_by_segment(partial(trace.fetch, self.rows.table.engine), totals, group_by)
        return {
            segment: Reading(Fraction(unmatched), int(judged))
            for segment, (unmatched, judged, *_values) in found.items()
            if judged
        }

    def unmatched_rows(self) -> Sql:
        return self._joined(self.rows.table.all_columns(), self._is_unmatched)

    def _summary_by_exists(self, in_doubt: Callable[[Column], Sql] | None = None) -> Sql:
        """As `_summary`. Every key that is not `in_doubt` is known to have a partner."""
        mine, theirs = map(in_doubt, self.pairs[0]) if in_doubt else (None, None)
        partners, equal = self._partners(theirs)
        exists = build.select([build.number(1)], build.subquery(partners, _PARTNERS), equal)
        is_judged = build.negate(build.is_true(self.left_out))
        keys = [column.fetchable_key for column, _other in self.pairs]
        names = ["state", "n", *(f"key{position}" for position in range(len(keys)))]
        items = map(build.alias, [build.number(_UNMATCHED), build.count(), *keys], names)
        where = build.all_of(
            self.rows.where, is_judged, mine, exp.Not(this=exp.Exists(this=exists))
        )
        unmatched = build.select(items, self.rows.table.relation, where, keys)
        counts = [
            build.alias(build.count(), "n"),
            build.alias(build.count(self.left_out), "left_out"),
        ]
        total, left_out = (build.column(_TOTALS, each) for each in ("n", "left_out"))
        lacking = exp.Coalesce(
            this=exp.Sum(this=build.column(_LACKING, "n")), expressions=[build.number(0)]
        )
        lacks = exp.Subquery(this=build.select([lacking], exp.table_(_LACKING, quoted=True)))
        settled = {_LEFT_OUT: left_out, _MATCHED: total - left_out - lacks}
        groups: exp.Query = build.select([exp.Star()], exp.table_(_LACKING, quoted=True))
        for state, count in settled.items():
            cells = [build.number(state), count, *(exp.Null() for _key in keys)]
            row = build.select(cells, exp.table_(_TOTALS, quoted=True))
            groups = groups.union(row, distinct=False, copy=False)
        query = self._summary(groups, names)
        for name, cte in {_LACKING: unmatched, _TOTALS: self.rows.select(*counts)}.items():
            query = query.with_(exp.TableAlias(this=build.name(name)), cte, copy=False)
        return query

    def _summary(self, groups: exp.Query, columns: Sequence[str]) -> exp.Select:
        """A row for those left out, one for those matched, then one for each unmatched key."""
        state, count, *keys = (build.column(_GROUPS, name) for name in columns)
        totals = [exp.Window(this=exp.Sum(this=count)), exp.Window(this=build.count())]
        items = [state, count, *totals, *keys]
        names = [f"c{position}" for position in range(len(items))]
        query = build.select(map(build.alias, items, names), build.subquery(groups, _GROUPS))
        order = [build.order(name, descending=name == "c1") for name in names[:2] + names[4:]]
        return query.order_by(*order, copy=False).limit(KEYS_LISTED + 2, copy=False)

    def _groups(self) -> exp.Select:
        """Rows that have a partner fall into one group, however many keys they have."""
        lacks = build.when(self._lacks_partner, build.number(_UNMATCHED), build.number(_MATCHED))
        named = {"state": build.when(self.left_out, build.number(_LEFT_OUT), lacks)}
        for position, (column, _other) in enumerate(self.pairs):
            named[f"key{position}"] = build.when(self._is_unmatched, column.fetchable_key)
        rows = self._joined([build.alias(item, name) for name, item in named.items()])
        state, *keys = group = [build.column(_SORTED, name) for name in named]
        items = [state, build.alias(build.count(), "n"), *keys]
        return build.select(items, build.subquery(rows, _SORTED), None, group)

    def _partners(self, only: Sql | None = None) -> tuple[exp.Select, Sql | None]:
        """The other rows' keys, and the condition under which a row has one of them."""
        forms = [_comparable(*pair) for pair in self.pairs]
        names = [f"weir_key{position}" for position in range(len(forms))]
        keys = map(build.alias, (theirs for _mine, theirs in forms), names)
        partners = self.others.select(*keys, where=only)
        equal = [
            build.compare(mine, "=", build.column(_PARTNERS, name))
            for (mine, _theirs), name in zip(forms, names, strict=True)
        ]
        return partners, build.all_of(*equal)

    def _joined(self, items: list[Sql], condition: Sql | None = None) -> exp.Select:
        partners, equal = self._partners()
        other = build.subquery(partners.distinct(copy=False), _PARTNERS)
        query = self.rows.select(*items, where=condition)
        query.set("joins", [exp.Join(this=other, side="LEFT", on=equal)])
        return query

    @property
    def _lacks_partner(self) -> Sql:
        return build.is_null(build.column(_PARTNERS, "weir_key0"))

    @cached_property
    def _is_unmatched(self) -> Sql:
        is_judged = build.negate(build.is_true(self.left_out))
        return build.both(self._lacks_partner, is_judged)


def _statistics(rows: Rows, column: Column) -> Statistics:
    key = (rows.table, "statistics", column.info.name)
    return rows.session.once(key, lambda: statistics_of(rows.table, [column]))


def _seems_gapless(column: Column, statistics: Statistics) -> bool:
    """Estimates come from a sample, which seldom holds the very ends."""
    spread = statistics.columns.get(column.info.name)
    is_whole = column.info.kind is Kind.INTEGER
    return bool(is_whole and spread and spread.span and spread.span <= spread.distinct)


def _ends(column: Column) -> list[Sql]:
    return [exp.Min(this=column.sql), exp.Max(this=column.sql)]


def _beyond(low: int, high: int, column: Column) -> Sql:
    bounds = {"<": low, ">": high}
    return build.any_of(*(build.compare(column.sql, s, build.number(n)) for s, n in bounds.items()))


def incomparable(mine: Column, theirs: Column) -> CheckError:
    return CheckError(
        _(
            "{column} ({type_name}) cannot be compared with {other} ({other_type}). Convert one "
            "of them in a query."
        ).format(
            column=mine.info.name,
            type_name=mine.info.type_name,
            other=theirs.info.name,
            other_type=theirs.info.type_name,
        )
    )


def _comparable(mine: Column, theirs: Column) -> tuple[Sql, Sql]:
    """Both columns in forms that are equal for the same value, and alike on every engine."""
    engine, kinds = mine.engine, {mine.info.kind, theirs.info.kind}

    def form(column: Column) -> Sql:
        if kinds <= _AS_TEXT:
            return column.text
        if Kind.TEXT in kinds and (signs := _SEPARATORS.get(min(kinds - {Kind.TEXT}))):
            is_date = column.info.kind is Kind.DATE
            text = engine.dialect.exact_text(column.key, column.info) if is_date else column.text
            return build.replaced(exp.Lower(this=text), dict.fromkeys(signs, ""))
        is_one_type = mine.info.type_name == theirs.info.type_name
        if kinds <= NUMERIC or (len(kinds) == 1 and (is_one_type or not kinds <= _BY_TYPE)):
            return column.key
        if not kinds <= TEMPORAL:
            raise incomparable(mine, theirs)
        if column.info.kind is Kind.INSTANT:
            return column.wall_clock(column.zone)
        return engine.dialect.comparable(column.sql, replace(column.info, kind=Kind.TIMESTAMP))

    return form(mine), form(theirs)
