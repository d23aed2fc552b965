"""An expectation's `row_condition` as a filter, from its text or from the objects of 1.x."""

import re
from decimal import Decimal

from checks.importers.conditions import literal, literals, name
from checks.importers.imported import UntranslatableError, keys_of, list_of

_WRITTEN = re.compile(
    r"""col\("(?P<column>[^"]+)"\)\s*(?:(?P<filled>(?i:\.notnull\(\)))|(?P<sign>[<>=!]=|[<>])\s*"""
    r"""(?:(?P<number>[-+]?\d{1,40}(?:\.\d*)?(?:[eE][-+]?\d\d?)?)"""
    r"""|(?:date\()?(?P<quote>["'])(?P<text>[^"']+)(?P=quote)\)?))"""
)
_SIGNS = {"==": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NOT_FOR_SQL = "This row_condition is not one that Great Expectations can run on a database."


def as_filter(condition: object) -> str:
    if isinstance(condition, str):
        return _from_text(condition.strip())
    keys = keys_of(condition, "row_condition")
    kind, sign, parts = keys.get("type"), str(keys.get("operator")), keys.get("conditions")
    if kind in ("and", "or") and isinstance(parts, list) and parts:
        return f" {kind.upper()} ".join(f"({as_filter(each)})" for each in parts)
    if kind == "nullity":
        return f"{_column(keys.get('column'))} IS {'' if keys.get('is_null') else 'NOT '}NULL"
    if kind == "comparison" and sign in ("IN", "NOT_IN"):
        values = literals(list_of(keys.get("parameter"), "parameter"))
        return f"{_column(keys.get('column'))} {sign.replace('_', ' ')} {values}"
    if kind == "comparison" and sign in _SIGNS:
        return f"{_column(keys.get('column'))} {_SIGNS[sign]} {literal(keys.get('parameter'))}"
    if kind == "column_comparison" and sign in _SIGNS:
        return f"{_column(keys.get('column'))} {_SIGNS[sign]} {_column(keys.get('other_column'))}"
    raise UntranslatableError(_NOT_FOR_SQL)


def _column(column: object) -> str:
    return name(keys_of(column, "column").get("name"))


def _from_text(condition: str) -> str:
    if not (found := _WRITTEN.fullmatch(condition)):
        raise UntranslatableError(_NOT_FOR_SQL)
    if found["filled"]:
        return f"{name(found['column'])} IS NOT NULL"
    value = Decimal(found["number"]) if found["number"] else found["text"]
    return f"{name(found['column'])} {_SIGNS[found['sign']]} {literal(value)}"
