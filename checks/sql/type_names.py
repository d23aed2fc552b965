"""Whether a column has the type that a user wrote."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

from checks.base.columns import NUMERIC, ColumnInfo, Kind


def has_type(column: ColumnInfo, written: str, dialect: Dialect) -> bool:
    """Whether it has any of the types between the `|`s."""
    return any(_has_type(column, each.strip(), dialect) for each in written.split("|"))


def _has_type(column: ColumnInfo, written: str, dialect: Dialect) -> bool:
    """`written` is a kind, such as integer, or one of the engine's names for a type.

    A name without a length or a precision stands for the type with any. One after `=` must be the
    engine's own spelling, in which `*` stands for any characters.
    """
    if written.startswith("="):
        return is_like(_plain(column.type_name), _plain(written[1:]))
    actual, wanted = _parsed(column.type_name, dialect), _parsed(written, dialect)
    is_whole = actual is not None and actual.is_type(*exp.DataType.INTEGER_TYPES)
    kind = Kind.INTEGER if is_whole and column.kind in NUMERIC else column.kind
    names = {kind.value, column.type_name, column.type_name.partition("(")[0]}
    names |= {"number"} if kind in NUMERIC else set()
    names |= {Kind.BOOLEAN.value} if column.takes_booleans else set()
    if _plain(written) in map(_plain, names):
        return True
    if actual is None or wanted is None or actual.this != wanted.this:
        return False
    # sqlglot gives some bare names their default precision.
    return not wanted.expressions or written.isalnum() or wanted.expressions == actual.expressions


def is_like(name: str, pattern: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(name, re.sub(r"[?[]", r"[\g<0>]", pattern))


def _parsed(name: str, dialect: Dialect) -> exp.DataType | None:
    with suppress(SqlglotError, ValueError):
        return exp.DataType.build(name, dialect=dialect)
    return None


def _plain(name: str) -> str:
    return "".join(name.casefold().split())
