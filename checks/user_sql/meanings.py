"""What GoogleSQL means by the functions that some engine lacks or reads differently.

Each is rewritten in plainer GoogleSQL, on which all engines agree.
"""

import re
from functools import cache

from sqlglot import exp, parse_one

from checks.sql import build
from checks.sql.build import Sql

# Parts are named as sqlglot names a call's arguments.
_START = """CASE WHEN @start > 0 THEN @start WHEN @start < 0 AND LENGTH(@this) + @start >= 0
    THEN LENGTH(@this) + @start + 1 WHEN @start IS NOT NULL THEN 1 END"""
_RIGHT = "SUBSTR(@this, CASE WHEN LENGTH(@this) <= {0} THEN 1 ELSE LENGTH(@this) - {0} + 1 END)"
_CALLS: dict[type[Sql], str] = {
    exp.Left: "SUBSTR(@this, 1, @expression)",
    exp.Right: _RIGHT.format("@expression"),
    exp.StartsWith: "SUBSTR(@this, 1, LENGTH(@expression)) = @expression",
    exp.EndsWith: _RIGHT.format("LENGTH(@expression)") + " = @expression",
}
# Half goes away from zero. Engines send a float's to the even neighbour.
_ROUNDED = "SIGN(@this) * FLOOR(ABS(@this) * POW(10, @decimals) + 0.5) / POW(10, @decimals)"
# The text that can be cast. Engines would round '1.5', take '2026' for a date and 'no' for false.
_DATE = "^ *[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}"
_CASTABLE = {
    exp.DType.BIGINT: "^ *[-+]?[0-9]+ *$",
    exp.DType.BOOLEAN: "(?i)^(true|false)$",
    exp.DType.DATE: f"{_DATE} *$",
    exp.DType.TIMESTAMP: _DATE,
    exp.DType.TIMESTAMPTZ: _DATE,
}
_TEXT = exp.DataType.TEXT_TYPES
_WILDCARDS = {"%": ".*", "_": "."}


def plainer(node: Sql) -> Sql:
    """The same meaning, or the node itself. Types count where they are known."""
    if template := _CALLS.get(type(node)):
        return filled(template, **node.args)
    return _of_text(node) or _of_numbers(node) or node


def _of_text(node: Sql) -> Sql | None:
    if isinstance(node, exp.RawString):
        return build.text(node.name)
    if isinstance(node, exp.Cast) and node.this.is_type("boolean") and node.to.is_type("text"):
        return filled("CASE WHEN @this THEN 'true' WHEN NOT @this THEN 'false' END", **node.args)
    if isinstance(node, exp.TryCast) and node.this.is_type(*_TEXT) and node.to.this in _CASTABLE:
        fits = exp.RegexpLike(this=node.this.copy(), expression=build.text(_CASTABLE[node.to.this]))
        return _cast_of(build.when(fits, node.this.copy()), node)
    if (
        isinstance(node, exp.Substring)
        and (start := node.args.get("start"))
        and not (start.is_int and start.to_py() > 0)
    ):
        moved = node.copy()
        moved.set("start", filled(_START, **node.args))
        return moved
    is_like = isinstance(node, exp.Like) and node.expression.is_string
    # Engines differ over letter case and over the backslash.
    if is_like and any(char.isalpha() or char == "\\" for char in node.expression.name):
        found = exp.RegexpLike(this=node.this, expression=_as_regex(node.expression.name))
        return exp.Paren(this=build.negate(found) if node.args.get("negate") else found)
    if isinstance(node, exp.In) and (unnest := node.args.get("unnest")):
        items = unnest.expressions[0]
        if isinstance(items, exp.Array) and not items.find(exp.Query):
            return exp.Paren(this=build.is_in(node.this, items.expressions))
    return None


def _as_regex(like: str) -> Sql:
    pieces = re.findall(r"\\?.", like, re.DOTALL)
    body = "".join(
        _WILDCARDS.get(each) or re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", each[-1]) for each in pieces
    )
    return build.text(rf"(?s)^{body}\z")


def _of_numbers(node: Sql) -> Sql | None:
    if isinstance(node, exp.Greatest | exp.Least):
        lacks_one = build.any_of(
            *(build.is_null(exp.Paren(this=each.copy())) for each in node.iter_expressions())
        )
        return build.when(lacks_one, exp.Null(), node.copy())
    if isinstance(node, exp.Round) and node.this.is_type("double"):
        return filled(
            _ROUNDED, this=node.this, decimals=node.args.get("decimals") or build.number(0)
        )
    if isinstance(node, exp.Cast) and node.to.is_type("decimal") and not node.to.expressions:
        return type(node)(this=node.this, to=exp.DataType.build("DECIMAL(38, 9)"))
    if (
        isinstance(node, exp.Cast)
        and node.to.is_type(*exp.DataType.INTEGER_TYPES)
        and node.this.is_type(*exp.DataType.REAL_TYPES)
    ):
        whole = "IF(@this = FLOOR(@this), @this, SIGN(@this) * FLOOR(ABS(@this) + 0.5))"
        return _cast_of(filled(whole, this=node.this), node)
    return None


def _cast_of(value: Sql, cast: exp.Cast) -> Sql:
    """The same cast, of another value of the same type."""
    value.type = cast.this.type
    return type(cast)(**cast.args | {"this": value})


def filled(template: str, **parts: Sql) -> Sql:
    """GoogleSQL, in which `@name` stands for a part."""

    def fill(node: Sql) -> Sql:
        if not isinstance(node, exp.Parameter):
            return node
        part = exp.Paren(this=parts[node.name].copy())
        part.type = part.this.type
        return part

    return exp.Paren(this=_parsed(template).transform(fill))


@cache
def _parsed(template: str) -> Sql:
    return parse_one(template, dialect="bigquery")
