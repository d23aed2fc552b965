"""The rules that a column's profile hints at, before they have been tried on the table."""

import math
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from checks.base.columns import NUMERIC, Kind
from checks.base.language import _, ngettext
from checks.base.numbers import show
from checks.profiling.model import PLACEHOLDERS, ColumnProfile, Profile
from checks.profiling.reports import as_words

_AN_IDENTIFIER = re.compile(r"(^|_)(?i:id|key|uuid|guid|no|number)$|[a-z](Id|ID)$")
# As in 2026-01, FY2026 or load_20260131.
_A_YEAR = re.compile(r"(?<!\d)(199|20[0-4])\d")
# Fewer rows are unique, or in a list, by chance.
_ROWS_FOR_A_KEY, _ROWS_PER_LISTED_VALUE, _ROWS_FOR_A_HABIT = 100, 10, 20
# Enough to allow for an estimated count, and for one load that ran twice.
_DISTINCT_IN_A_KEY = 0.95
_MOSTLY_MISSING_PERCENT = 50


@dataclass(frozen=True)
class Candidate:
    # A rule's keys, less its name and its rows.
    keys: dict[str, Any]
    reason: str
    # What to suggest in its place if it does not hold.
    otherwise: "Candidate | None" = None


def candidates(profile: Profile, left_out: Collection[str]) -> Iterator[Candidate]:
    for column in profile.columns:
        if column.name in left_out or column.missing == profile.rows:
            continue
        is_named_as_key = bool(_AN_IDENTIFIER.search(column.name))
        pattern = _patterned(column, profile.rows)
        found = [
            _key(column, profile.rows, is_named_as_key),
            _filled(column, profile.rows),
            _listed(column, profile.rows, pattern) or pattern,
            None if is_named_as_key else _range(column, profile.rows),
        ]
        yield from filter(None, found)


def round_up(number: float) -> Decimal:
    """Away from zero, to two significant digits."""
    if not number:
        return Decimal(0)
    step = Decimal(1).scaleb(math.floor(math.log10(abs(number))) - 1)
    return (math.ceil(abs(Decimal(f"{number:.12g}")) / step) * step).copy_sign(Decimal(number))


def _key(column: ColumnProfile, rows: int, is_named_as_key: bool) -> Candidate | None:
    can_be_key = column.kind in (Kind.TEXT, Kind.UUID) or column.is_whole
    enough = 2 if is_named_as_key else _ROWS_FOR_A_KEY
    if not can_be_key or rows < enough or column.distinct < _DISTINCT_IN_A_KEY * rows:
        return None
    reason = _("It looks like a key: {distinct:,} distinct values in {rows:,} rows.")
    if column.distinct_is_estimate:
        reason = _("It looks like a key: about {distinct:,} distinct values in {rows:,} rows.")
    reason = reason.format(distinct=column.distinct, rows=rows)
    keys = {"template": "duplicates", "columns": [column.name]}
    return Candidate(keys | ({"ignore_nulls": True} if column.nulls else {}), reason)


def _filled(column: ColumnProfile, rows: int) -> Candidate | None:
    if (column.null_percent or 0) > _MOSTLY_MISSING_PERCENT:
        return None
    keys: dict[str, Any] = {"template": "nulls", "columns": [column.name]}
    if column.kind is Kind.TEXT:
        keys["null_values"] = [None, "", " ", *PLACEHOLDERS]
    if not column.missing:
        return Candidate(keys, _("It is filled in all {rows:,} rows.").format(rows=rows))
    reason = _("It is missing in {percent}% of the rows.").format(percent=show(column.null_percent))
    return Candidate(keys, reason)


def _listed(column: ColumnProfile, rows: int, otherwise: Candidate | None) -> Candidate | None:
    values = column.values
    if not values or rows - column.nulls < _ROWS_PER_LISTED_VALUE * len(values):
        return None
    if all(_A_YEAR.search(each) for each in values if each.strip() and each not in PLACEHOLDERS):
        return None
    reason = ngettext(
        "It holds only {count} value in {rows:,} rows.",
        "It holds only {count} values in {rows:,} rows.",
        len(values),
    ).format(count=len(values), rows=rows)
    return Candidate(_outliers(column, allowed=values), reason, otherwise)


def _patterned(column: ColumnProfile, rows: int) -> Candidate | None:
    if not column.pattern or rows - column.missing < _ROWS_FOR_A_HABIT:
        return None
    reason = _("Its values look like {pattern}.").format(pattern=_(column.pattern.name))
    return Candidate(_outliers(column, allowed_regex=column.pattern.regex), reason)


def bounds(low: float, high: float) -> tuple[Decimal, Decimal] | None:
    """The headroom is as wide as the range itself, but never crosses zero."""
    span = high - low
    if not span or not abs(low) + abs(high) + span <= sys.float_info.max / 2:
        return None
    return round_up(0 if low >= 0 else low - span), round_up(high + span if high > 0 else 0)


def _range(column: ColumnProfile, rows: int) -> Candidate | None:
    low, high = column.min, column.max
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        return None
    is_habit = column.kind in NUMERIC and rows - column.nulls >= _ROWS_FOR_A_HABIT
    if not (is_habit and (allowed := bounds(low, high))):
        return None
    reason = _("It runs from {low} to {high}. The bounds leave headroom.").format(
        low=as_words(low), high=as_words(high)
    )
    return Candidate(_outliers(column, min=f"{allowed[0]:f}", max=f"{allowed[1]:f}"), reason)


def _outliers(column: ColumnProfile, **test: Any) -> dict[str, Any]:
    return {"template": "outliers", "column": column.name, "ignore_nulls": True, **test}
