"""Two sides' rows in staging, and their keys.

Staging does not know how many rows a side has, so each join here has its smaller side on the right.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from checks.compare.meaning import Form, form_of
from checks.compare.pairs import Pair
from checks.engines.staging.database import Held, Loaded


class Sides:
    """They are called `o` and `a` in SQL."""

    def __init__(self, keys: Sequence[Pair], own: Loaded, other: Loaded) -> None:
        self.own, self.other, self.staging = own, other, own.staging
        self.own_key: list[str] = []
        self.other_key: list[str] = []
        # Where each key column's parts begin.
        self.key_starts: dict[Pair, int] = {}
        for pair in keys:
            self.key_starts[pair], form = len(self.own_key), self.form(pair, is_key=True)
            self.own_key += form.own
            self.other_key += form.other
        self.key_names = [f"k{n}" for n in range(len(self.own_key))]

    def __getitem__(self, side: str) -> tuple[Loaded, list[str]]:
        """Its rows and its key."""
        return (self.own, self.own_key) if side == "o" else (self.other, self.other_key)

    def held(self, pair: Pair) -> tuple[Held, Held]:
        own, other = self.own[pair.name], self.other[pair.other.info.name]
        return replace(own, sql=f"o.{own.sql}"), replace(other, sql=f"a.{other.sql}")

    def form(self, pair: Pair, *, is_key: bool) -> Form:
        return form_of(self.staging, pair, *self.held(pair), is_key=is_key)

    def keys(self, side: str, rows: str | None = None, *more: str) -> str:
        """A query for the key of each of a side's rows, or of some of them, and for more items."""
        loaded, key = self[side]
        named = map("{} AS {}".format, key, self.key_names)
        return f"(SELECT {', '.join([*named, *more])} FROM {rows or loaded.relation} {side})"

    def with_keys(self, side: str, keys: str, how: str = "SEMI") -> str:
        """A side's rows that have one of the keys, or for ANTI those that have none."""
        rows, key = self[side]
        on = equal(key, [f"listed.{name}" for name in self.key_names])
        return f"(SELECT {side}.* FROM {rows.relation} {side} {how} JOIN {keys} listed ON {on})"

    def joined(self, own: str, other: str, on: str, how: str = "") -> str:
        """Some rows of each side."""
        sides = [f"{own} o", f"{other} a"]
        larger, smaller = sides if self.sizes[0] >= self.sizes[1] else sides[::-1]
        return f"{larger} {how} JOIN {smaller} ON {on}"

    @cached_property
    def sizes(self) -> tuple[int, int]:
        return self.own.count(), self.other.count()

    @cached_property
    def repeated(self) -> str | None:
        """A table of the keys that either side has more than once, if there are any."""
        names, found = ", ".join(self.key_names), []
        for keys in map(self.keys, "oa"):
            # To sort hashes takes half as long as to group keys. They only say where to look.
            hashes = self.staging.keep(
                f"SELECT h FROM (SELECT hash({names}) AS h FROM {keys}) "
                "QUALIFY h = lag(h) OVER (ORDER BY h)"
            )
            if self.count(hashes):
                found.append(
                    f"SELECT {names} FROM {keys} SEMI JOIN {hashes} ON hash({names}) = h "
                    f"GROUP BY {names} HAVING count(*) > 1"
                )
        return self.staging.keep(" UNION ".join(found)) if found else None

    def single(self, side: str) -> str:
        """Its rows without those of repeated keys, which would multiply in a join."""
        if self.repeated:
            return self.with_keys(side, self.repeated, "ANTI")
        return self[side][0].relation

    def count(self, relation: str) -> int:
        return self.numbers(f"SELECT count(*) FROM {relation}")[0]

    def numbers(self, sql: str) -> list[int]:
        return [int(cell or 0) for cell in self.staging.one(sql)]


def equal(one: Sequence[str], other: Sequence[str]) -> str:
    parts = zip(one, other, strict=True)
    return " AND ".join(f"({left}) IS NOT DISTINCT FROM ({right})" for left, right in parts)
