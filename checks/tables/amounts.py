"""A column's values as numbers, whether it holds numbers, text, or lengths of time."""

from dataclasses import dataclass

from sqlglot import exp

from checks.base.columns import NUMERIC, Kind
from checks.base.errors import CheckError
from checks.base.language import _
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.column import Column


@dataclass(frozen=True)
class Amounts:
    # Numeric columns, of which each row's value is in one at most.
    parts: list[Column]
    # True for text that is no plain number.
    no_number: Sql | None = None

    @property
    def joined(self) -> Column:
        """The parts as one column that can be sorted. Several have only floats in common."""
        first, *others = self.parts
        if not others:
            return first
        floats = [first.dialect.as_double(part.sql) for part in self.parts]
        either = exp.Coalesce(this=floats[0], expressions=floats[1:])
        return first.derived(either, Kind.FLOAT, first.dialect.stored_types[Kind.FLOAT])


def amounts_of(column: Column) -> Amounts:
    """An interval counts as its seconds."""
    column.refuse_doubt()
    engine, kind = column.engine, column.info.kind
    if kind in NUMERIC:
        return Amounts([column])
    if kind is Kind.INTERVAL:
        epoch, years = (
            exp.Extract(this=exp.Var(this=part), expression=column.sql)
            for part in ("EPOCH", "YEAR")
        )
        # In an epoch a year has 365.25 days, but in a comparison 360.
        seconds = exp.Paren(this=epoch - years * (21 * 86400 // 4))
        return Amounts([column.derived(seconds, Kind.DECIMAL, "DECIMAL")])
    if kind is Kind.TEXT:
        parts = [column.derived(*part) for part in engine.dialect.numbers_in(column.text)]
        return Amounts(parts, build.negate(engine.dialect.is_number(column.text)))
    raise column.info.refusal(_("This needs a number, but {column} is {type_name}."))


def not_numbers(column: Column) -> CheckError:
    return column.info.refusal(
        _("This needs a number, but {column} ({type_name}) holds values that are not numbers.")
    )
