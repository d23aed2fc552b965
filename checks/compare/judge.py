"""Giving every key its outcome, once both sides' rows are in staging.

A narrow pass over each side finds the keys that repeat. A join then compares the values of the
others. No hash stands in for a value here.
"""

import json
from dataclasses import replace
from functools import cached_property

from checks.base.columns import Kind
from checks.compare.counts import OUTCOMES, Counts
from checks.compare.pairs import Plan
from checks.compare.sides import Sides, equal
from checks.engines.staging.database import Held, Loaded, text
from checks.transfer.destination import Which

OUTCOME, DIFFERS, SIDE = "weir_outcome", "weir_differs", "weir_side"
# The note in a Parquet file that says which of its columns are pairs.
LAYOUT = "weir_comparison"


class Judge(Sides):
    def __init__(self, plan: Plan, own: Loaded, other: Loaded) -> None:
        super().__init__(plan.keys, own, other)
        self._plan = plan
        self._differs = {pair.name: self.form(pair, is_key=False).differs for pair in plan.values}

    @cached_property
    def counts(self) -> Counts:
        own_rows, other_rows = self.sizes
        if not self._plan.is_keyed:
            own, other = self.keys("o", None, "1 AS n"), self.keys("a", None, "-1 AS n")
            (missing,) = self.numbers(
                f"""SELECT sum(greatest(surplus, 0)) FROM (
                    SELECT sum(n) AS surplus FROM ({own} UNION ALL {other})
                    GROUP BY {", ".join(self.key_names)}
                )"""
            )
            matched = own_rows - missing
            return Counts(own_rows, other_rows, matched, 0, missing, other_rows - matched, 0)
        pairs, changed, columns = self._changes()
        duplicated, own_repeated, other_repeated = self._repeats
        missing, extra = own_rows - own_repeated - pairs, other_rows - other_repeated - pairs
        matched = pairs - changed
        return Counts(own_rows, other_rows, matched, changed, missing, extra, duplicated, columns)

    def rows(
        self, which: Which, *, is_sorted: bool, most: int | None = None
    ) -> tuple[Loaded, dict[str, str]]:
        """A row for each pair, and for each row that is in none. The notes go with a file.

        Sorted by key, the same rows make the same file. `most` keeps the first of each outcome.
        """
        plan, taken = self._plan, {held.name.casefold() for held in self.own.columns}
        shown = {held.name: replace(held, sql=f"o.{held.sql}") for held in self.own.columns}
        partners = {}
        for pair in plan.pairs:
            own, other = self.held(pair)
            name = f"against_{pair.name}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            partners[pair.name] = replace(other, name=name)
            if plan.is_keyed and pair in plan.keys and own.type == other.type:
                shown[pair.name] = replace(own, sql=f"coalesce({own.sql}, {other.sql})")
        values = [*shown.values(), *partners.values()]
        marks = [
            Held(OUTCOME, "", Kind.TEXT, "VARCHAR"),
            Held(DIFFERS, "", Kind.JSON, "VARCHAR[]"),
            Held(SIDE, "", Kind.TEXT, "VARCHAR"),
        ]
        columns = [replace(held, sql=f"c{n}") for n, held in enumerate([*values, *marks])]
        wanted = {"all": "true", "passing": "= 'matched'", "failing": "<> 'matched'"}[which]
        by_name, outcome = {held.name: held.sql for held in columns}, f"c{len(values)}"
        order = [by_name[name] for key in plan.keys for name in (key.name, partners[key.name].name)]
        if not plan.is_keyed or self.repeated:
            order = list(dict.fromkeys([*order, *(held.sql for held in columns)]))
        query = (
            f"FROM ({self._outcomes(values)}) outcomes({', '.join(held.sql for held in columns)}) "
            f"WHERE {'true' if which == 'all' else f'{outcome} {wanted}'}"
        )
        if most and self.rows_beyond(most):
            query = " UNION ALL ".join(
                f"({query} AND {outcome} = '{each}' ORDER BY {', '.join(order)} LIMIT {most})"
                for each in OUTCOMES[1:]
                if getattr(self.counts, each)
            )
        layout = {
            "keys": [pair.name for pair in plan.keys] if plan.is_keyed else [],
            "against": {name: held.name for name, held in partners.items()},
        }
        rows = Loaded(self.staging, f"({query})", columns, order if is_sorted else ())
        return rows, {LAYOUT: json.dumps(layout)}

    def rows_beyond(self, most: int) -> int:
        """How many differing rows come after the first so many of their outcome."""
        counts = self.counts
        repeated = sum(self._repeats[1:]) if counts.duplicated else 0
        by_outcome = counts.changed, counts.missing, counts.extra, repeated
        return sum(max(0, rows - most) for rows in by_outcome)

    def _outcomes(self, values: list[Held]) -> str:
        listed = [f"CASE WHEN {sql} THEN {text(name)} END" for name, sql in self._differs.items()]
        is_pair = "o.is_there AND a.is_there"
        differs = f"CASE WHEN {is_pair} THEN [{', '.join(listed)}] ELSE [] END::VARCHAR[]"
        outcome = (
            "CASE WHEN o.is_repeated OR a.is_repeated THEN 'duplicated' "
            "WHEN a.is_there IS NULL THEN 'missing' WHEN o.is_there IS NULL THEN 'extra' "
            f"WHEN {' OR '.join(self._differs.values()) or 'false'} THEN 'changed' "
            "ELSE 'matched' END"
        )
        side = f"CASE WHEN {is_pair} THEN 'both' WHEN o.is_there THEN 'object' ELSE 'against' END"
        items = [
            *(held.sql for held in values),
            outcome,
            f"list_filter({differs}, lambda n: n IS NOT NULL)",
            side,
        ]
        on = equal([*self.own_key, "o.copy"], [*self.other_key, "a.copy"])
        own, other = map(self._marked, "oa")
        return f"SELECT {', '.join(items)} FROM {self.joined(own, other, on, 'FULL')}"

    def _marked(self, side: str) -> str:
        """Its rows, of which those with the same key and the same `copy` are a pair."""
        rows, key = self[side]
        marks = "true AS is_there, {} AS is_repeated, {} AS copy"
        if not self._plan.is_keyed:
            # DuckDB takes no conversion that can fail in a window.
            named = ", ".join(map("{} AS {}".format, key, self.key_names))
            copy = f"row_number() OVER (PARTITION BY {', '.join(self.key_names)})"
            keyed = f"(SELECT *, {named} FROM {rows.relation} {side})"
            return f"(SELECT *, {marks.format('false', copy)} FROM {keyed})"
        query = f"SELECT *, {marks.format('false', 'NULL::VARCHAR')} FROM {self.single(side)}"
        if self.repeated:
            repeated = self.with_keys(side, self.repeated)
            query += f" UNION ALL SELECT *, {marks.format('true', text(side))} FROM {repeated}"
        return f"({query})"

    def _changes(self) -> tuple[int, int, dict[str, int]]:
        """The numbers of pairs, of those that differ, and of those that differ in each column."""
        flags = [f"d{n}" for n in range(len(self._differs))]
        tests = ["is_pair", " OR ".join(flags) or "false", *flags]
        both = self.joined(self.single("o"), self.single("a"), equal(self.own_key, self.other_key))
        pairs, changed, *by_column = self.numbers(
            f"""SELECT {", ".join(f"count_if({test})" for test in tests)}
            FROM (SELECT {", ".join([*self._differs.values(), "true"])} FROM {both})
                pairs({", ".join([*flags, "is_pair"])})"""
        )
        columns = {name: keys for name, keys in zip(self._differs, by_column, strict=True) if keys}
        return pairs, changed, columns

    @cached_property
    def _repeats(self) -> list[int]:
        """The number of repeated keys, then each side's number of rows that have one."""
        if not self.repeated:
            return [0, 0, 0]
        rows = (self.with_keys(side, self.repeated) for side in "oa")
        return list(map(self.count, [self.repeated, *rows]))
