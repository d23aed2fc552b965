"""GoogleSQL for the files that name no database, since Weir translates it for any source."""

import re
from collections.abc import Sequence
from decimal import Decimal

from sqlglot import exp

from checks.importers.imported import Keys, UntranslatableError, text_of
from checks.importers.thresholds import fit_outliers

DIALECT = {"dialect": "googlesql"}

# Classes, word edges, flags and the dot, which PostgreSQL does not read as RE2 does.
_DEPENDS_ON_SYNTAX = re.compile(r"\\[0-9A-Za-z]|\[:|\(\?[^:]|(?<!\\)\.|\\\\\.")


def name(column: object) -> str:
    return exp.to_identifier(text_of(column, "A column"), quoted=True).sql("bigquery")


def as_fetched(column: object) -> str:
    """For a check that the other tool judges in Python, where the spaces of a CHAR(n) count."""
    return f"AS_FETCHED({name(column)})"


def literal(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return exp.convert(value).sql("bigquery")
    if isinstance(value, int | Decimal):
        return str(value)
    if not isinstance(value, str):
        raise UntranslatableError("A value must be a number, text, true or false.")
    return exp.Literal.string(value).sql("bigquery")


def literals(values: Sequence[object]) -> str:
    return f"({', '.join(map(literal, values))})"


def comparisons(sql: str, low: object, high: object, strict: Sequence[object] = (0, 0)) -> str:
    """Empty if there is no bound."""
    bounds = {">" if strict[0] else ">=": low, "<" if strict[1] else "<=": high}
    return " AND ".join(f"{sql} {sign} {literal(b)}" for sign, b in bounds.items() if b is not None)


def on_filled_rows(column: str, condition: str) -> Keys:
    """A rule that judges the rows in which the column is not NULL."""
    keys = {"template": "row_condition", "sql": condition, "about": [column]}
    return keys | {"filter": f"{name(column)} IS NOT NULL"}


def outliers(column: str, **test: object) -> Keys:
    return {"template": "outliers", "column": column, "ignore_nulls": True} | test


def is_plain_regex(pattern: object) -> bool:
    """Whether `outliers` reads it as the database does, to which the other tools leave it."""
    return not _DEPENDS_ON_SYNTAX.search(str(pattern))


def matches(column: str, pattern: object) -> str:
    return f"SOURCE_REGEXP({name(column)}, {literal(text_of(pattern, 'A pattern'))})"


def matching(column: str, pattern: object, *, is_allowed: bool = True) -> Keys:
    """A rule that counts the values which do not match, or those which do."""
    if is_plain_regex(pattern):
        return outliers(column, **{"allowed_regex" if is_allowed else "forbidden_regex": pattern})
    return on_filled_rows(column, ("" if is_allowed else "NOT ") + matches(column, pattern))


def within(column: str, low: object, high: object, strict: Sequence[object] = (0, 0)) -> Keys:
    """A rule that counts the values beyond the bounds."""
    if not fit_outliers(low, high):
        return on_filled_rows(column, comparisons(name(column), low, high, strict))
    return outside(column, low, high, strict)


def outside(column: str, low: object, high: object, strict: Sequence[object] = (0, 0)) -> Keys:
    """The same by `outliers`, which never rounds a bound to the column's type."""
    strict_min = bool(strict[0]) and low is not None
    strict_max = bool(strict[1]) and high is not None
    return outliers(column, min=low, max=high, strict_min=strict_min, strict_max=strict_max)


def repeated_keys(columns: Sequence[str], where: str) -> str:
    """A row for each key that repeats, with its number of rows. Any dialect reads this too."""
    key = ", ".join(columns)
    return (
        f"SELECT {key}, COUNT(*) AS copies FROM ${{data()}} WHERE {where} "
        f"GROUP BY {key} HAVING COUNT(*) > 1"
    )


def percent_repeated(total: str, columns: Sequence[str], where: str) -> str:
    """An aggregate of the repeated keys, as a percentage of the rule's rows."""
    part = f"(SELECT {total} FROM ({repeated_keys(columns, where)}) AS repeated)"
    return f"SELECT COALESCE(100.0 * {part} / NULLIF(COUNT(*), 0), 0) FROM ${{data()}}"
