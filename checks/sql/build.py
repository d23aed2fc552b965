"""Small builders for sqlglot trees.

Unlike sqlglot's own they neither parse nor copy, so a node may stand in several trees. An engine
copies a tree once, when it renders it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from sqlglot import exp

Sql = exp.Expr

COMPARISONS: dict[str, type[exp.Expr]] = {
    "=": exp.EQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}


def name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text, quoted=True)


def column(table: str, column_name: str) -> Sql:
    return exp.Column(this=name(column_name), table=name(table))


def text(value: str) -> Sql:
    return exp.Literal.string(value)


def number(value: int) -> Sql:
    return exp.Literal.number(value)


def call(function: str, *arguments: Sql) -> Sql:
    """A call written exactly so, for a function that one engine has. Prefer a typed node."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def cast(value: Sql, to: exp.DType | str) -> Sql:
    """sqlglot translates a `DType` for each engine. A type's name is written exactly so."""
    return exp.Cast(this=value, to=type_named(to) if isinstance(to, str) else exp.DataType(this=to))


def type_named(type_name: str) -> Sql:
    return exp.DataType(this=exp.DType.USERDEFINED, kind=type_name)


def replaced(value: Sql, replacements: Mapping[str, str]) -> Sql:
    for old, new in replacements.items():
        value = exp.Replace(this=value, expression=text(old), replacement=text(new))
    return value


def substring(value: Sql, start: int | Sql, length: int | Sql | None = None) -> Sql:
    """The first character is at 1."""
    count = None if length is None else exp.convert(length)
    return exp.Substring(this=value, start=exp.convert(start), length=count)


def is_true(condition: Sql) -> Sql:
    """False where the condition is NULL."""
    return exp.Coalesce(this=condition, expressions=[exp.false()])


def alias(value: Sql, as_name: str) -> Sql:
    return exp.Alias(this=value, alias=name(as_name))


def compare(left: Sql, operator: str, right: Sql) -> Sql:
    return COMPARISONS[operator](this=left, expression=right)


def plus(*terms: Sql) -> Sql:
    return _chain(exp.Add, terms)


def minus(left: Sql, right: Sql) -> Sql:
    return _chain(exp.Sub, [left, right])


def times(*factors: Sql) -> Sql:
    return _chain(exp.Mul, factors)


def is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


def is_in(value: Sql, options: list[Sql]) -> Sql:
    if len(options) == 1:
        return compare(value, "=", options[0])
    return exp.In(this=value, expressions=options) if options else exp.false()


def negate(condition: Sql) -> Sql:
    return exp.Not(this=exp.Paren(this=condition))


def all_of(*conditions: Sql | None) -> Sql | None:
    """None stands for no condition at all."""
    present = [condition for condition in conditions if condition is not None]
    return _chain(exp.And, present, exp.Connector) if present else None


def both(first: Sql, *others: Sql | None) -> Sql:
    return all_of(first, *others) or first


def any_of(*conditions: Sql | None) -> Sql:
    present = [condition for condition in conditions if condition is not None]
    return _chain(exp.Or, present, exp.Connector) if present else exp.false()


def when(condition: Sql, value: Sql, otherwise: Sql | None = None) -> Sql:
    return exp.Case(ifs=[exp.If(this=condition, true=value)], default=otherwise)


def only(value: Sql, condition: Sql | None) -> Sql:
    """The value where the condition holds, and NULL, which aggregates pass over, elsewhere."""
    return value if condition is None else when(condition, value)


def count(condition: Sql | None = None) -> Sql:
    return exp.Count(this=exp.Star() if condition is None else when(condition, number(1)))


def select(
    items: Iterable[Sql], relation: Sql, where: Sql | None = None, group: Iterable[Sql] = ()
) -> exp.Select:
    keys = list(group)
    return exp.Select(
        expressions=list(items),
        from_=exp.From(this=relation),
        where=None if where is None else exp.Where(this=where),
        group=exp.Group(expressions=keys) if keys else None,
    )


def order(item_name: str, *, descending: bool = False) -> Sql:
    """By an item of the select list. NULL sorts lowest, which MySQL and Hive need no words for."""
    item = exp.Column(this=name(item_name))
    return exp.Ordered(this=item, desc=descending, nulls_first=not descending)


def subquery(query: Sql, as_name: str) -> Sql:
    return exp.Subquery(this=query, alias=exp.TableAlias(this=name(as_name)))


def _chain(operator: type[Sql], operands: Sequence[Sql], bracketed: type[Sql] = exp.Binary) -> Sql:
    if len(operands) == 1:
        return operands[0]
    wrapped = [exp.Paren(this=each) if isinstance(each, bracketed) else each for each in operands]
    return reduce(lambda left, right: operator(this=left, expression=right), wrapped)
