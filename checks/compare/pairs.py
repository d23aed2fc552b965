"""Which column is compared with which, settled before any row is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from checks.base.columns import TEMPORAL, ColumnInfo, Kind
from checks.base.errors import CheckError, as_yaml
from checks.base.language import _
from checks.compare.nested import are_alike, is_padded, shape_of
from checks.engines.staging.kinds import (
    LENGTHS,
    NUMBERS,
    declared_digits,
    is_opaque,
    staged_kind,
)
from checks.tables.column import Column
from checks.tables.rows import Rows
from checks.time.patterns import has_time

T = TypeVar("T")

_ALIKE = (
    NUMBERS,
    TEMPORAL,
    LENGTHS | {Kind.TEXT},
    {Kind.TEXT, Kind.INET},
    {Kind.TEXT, Kind.UUID},
    {Kind.TEXT, Kind.JSON},
    {Kind.UUID, Kind.BINARY},
)
# For each cast, the kind that it gives and those that it takes besides text.
CASTS: dict[str, tuple[Kind, frozenset[Kind]]] = {
    "text": (Kind.TEXT, frozenset(Kind)),
    "number": (Kind.DECIMAL, NUMBERS),
    "float": (Kind.FLOAT, NUMBERS),
    "boolean": (Kind.BOOLEAN, NUMBERS),
    "date": (Kind.DATE, TEMPORAL | {Kind.DECIMAL}),
    "time": (Kind.TIME, TEMPORAL - {Kind.DATE} | {Kind.TIME}),
    "timestamp": (Kind.TIMESTAMP, TEMPORAL),
    "second": (Kind.TIMESTAMP, TEMPORAL),
    "millisecond": (Kind.TIMESTAMP, TEMPORAL),
    "interval": (Kind.INTERVAL, LENGTHS),
    "json": (Kind.JSON, frozenset({Kind.JSON})),
}


@dataclass(frozen=True, eq=False)
class Pair:
    own: Column
    other: Column
    cast: str | None = None
    tolerance: Decimal | None = None

    @property
    def name(self) -> str:
        return self.own.info.name

    @property
    def sides(self) -> tuple[Column, Column]:
        return self.own, self.other

    @property
    def kinds(self) -> set[Kind]:
        """As they are stored. A column that holds nothing has none."""
        return {staged_kind(each.info) for each in self.sides if not each.info.is_blank}

    @property
    def is_padded(self) -> bool:
        return any(map(is_padded, self.sides))

    @property
    def is_printed_alike(self) -> bool:
        """Whether the same text, from one engine, surely stands for the same value."""
        if Kind.JSON in self.kinds:  # An array with nothing in it prints as {}.
            return len({each.info.type_name.endswith("]") for each in self.sides}) == 1
        return len(self.kinds) < 2 or not self.kinds & {Kind.BINARY, Kind.INSTANT}

    @property
    def is_comparable(self) -> bool:
        """Whether the two types have a meaning in common, with no cast."""
        if any(each.info.is_blank for each in self.sides):
            return True
        if any(is_opaque(each.info) for each in self.sides):
            one, two = (type(each.engine) for each in self.sides)
            types = {each.info.type_name.partition("(")[0] for each in self.sides}
            return len(types) == 1 and (issubclass(one, two) or issubclass(two, one))
        if self.kinds == {Kind.JSON}:
            return are_alike(*map(shape_of, self.sides))
        return len(self.kinds) < 2 or any(self.kinds <= alike for alike in _ALIKE)

    @property
    def likely_cast(self) -> str:
        """The cast that most likely makes them comparable."""
        typed = self.kinds - {Kind.TEXT}
        fitting = (n for n, (result, taken) in CASTS.items() if typed <= taken and result in typed)
        return next(fitting, "timestamp" if Kind.INSTANT in typed else "text")

    def check(self) -> None:
        own, other = (f"{each.info.name} ({each.info.type_name})" for each in self.sides)
        kinds = self.kinds
        if self.cast:
            result, taken = CASTS[self.cast]
            if refused := kinds - taken - {Kind.TEXT}:
                raise CheckError(
                    _("{name} cannot be cast from {kind} to {cast}.").format(
                        name=self.name, kind=_word_for(min(refused)), cast=self.cast
                    )
                )
            kinds = {result}
        elif not self.is_comparable:
            doubt = self.own.info.doubt or self.other.info.doubt
            raise CheckError(
                _(
                    "{own} cannot be compared with {other} as it is. Give it a cast, as in cast: "
                    "{{{name}: {cast}}}. {doubt}"
                )
                .format(
                    own=own,
                    other=other,
                    name=as_yaml(self.name),
                    cast=self.likely_cast,
                    doubt=doubt,
                )
                .strip()
            )
        is_measured = kinds <= NUMBERS or kinds <= TEMPORAL or kinds & LENGTHS
        if self.tolerance is not None and not is_measured:
            raise CheckError(
                _("A tolerance needs numbers or times, but there is {column}.").format(column=own)
            )


@dataclass(frozen=True)
class Plan:
    own: Rows
    other: Rows
    # With no keys given, every compared column is one, and rows may repeat.
    keys: Sequence[Pair]
    values: Sequence[Pair]
    is_keyed: bool

    @classmethod
    def of(
        cls,
        own: Rows,
        other: Rows,
        keys: Sequence[str],
        columns: Sequence[str],
        ignore: Sequence[str],
        cast: Mapping[str, str],
        tolerance: Mapping[str, Decimal],
    ) -> "Plan":
        keys = list(dict.fromkeys(own[name].info.name for name in keys))
        listed = [own[name].info.name for name in columns] or list(own.table.columns)
        left_out = {*keys, *_ignored(ignore, own, other)}
        values = [name for name in dict.fromkeys(listed) if name not in left_out]
        if inside := left_out - {*keys, *listed, *own.table.columns}:
            raise CheckError(
                _("{field} cannot be ignored alone. List the fields to compare instead.").format(
                    field=min(inside)
                )
            )
        casts = _by_column(cast, own, [*keys, *values])
        tolerances = _by_column(tolerance, own, [*keys, *values])
        if not keys and not values:
            raise CheckError(_("Every column is ignored, so there is nothing to compare."))
        if on_key := tolerances.keys() & set(keys or values):
            raise CheckError(
                _("{key} cannot have a tolerance: rows are paired by it.").format(key=min(on_key))
            )

        def pair(name: str) -> Pair:
            made = Pair(own[name], _partner(name, other), casts.get(name), tolerances.get(name))
            made.check()
            return made

        if keys:
            return cls(own, other, list(map(pair, keys)), list(map(pair, values)), is_keyed=True)
        return cls(own, other, list(map(pair, values)), [], is_keyed=False)

    @property
    def pairs(self) -> list[Pair]:
        return [*self.keys, *self.values]

    def own_columns(self, *, every: bool) -> list[Column]:
        if every:
            fields = [pair.name for pair in self.pairs if pair.name not in self.own.table.columns]
            return [self.own[name] for name in [*self.own.table.columns, *fields]]
        return [pair.own for pair in self.pairs]

    @property
    def other_columns(self) -> list[Column]:
        return [pair.other for pair in self.pairs]

    @property
    def not_compared(self) -> list[str]:
        """The columns of either side whose values nothing looked at, the object's first."""
        own, other = ({pair.sides[side].info.name for pair in self.pairs} for side in (0, 1))
        left_out = [name for name in self.own.table.columns if name not in own]
        named = {name.casefold() for name in left_out}
        rest = (name for name in self.other.table.columns if name not in other)
        return [*left_out, *(name for name in rest if name.casefold() not in named)]

    @property
    def is_part_against_whole(self) -> bool:
        is_one_table = self.other.selection.table and not has_time(self.other.selection.table)
        return bool(is_one_table) and self.other.where is None and self.own.where is not None

    def schema_differences(self) -> dict[str, Any]:
        own, other = self.own.table.columns, self.other.table.columns
        by_folded = {name.casefold(): column for name, column in other.items()}
        partners = {name: other.get(name) or by_folded.get(name.casefold()) for name in own}
        paired = {partner.name for partner in partners.values() if partner}
        return {
            "only_in_object": [name for name, partner in partners.items() if not partner],
            "only_in_against": [name for name in other if name not in paired],
            "retyped": {
                name: {"object": own[name].type_name, "against": partner.type_name}
                for name, partner in partners.items()
                if partner and _is_retyped(own[name], partner)
            },
        }


def _word_for(kind: Kind) -> str:
    return _("exact number") if kind is Kind.DECIMAL else _(kind)


def _is_retyped(one: ColumnInfo, other: ColumnInfo) -> bool:
    """More than two engines' words for one type."""
    sizes = {declared_digits(each.type_name) for each in (one, other)} - {None}
    is_known = not (one.is_blank or other.is_blank)
    return is_known and (staged_kind(one) is not staged_kind(other) or len(sizes) > 1)


def _partner(name: str, other: Rows) -> Column:
    try:
        return other[name]
    except CheckError as error:
        raise CheckError(
            _("{error} Rename the other side's column, or ignore this one.").format(error=error)
        ) from None


def _ignored(names: Sequence[str], own: Rows, other: Rows) -> list[str]:
    """A name that only the other side has is fine; one that neither has is a slip."""
    here, there = ({name.casefold() for name in side.table.columns} for side in (own, other))
    return [own[n].info.name for n in names if n.casefold() in here or n.casefold() not in there]


def _by_column(given: Mapping[str, T], own: Rows, compared: Sequence[str]) -> dict[str, T]:
    found = {own[name].info.name: option for name, option in given.items()}
    if idle := found.keys() - set(compared):
        raise CheckError(
            _("{column} has a cast or a tolerance, but is not compared.").format(column=min(idle))
        )
    return found
