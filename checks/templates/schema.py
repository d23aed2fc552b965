from collections.abc import Collection, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import ClassVar, Self

from pydantic import NonNegativeInt, model_validator

from checks.base.errors import CheckError
from checks.base.fields import Model, Name, Names, Text, invalid, parameter
from checks.base.language import _, first_few, gettext_noop
from checks.base.names import match_name
from checks.measure.metrics import Aggregate, Metric, Reading
from checks.sql.type_names import has_type, is_like
from checks.tables.rows import Rows
from checks.tables.table import Table
from checks.templates.base import Context, Template

_NAMES_IN_A_MESSAGE = 8

# The columns at fault, by how.
_Faults = dict[str, Collection[str]]


class Minor(Model):
    """What else is expected, though its lack is only a small fault."""

    columns: Names = []
    required: Names = []
    forbidden: Names = []
    types: dict[Name, Text] = {}
    positions: dict[Name, NonNegativeInt] = {}


class Schema(Template):
    label = gettext_noop("Schema")
    summary = gettext_noop("Columns that were added, dropped or given another type.")
    default_dimension = "consistency"
    has_a_trend = False
    is_judged_on_no_rows: ClassVar[bool] = True
    can_measure_the_past: ClassVar[bool] = False

    columns: Names = parameter(
        "columns",
        gettext_noop("Expected columns"),
        gettext_noop("With nothing filled in, it expects the names and types last accepted."),
        default=[],
    )
    required: Names = parameter("columns", gettext_noop("Columns that must be there"), default=[])
    forbidden: Names = parameter(
        "lines",
        gettext_noop("Columns that must not be there"),
        gettext_noop("One on each line. A * stands for any characters."),
        default=[],
    )
    types: dict[Name, Text] = parameter(
        "mapping",
        gettext_noop("Types"),
        gettext_noop("A kind such as integer, number, text or date, or the source's own type."),
        default={},
        max_length=2_000,
    )
    ordered: bool = parameter(
        "switch", gettext_noop("The columns must be in the order listed"), default=False
    )
    positions: dict[Name, NonNegativeInt] = parameter(
        "mapping",
        gettext_noop("Positions"),
        gettext_noop("The first column is at 0."),
        default={},
        max_length=2_000,
    )
    min_columns: NonNegativeInt | None = parameter(
        "text", gettext_noop("Fewest columns"), default=None
    )
    max_columns: NonNegativeInt | None = parameter(
        "text", gettext_noop("Most columns"), default=None
    )
    match_case: bool = parameter(
        "switch", gettext_noop("Letter case counts in the names"), default=False
    )
    minor: Minor | None = parameter(
        "yaml",
        gettext_noop("Minor faults"),
        gettext_noop("Keys such as required or types. Together their faults add 0.5 to the value."),
        default=None,
    )

    @model_validator(mode="after")
    def _has_an_order(self) -> Self:
        if self.ordered and not (self.columns or self.required):
            raise invalid("ordered", _("List the order in columns or in required."))
        return self

    @property
    def _is_declared(self) -> bool:
        """Whether the rule says what to expect, and so needs no accepted columns."""
        is_counted = self.min_columns is not None or self.max_columns is not None
        return (
            is_counted or bool(self.minor) or any(getattr(self, key) for key in Minor.model_fields)
        )

    def metric(self, rows: Rows) -> Metric:
        return Aggregate("count")

    def is_learning(self, context: Context) -> bool:
        return not self._is_declared and context.accepted_columns is None

    def interpret(self, reading: Reading, context: Context) -> Reading:
        """`details["columns"]` is what a caller stores once these columns are accepted."""
        table = context.rows.table
        details: dict[str, object] = {}
        if self._is_declared:
            faults = self._faults(table)
        else:
            details["columns"] = current = {n: info.type_name for n, info in table.columns.items()}
            if self.is_learning(context):
                return Reading(Fraction(0), reading.rows, details)
            faults = _changes(context.accepted_columns or {}, current)
        value, count = Fraction(sum(map(len, faults.values()))), len(table.columns)
        details |= faults
        most = count if self.max_columns is None else self.max_columns
        if not (self.min_columns or 0) <= count <= most:
            value, details["count"] = value + 1, count
        minor = self.minor and self.model_copy(update={**self.minor.model_dump(), "ordered": False})
        if minor and any((lesser := minor._faults(table)).values()):
            details |= {how: _both(faults[how], lesser[how]) for how in faults}
            value += Fraction(1, 2)
        return Reading(value, reading.rows, details)

    def _faults(self, table: Table) -> _Faults:
        current, dialect = table.columns, table.engine.dialect.sqlglot
        listed, required = (
            dict.fromkeys(self._as_spelt(name, current) for name in names)
            for names in (self.columns, self.required)
        )
        types = {self._as_spelt(name, current): written for name, written in self.types.items()}
        positions = {self._as_spelt(name, current): at for name, at in self.positions.items()}
        # A contract has such a rule for each column, so only what a rule asks for is gone through.
        moved = [
            n for at, n in enumerate(current if positions else ()) if positions.get(n, at) != at
        ]
        named = dict.fromkeys([*listed, *required, *types, *positions])
        order = dict.fromkeys(n for n in listed or required if self.ordered and n in current)
        pairs = zip(order, (name for name in current if name in order), strict=False)
        others = current if listed or self.forbidden else ()
        return {
            "added": [n for n in others if (listed and n not in listed) or self._forbids(n)],
            "dropped": [name for name in named if name not in current],
            "retyped": {
                name: {"from": written, "to": current[name].type_name}
                for name, written in types.items()
                if name in current and not has_type(current[name], written, dialect)
            },
            # The first alone, since one column that moves shifts all those that it passes.
            "out_of_order": [name for name, found in pairs if name != found][:1] + moved,
        }

    def _forbids(self, name: str) -> bool:
        fold = str if self.match_case else str.casefold
        return any(is_like(fold(name), fold(pattern)) for pattern in self.forbidden)

    def _as_spelt(self, typed: str, names: Collection[str]) -> str:
        if not self.match_case:
            with suppress(CheckError):
                return match_name(typed, names, what="column", where=_("the table"))
        return typed

    def describe(self, reading: Reading) -> str:
        details = reading.details
        if "added" not in details:
            return _("There are {count:,} columns, and none accepted to compare").format(
                count=len(details["columns"])
            )
        retyped = [
            _("{name} ({old} to {new})").format(name=name, old=types["from"], new=types["to"])
            for name, types in details["retyped"].items()
        ]
        changes = {
            _("added {columns}"): details["added"],
            _("dropped {columns}"): details["dropped"],
            _("retyped {columns}"): retyped,
            _("moved {columns}"): details.get("out_of_order", []),
        }
        found = _("; ").join(
            how.format(columns=first_few(names, _NAMES_IN_A_MESSAGE))
            for how, names in changes.items()
            if names
        )
        if "count" in details:
            count = _("there are {count:,}").format(count=details["count"])
            found = _("; ").join(filter(None, [found, count]))
        if not found:
            return _("The columns are as expected")
        if self._is_declared:
            return _("The columns differ from those expected: {changes}").format(changes=found)
        return _("The columns have changed: {changes}").format(changes=found)

    def suggested_name(self) -> str:
        return _("schema unchanged")


def _changes(accepted: Mapping[str, str], current: Mapping[str, str]) -> _Faults:
    return {
        "added": [name for name in current if name not in accepted],
        "dropped": [name for name in accepted if name not in current],
        "retyped": {
            name: {"from": accepted[name], "to": now}
            for name, now in current.items()
            if accepted.get(name, now) != now
        },
    }


def _both(one: Collection[str], other: Collection[str]) -> Collection[str]:
    if isinstance(one, dict) and isinstance(other, dict):
        return other | one
    return list(dict.fromkeys([*one, *other]))
