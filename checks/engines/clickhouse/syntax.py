"""Where sqlglot would write SQL that ClickHouse reads with another meaning.

ClickHouse's own functions count bytes, know only ASCII letters, and give 0 for no rows. What a
user typed keeps its meaning, except that an aggregate of no rows is NULL there too.
"""

from collections.abc import Callable

from sqlglot import exp
from sqlglot.dialects.clickhouse import ClickHouse
from sqlglot.generators.clickhouse import ClickHouseGenerator

from checks.engines.clickhouse.user_sql import AS_TYPED
from checks.sql.build import Sql

TIMESTAMP = "DateTime64(6, 'UTC')"

Writer = Callable[[ClickHouseGenerator, Sql], str]

# Date starts in 1970, and DateTime has no fractions of a second.
_WIDER = {
    exp.DType.DATE: "Date32",
    **dict.fromkeys([exp.DType.TIMESTAMP, exp.DType.TIMESTAMPTZ, exp.DType.DATETIME], TIMESTAMP),
}


def _or_null(name: str) -> Writer:
    return lambda self, call: self.func(f"{name}OrNull", call.this, *call.expressions)


def _in_characters(name: str, *parts: str) -> Writer:
    def write(self: ClickHouseGenerator, call: Sql) -> str:
        function = name if call.meta.get(AS_TYPED) else f"{name}UTF8"
        return self.func(function, *map(call.args.get, parts), normalize=False)

    return write


def _length(self: ClickHouseGenerator, call: Sql) -> str:
    """Its own has no type in common with a negative number or a float."""
    own = ClickHouseGenerator.TRANSFORMS[exp.Length](self, call)
    return own if call.meta.get(AS_TYPED) else f"toInt32({own})"


class _Generator(ClickHouseGenerator):
    TRANSFORMS = {
        **ClickHouseGenerator.TRANSFORMS,
        **{kind: _or_null(kind.key) for kind in (exp.Sum, exp.Avg, exp.Min, exp.Max)},
        exp.Length: _length,
        exp.Lower: _in_characters("lower", "this"),
        exp.Upper: _in_characters("upper", "this"),
        exp.Substring: _in_characters("substring", "this", "start", "length"),
        exp.StrPosition: _in_characters("position", "this", "substr", "position"),
        exp.BitwiseAnd: lambda self, e: self.func("bitAnd", e.this, e.expression),
        exp.BitwiseRightShift: lambda self, e: self.func("bitShiftRight", e.this, e.expression),
    }

    def datatype_sql(self, expression: exp.DataType) -> str:
        if expression.this is exp.DType.USERDEFINED:
            return expression.text("kind")
        if expression.this in _WIDER and expression.args.get("nullable") is None:
            return f"Nullable({_WIDER[expression.this]})"
        return super().datatype_sql(expression)


class WeirClickHouse(ClickHouse):
    Generator = _Generator
