import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import ClassVar, Self

from pydantic import model_validator

from checks.base.errors import CheckError
from checks.base.fields import Name, Names, invalid, parameter
from checks.base.language import _, first_few, gettext_noop
from checks.base.names import match_name
from checks.measure.metrics import Aggregate, Metric, Reading
from checks.sql.type_names import has_type
from checks.tables.rows import Rows
from checks.tables.table import Table
from checks.templates.base import Context, Template

_NAMES_IN_A_MESSAGE = 8

# The columns at fault, by how.
_Faults = dict[str, Collection[str]]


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
    types: dict[Name, Name] = parameter(
        "mapping",
        gettext_noop("Types"),
        gettext_noop("A kind such as integer, number, text or date, or the source's own type."),
        default={},
        max_length=2_000,
    )
    ordered: bool = parameter(
        "switch", gettext_noop("The columns must be in the order listed"), default=False
    )

    @model_validator(mode="after")
    def _has_an_order(self) -> Self:
        if self.ordered and not (self.columns or self.required):
            raise invalid("ordered", _("List the order in columns or in required."))
        return self

    @property
    def _is_declared(self) -> bool:
        """Whether the rule says what to expect, and so needs no accepted columns."""
        return bool(self.columns or self.required or self.forbidden or self.types)

    def metric(self, rows: Rows) -> Metric:
        return Aggregate("count")

    def is_learning(self, context: Context) -> bool:
        return not self._is_declared and context.accepted_columns is None

    def interpret(self, reading: Reading, context: Context) -> Reading:
        """`details["columns"]` is what a caller stores once these columns are accepted."""
        table = context.rows.table
        current = {name: info.type_name for name, info in table.columns.items()}
        if self.is_learning(context):
            return Reading(Fraction(0), reading.rows, {"columns": current})
        if self._is_declared:
            faults = self._faults(table)
        else:
            faults = _changes(context.accepted_columns or {}, current)
        value = Fraction(sum(map(len, faults.values())))
        return Reading(value, reading.rows, {"columns": current, **faults})

    def _faults(self, table: Table) -> _Faults:
        current, dialect = table.columns, table.engine.dialect.sqlglot
        listed, required = (
            list(dict.fromkeys(_as_spelt(name, current) for name in names))
            for names in (self.columns, self.required)
        )
        types = {_as_spelt(name, current): written for name, written in self.types.items()}
        order = [name for name in listed or required if name in current] if self.ordered else []
        pairs = zip(order, (name for name in current if name in order), strict=True)
        return {
            "added": [n for n in current if (listed and n not in listed) or self._forbids(n)],
            "dropped": [n for n in dict.fromkeys([*listed, *required, *types]) if n not in current],
            "retyped": {
                name: {"from": written, "to": current[name].type_name}
                for name, written in types.items()
                if name in current and not has_type(current[name], written, dialect)
            },
            # The first alone, since one column that moves shifts all those that it passes.
            "out_of_order": [name for name, found in pairs if name != found][:1],
        }

    def _forbids(self, name: str) -> bool:
        patterns = (re.sub(r"[?[]", r"[\g<0>]", each.casefold()) for each in self.forbidden)
        return any(fnmatchcase(name.casefold(), pattern) for pattern in patterns)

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


def _as_spelt(typed: str, names: Collection[str]) -> str:
    with suppress(CheckError):
        return match_name(typed, names, what="column", where=_("the table"))
    return typed
