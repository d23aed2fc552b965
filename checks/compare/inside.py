"""Comparing two sets of rows within the engine that holds both.

One statement counts. A second one sends out the rows that differ, if they are wanted, or if the
engine can tell only that they might: staging has the last word on those.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from checks.base.language import _
from checks.compare.counts import Counts
from checks.compare.equality import Test, tests_for
from checks.compare.pairs import Plan
from checks.engines.staging.database import Loaded, Staging
from checks.engines.transfer import BulkTransfer
from checks.measure.metrics import Trace
from checks.sql import build
from checks.sql.build import Sql
from checks.transfer.loading import Shipment, load, numbered, whole_number

_BOTH, _KEYS = "weir_both", "weir_keys"
# The longest select list has about this many items for each column.
_ITEMS_PER_COLUMN = 5
_ZERO, _ONE = build.number(0), build.number(1)
_OWN, _OTHER = (build.column(_KEYS, f"n{side}") for side in (0, 1))
_BOTH_WAYS = ((_OWN, _OTHER), (_OTHER, _OWN))


@dataclass(frozen=True)
class Inside:
    plan: Plan
    transfer: BulkTransfer
    keys: Sequence[Test]
    values: Sequence[Test]

    @classmethod
    def of(cls, plan: Plan, transfer: BulkTransfer) -> "Inside | None":
        """None if the engine cannot be trusted to pair the rows."""
        carried = [*plan.own_columns(every=True), *plan.other_columns]
        if not all(transfer.dialect.has_text(column.info) for column in carried):
            return None
        keys, values = (
            [test for pair in pairs for test in tests_for(pair, transfer)]
            for pairs in (plan.keys, plan.values)
        )
        items = _ITEMS_PER_COLUMN * len(plan.own.table.columns)
        if items > transfer.dialect.max_select_items or not all(test.is_exact for test in keys):
            return None
        return cls(plan, transfer, keys, values)

    def count(self, trace: Trace) -> tuple[Counts, bool] | None:
        """The counts and whether they are final. None if some keys prove too long to pair."""
        is_pair = build.both(_OWN.eq(1), _OTHER.eq(1))
        by_column = {
            name: [self._differs(n) for n, test in enumerate(self.values) if test.name == name]
            for name in (pair.name for pair in self.plan.values)
        }
        doubtful = [self._differs(n) for n, test in enumerate(self.values) if not test.is_exact]
        long_keys = [
            self.transfer.is_too_long_to_group(build.column(_KEYS, f"k{n}"))
            for n, test in enumerate(self.keys)
            if test.is_text
        ]
        conditions = [
            build.any_of(*long_keys),
            build.both(is_pair, build.any_of(*doubtful)),
            build.both(is_pair, self._any_differs),
            build.any_of(_OWN > 1, _OTHER > 1),
            is_pair,
            *(build.both(is_pair, build.any_of(*tests)) for tests in by_column.values()),
        ]
        if self.plan.is_keyed:
            alone = [build.count(build.both(a.eq(1), b.eq(0))) for a, b in _BOTH_WAYS]
        else:
            alone = [exp.Sum(this=build.when(a > b, a - b)) for a, b in _BOTH_WAYS]
        items = [exp.Sum(this=_OWN), exp.Sum(this=_OTHER), *alone, *map(build.count, conditions)]
        grouped = [*self._key_columns, *self._per_key(lambda aggregate: aggregate)]
        by_key = build.select(grouped, self._both(lambda side: []), group=self._key_columns)
        query = build.select(items, build.subquery(by_key, _KEYS))
        found = [int(cell or 0) for cell in trace.fetch(self.transfer.engine, query)[0]]
        own, other, missing, extra, too_long, doubts, changed, repeated, pairs, *changes = found
        if too_long:
            return None
        if not self.plan.is_keyed:
            return Counts(own, other, own - missing, 0, missing, extra, 0), True
        columns = {name: keys for name, keys in zip(by_column, changes, strict=True) if keys}
        counts = Counts(own, other, pairs - changed, changed, missing, extra, repeated, columns)
        return counts, not doubts

    def suspects(self, staging: Staging, trace: Trace, *, every_column: bool) -> list[Loaded]:
        """Each side's rows of the keys that do not surely match."""
        sides = [self.plan.own_columns(every=every_column), self.plan.other_columns]
        columns = [*sides[0], *sides[1]]

        def carried(side: int) -> list[Sql]:
            own, other = (
                [self.transfer.outgoing(c) if n == side else exp.Null() for c in sides[n]]
                for n in (0, 1)
            )
            return numbered([*own, *other])

        keys = [
            self.transfer.dialect.float_key(key) if test.is_float else key
            for key, test in zip(self._key_columns, self.keys, strict=True)
        ]

        def per_key(aggregate: Sql) -> Sql:
            return exp.Window(this=aggregate, partition_by=keys)

        names = [*(f"c{n}" for n in range(len(columns))), "side"]
        items = [*(build.column(_BOTH, name) for name in names), *self._per_key(per_key)]
        rows = build.subquery(build.select(items, self._both(carried)), _KEYS)
        is_suspect: Sql = _OWN.neq(_OTHER)
        if self.plan.is_keyed:
            is_suspect = build.any_of(_OWN.neq(1), _OTHER.neq(1), self._any_differs)
        query = build.select(numbered([build.column(_KEYS, n) for n in names]), rows, is_suspect)
        infos = [*(column.info for column in columns), whole_number("side")]
        shipment = Shipment(
            self.transfer, query, infos, self.plan.own.zone, _("the rows that differ")
        )
        (both,) = load(staging, [shipment], trace)
        held = [both.columns[: len(sides[0])], both.columns[len(sides[0]) : -1]]
        return [
            Loaded(staging, both.where(f"{both.columns[-1].sql} = {side}").relation, held[side])
            for side in (0, 1)
        ]

    def _both(self, carried: Callable[[int], list[Sql]]) -> Sql:
        """One side's rows under the other's. Grouping these pairs NULL keys, on every engine."""
        selects = []
        for side, rows in enumerate((self.plan.own, self.plan.other)):
            items = [
                build.alias(build.number(side), "side"),
                *(build.alias(test.sides[side], f"k{n}") for n, test in enumerate(self.keys)),
                *(build.alias(test.sides[side], f"v{n}") for n, test in enumerate(self.values)),
            ]
            selects.append(rows.select(*items, *carried(side)))
        union = exp.Union(this=selects[0], expression=selects[1], distinct=False)
        return build.subquery(union, _BOTH)

    def _per_key(self, over: Callable[[Sql], Sql]) -> list[Sql]:
        """Each side's number of rows, and its values."""
        items = []
        for side in (0, 1):
            is_side = build.column(_BOTH, "side").eq(side)
            items.append(build.alias(over(build.count(is_side)), f"n{side}"))
            for n in range(len(self.values)):
                value = exp.Max(this=build.when(is_side, build.column(_BOTH, f"v{n}")))
                items.append(build.alias(over(value), f"v{n}_{side}"))
        return items

    @property
    def _key_columns(self) -> list[Sql]:
        return [build.column(_BOTH, f"k{n}") for n in range(len(self.keys))]

    @cached_property
    def _any_differs(self) -> Sql:
        return build.any_of(*map(self._differs, range(len(self.values))))

    def _differs(self, n: int) -> Sql:
        own, other = (build.column(_KEYS, f"v{n}_{side}") for side in (0, 1))
        return build.when(self.values[n].holds(own, other), _ZERO, _ONE).eq(1)
