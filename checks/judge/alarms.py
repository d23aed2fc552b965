"""When to alert: `value = 0 or abs(change_7d) > 20%`. An alarm judges numbers and sees no SQL."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal

from checks.base.errors import suggestion_or_all
from checks.base.language import _, gettext_noop
from checks.base.numbers import Number

MEASURES = {
    "value": gettext_noop("value"),
    "percent": gettext_noop("share of rows"),
    "change_prev": gettext_noop("change from the previous period"),
    "change_1d": gettext_noop("change from 1 day earlier"),
    "change_7d": gettext_noop("change from 7 days earlier"),
    "change_avg_7d": gettext_noop("change from the 7-day mean"),
    "change_avg_30d": gettext_noop("change from the 30-day mean"),
    "diff_prev": gettext_noop("difference from the previous period"),
    "diff_1d": gettext_noop("difference from 1 day earlier"),
    "diff_7d": gettext_noop("difference from 7 days earlier"),
    "diff_avg_7d": gettext_noop("difference from the 7-day mean"),
    "diff_avg_30d": gettext_noop("difference from the 30-day mean"),
}
CHANGES = tuple(name for name in MEASURES if name.startswith("change_"))
# Each difference, with the change whose base it shares.
DIFFERENCES = {name.replace("change_", "diff_"): name for name in CHANGES}
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
}

Sensitivity = Literal["low", "medium", "high"]

_JOINER = re.compile(r" (and|or) ", re.IGNORECASE)
_CONDITION = re.compile(
    r"(?:abs ?\( ?(?P<inner>\w+) ?\)|(?P<measure>\w+)) ?(?P<operator>[<>!]=|[<>=]) ?"
    r"(?P<number>[-+]?(?:\d{1,99}(?:\.\d{0,99})?|\.\d{1,99})(?:e[-+]?\d{1,3})?) ?(?P<percent>%?)",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Condition:
    measure: str
    absolute: bool
    operator: str
    number: str

    @property
    def change(self) -> str | None:
        """The change whose base it needs, if it needs one."""
        return self.measure if self.measure in CHANGES else DIFFERENCES.get(self.measure)

    @property
    def unit(self) -> str:
        return "%" if self.measure == "percent" or self.measure in CHANGES else ""

    def holds(self, measured: Number | None) -> bool | None:
        if measured is None:
            return None
        compare = OPERATORS[self.operator]
        return compare(abs(measured) if self.absolute else measured, Fraction(self.number))

    def __str__(self) -> str:
        measure = f"abs({self.measure})" if self.absolute else self.measure
        return f"{measure} {self.operator} {self.number}{self.unit}"


@dataclass(frozen=True)
class Alarm:
    conditions: tuple[Condition, ...]
    joiner: str = "or"

    @property
    def is_dynamic(self) -> bool:
        """Whether the range comes from the rule's history, and not from conditions."""
        return not self.conditions

    @property
    def looks_back(self) -> bool:
        return self.is_dynamic or bool(self.changes)

    @property
    def measures(self) -> set[str]:
        return {condition.measure for condition in self.conditions}

    @property
    def changes(self) -> list[str]:
        """The changes whose bases it needs, for themselves or for their differences."""
        used = {condition.change for condition in self.conditions}
        return [name for name in CHANGES if name in used]

    def holds(self, measures: Mapping[str, Number | None]) -> bool | None:
        """None when the answer depends on a measure that is unknown."""
        answers = {each.holds(measures.get(each.measure)) for each in self.conditions}
        decisive = self.joiner == "or"
        if decisive in answers:
            return decisive
        return None if None in answers else not decisive

    def __str__(self) -> str:
        return f" {self.joiner} ".join(map(str, self.conditions)) or "dynamic"


@lru_cache(maxsize=1024)
def parse_alarm(text: str) -> Alarm:
    """Raises ValueError with a message for the user."""
    pieces = _JOINER.split(" ".join(text.split()))
    if "dynamic" in map(str.lower, pieces):
        if len(pieces) > 1:
            raise ValueError(_("'dynamic' stands alone. Put other conditions in a second rule."))
        return Alarm(())
    joiners = {word.lower() for word in pieces[1::2]}
    if len(joiners) > 1:
        raise ValueError(_("Join the conditions all with 'and' or all with 'or', not both."))
    return Alarm(tuple(map(_parse_condition, pieces[::2])), *joiners)


def _parse_condition(text: str) -> Condition:
    found = _CONDITION.fullmatch(text)
    if not found:
        raise ValueError(
            _(
                "'{text}' is not a condition. Write a measure, one of {operators} and a number, "
                "as in 'value > 0' or 'abs(change_7d) > 20%', or the word 'dynamic'."
            ).format(text=text, operators=" ".join(OPERATORS))
        )
    measure = (found["inner"] or found["measure"]).lower()
    if measure not in MEASURES:
        hint = suggestion_or_all(measure, MEASURES)
        raise ValueError(
            _("There is no measure '{measure}'.{hint}").format(measure=measure, hint=hint)
        )
    if measure == "value" and found["percent"]:
        raise ValueError(_("'value' takes no % sign. For a share of the rows, use 'percent'."))
    if measure in DIFFERENCES and found["percent"]:
        raise ValueError(
            _("'{measure}' takes no % sign. For a percentage, use '{change}'.").format(
                measure=measure, change=DIFFERENCES[measure]
            )
        )
    return Condition(measure, bool(found["inner"]), found["operator"], found["number"])
