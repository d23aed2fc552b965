"""The generic tests of dbt, dbt_utils and dbt_expectations that a template can stand for.

Each function takes its macro's arguments. The value of the rule that it gives is dbt's number of
failures, unless the test fails on any. A rule that brings its own alarm is for such tests only.
A condition is written as the macro writes it, so the database judges both in the same way.
"""

import re
from functools import partial
from typing import Any

from checks.importers import conditions
from checks.importers.dbt.data_test import DataTest, NeedsCompiledSqlError
from checks.importers.imported import Keys, Translator, all_of, enclosed
from checks.importers.thresholds import Zone, fit_outliers, is_number, number

_NAME = re.compile(r'(?!\d)(\w+)|"([^".]+)"|`([^`.]+)`')
_TEXT = re.compile(r"'((?!hive_)(?:[^'\\]|'')*)'")
_OR = re.compile(r"\bor\b", re.IGNORECASE)
MINUTES_IN = {"minute": 1, "hour": 60, "day": 24 * 60, "week": 7 * 24 * 60}


def column_in(sql: object) -> str | None:
    """None for an expression, which dbt takes wherever it takes a column."""
    found = _NAME.fullmatch(str(sql).strip())
    return found[found.lastindex or 0] if found else None


def _column(sql: object) -> str:
    if not (name := column_in(sql)):
        raise NeedsCompiledSqlError
    return name


def _require(holds: object) -> None:
    if not holds:
        raise NeedsCompiledSqlError


def _condition(sql: str, column: str | None = None) -> Keys:
    """Rows for which it is not true."""
    about = {"about": [name]} if column and (name := column_in(column)) else {}
    return {"template": "row_condition", "sql": sql} | about


def _never_false(sql: str, column: str | None = None) -> Keys:
    """dbt's `where not (...)` lets a NULL through."""
    return _condition(f"coalesce({enclosed(sql)}, true)", column)


def _literals(values: list[Any], quote: object) -> list[str]:
    _require(isinstance(values, list) and values)
    return [f"'{each}'" if quote else str(each) for each in values]


def _plain(literals: list[str]) -> list[str] | None:
    """The values, if SQL reads each as a constant."""
    values = []
    for literal in literals:
        if found := _TEXT.fullmatch(literal):
            values.append(found[1].replace("''", "'"))
        elif is_number(literal) or literal.lower() in ("true", "false"):
            values.append(literal.lower())
        else:
            return None
    return values


def not_null(test: DataTest, column_name: str) -> Keys:
    if name := column_in(column_name):
        return {"template": "nulls", "columns": [name]}
    return _condition(f"not ({column_name} is null)")


def _always_null(test: DataTest, column_name: str) -> Keys:
    return _condition(f"{column_name} is null", column_name)


def _repeated(test: DataTest, columns: list[str], left_out: str | None = None) -> Keys:
    """dbt counts the keys that repeat. `left_out` is `any` or `all` of a key's parts being NULL."""
    _require(isinstance(columns, list) and columns)
    names, parts = list(map(column_in, columns)), ", ".join(map(str, columns))
    joiner = " or " if left_out == "any" else " and "
    kept = f"not ({joiner.join(f'{each} is null' for each in columns)})" if left_out else None
    if test.fails_on_any and all(names):
        keys: Keys = {"template": "duplicates", "columns": names}
        if left_out == "any" or (left_out and len(names) == 1):
            return keys | {"ignore_nulls": True}
        return keys | {"filter": kept}
    sql = f"select {parts} from ${{data()}} group by {parts} having count(*) > 1"
    about = list(filter(None, names))
    keys = {"template": "sql_assertion", "sql": sql, "filter": kept}
    return keys | {"about": about, "dimension": "uniqueness"}


def unique(test: DataTest, column_name: str) -> Keys:
    return _repeated(test, [column_name], "any")


def _unique_combination(
    test: DataTest, combination_of_columns: list[str], quote_columns: bool = False
) -> Keys:
    _require(test.fails_on_any or not quote_columns)
    keys = _repeated(test, combination_of_columns)
    _require(keys["template"] == "duplicates" or not quote_columns)
    return keys


def _compound_unique(
    test: DataTest,
    column_list: list[str],
    quote_columns: bool = False,
    ignore_row_if: str = "all_values_are_missing",
) -> Keys:
    left_out = {"all_values_are_missing": "all", "any_value_is_missing": "any"}.get(ignore_row_if)
    _require(left_out and not quote_columns)
    return _repeated(test, column_list, left_out)


def _listed(key: str, column_name: str, literals: list[str], *, judges_nulls: bool) -> Keys:
    """Rows whose value is not `allowed`, or is `forbidden`."""
    name, values = column_in(column_name), _plain(literals)
    if name and values:
        return conditions.outliers(name, **{key: values}, ignore_nulls=not judges_nulls)
    sql = f"{column_name} {'in' if key == 'allowed' else 'not in'} ({', '.join(literals)})"
    return (_condition if judges_nulls else _never_false)(sql, column_name)


def _distinct_listed(
    key: str, test: DataTest, column_name: str, values: list[Any], quote: bool = True
) -> Keys:
    """These count the wrong values, and not the rows that hold them."""
    literals = _literals(values, quote)
    if test.fails_on_any:
        return _listed(key, column_name, literals, judges_nulls=False)
    is_wrong = f"{column_name} {'not in' if key == 'allowed' else 'in'} ({', '.join(literals)})"
    keys = {"template": "field_metric", "function": "count_distinct", "dimension": "validity"}
    return keys | {"column": _column(column_name), "filter": is_wrong}


def _in_set(
    key: str, test: DataTest, column_name: str, value_set: list[Any], quote_values: bool = True
) -> Keys:
    """The macro joins the rows to the set, so a NULL is outside it and a repeat counts twice."""
    literals = _literals(value_set, quote_values)
    # It casts the set to text, so trailing spaces count even beside a CHAR(n).
    _require(not any(each.endswith(" '") for each in literals))
    _require(test.fails_on_any or len(set(literals)) == len(literals))
    return _listed(key, column_name, literals, judges_nulls=key == "allowed")


def relationships(
    test: DataTest,
    column_name: str,
    to: str,
    field: str,
    from_condition: str | None = None,
    to_condition: str | None = None,
) -> Keys:
    against = test.rows_of(test.named(to))
    _require(against and not _OR.search(f"{from_condition} {to_condition}"))
    return {
        "template": "reference",
        "columns": {_column(column_name): _column(field)},
        "against": (against or {}) | ({"filter": to_condition} if to_condition else {}),
        "filter": from_condition,
    }


def _within(
    sql: str, min_value: object = None, max_value: object = None, strictly: object = False
) -> str:
    equal = "" if strictly else "="
    bounds = {f">{equal}": min_value, f"<{equal}": max_value}
    tests = [f"{sql} {sign} {bound}" for sign, bound in bounds.items() if bound is not None]
    _require(tests)
    return " and ".join(tests)


def _between(
    test: DataTest,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    strictly: bool = False,
) -> Keys:
    name = column_in(column_name)
    if name and fit_outliers(min_value, max_value):
        keys = conditions.outliers(name, min=min_value, max=max_value, strict_max=strictly)
        return keys | {"strict_min": bool(strictly) and min_value is not None}
    return _never_false(_within(column_name, min_value, max_value, strictly), column_name)


def _accepted_range(test: DataTest, inclusive: bool = True, **arguments: Any) -> Keys:
    return _between(test, strictly=not inclusive, **arguments)


def _lengths_between(test: DataTest, column_name: str, **bounds: object) -> Keys:
    return _never_false(_within(f"length({column_name})", **bounds), column_name)


def _lengths_equal(test: DataTest, column_name: str, value: object) -> Keys:
    return _never_false(f"length({column_name}) = {value}", column_name)


def _expression_is_true(test: DataTest, expression: str, column_name: str | None = None) -> Keys:
    return _never_false(f"{column_name or ''} {expression}".strip(), column_name)


def _not_empty_string(test: DataTest, column_name: str, trim_whitespace: bool = True) -> Keys:
    text = f"trim({column_name})" if trim_whitespace is True else column_name
    return _never_false(f"{text} <> ''", column_name)


def _matches(
    key: str, test: DataTest, column_name: str, regex: str, is_raw: bool = False, flags: str = ""
) -> Keys:
    if test.manifest.metadata.adapter_type == "postgres":  # There, a NULL matches nothing.
        _require(flags in ("", "c", "i"))
        matches = f"{column_name} {'~*' if flags == 'i' else '~'} '{regex}'"
        if key == "allowed_regex":
            return _condition(matches, column_name)
        return _never_false(f"not ({matches})", column_name)
    # What a backslash means in a string differs from one database to the next.
    _require(not flags and isinstance(regex, str) and not {"\\", "'"} & set(regex))
    return conditions.outliers(_column(column_name), **{key: regex})


def _like(operator: str, test: DataTest, column_name: str, like_pattern: str) -> Keys:
    return _never_false(f"{column_name} {operator} '{like_pattern}'", column_name)


def _pair_greater(test: DataTest, column_A: str, column_B: str, or_equal: bool = False) -> Keys:  # noqa: N803
    return _never_false(f"{column_A} {'>=' if or_equal else '>'} {column_B}")


def _pair_equal(test: DataTest, column_A: str, column_B: str) -> Keys:  # noqa: N803
    return _never_false(f"{column_A} = {column_B}")


def _metric(function: str, column_name: str, alarm: str) -> Keys:
    keys = {"template": "field_metric", "function": function, "column": _column(column_name)}
    return keys | {"alarm": alarm}


def _outside(min_value: object = None, max_value: object = None, strictly: object = False) -> str:
    given = [bound for bound in (min_value, max_value) if bound is not None]
    _require(given and all(map(is_number, given)))
    return Zone.between(min_value, max_value, bool(strictly), bool(strictly)).inverse.alarm()


def _metric_between(function: str, test: DataTest, column_name: str, **bounds: object) -> Keys:
    return _metric(function, column_name, _outside(**bounds))


def _quantile_between(test: DataTest, quantile: object, **arguments: Any) -> Keys:
    return _metric_between("quantile", test, **arguments) | {"quantile": str(quantile)}


def _distinct_count(
    fails_if: str, test: DataTest, column_name: str, value: object, quote_values: bool = True
) -> Keys:
    _require(is_number(value))
    return _metric("count_distinct", column_name, f"value {fails_if} {value}")


def _at_least_one(test: DataTest, column_name: str) -> Keys:
    return _metric("count", column_name, "value = 0")


def _not_constant(test: DataTest, column_name: str) -> Keys:
    return _metric("count_distinct", column_name, "value = 1")


def _not_null_proportion(
    test: DataTest, column_name: str, at_least: object, at_most: object = 1
) -> Keys:
    _require(is_number(at_least) and is_number(at_most))
    most, least = (100 * (1 - number(each, "A bound")) for each in (at_least, at_most))
    alarm = f"percent > {most.normalize():f}%"
    alarm += f" or percent < {least.normalize():f}%" if least > 0 else ""
    return {"template": "nulls", "columns": [_column(column_name)], "alarm": alarm}


def _rows_between(test: DataTest, **bounds: object) -> Keys:
    return {"template": "row_count", "alarm": _outside(**bounds)}


def _rows_equal(test: DataTest, value: object) -> Keys:
    return _rows_between(test, min_value=value, max_value=value)


def _recency(
    test: DataTest, field: str, datepart: str, interval: object, ignore_time_component: bool = False
) -> Keys:
    minutes = MINUTES_IN.get(str(datepart).lower())
    _require(minutes and isinstance(interval, int) and not ignore_time_component)
    return {
        "template": "freshness",
        "column": _column(field),
        "include_future": True,
        "alarm": f"value > {number(interval, 'interval') * (minutes or 0)}",
        "allow_empty": not test.manifest.recency_needs_rows,
    }


def _columns(key: str, test: DataTest, column_list: list[str], transform: str = "upper") -> Keys:
    """Their compiled SQL holds the columns that the table had then, and would never change."""
    _require(column_list and transform in ("upper", "lower") and "*" not in str(column_list))
    keys: Keys = (
        {"columns": column_list, "ordered": True} if key == "ordered" else {key: column_list}
    )
    return {"template": "schema", "alarm": "value > 0"} | keys


def _column_exists(test: DataTest, column_name: str, transform: str = "upper") -> Keys:
    return _columns("required", test, [_column(column_name)], transform)


_BUILT_IN: dict[str, Translator] = {
    "not_null": not_null,
    "unique": unique,
    "accepted_values": partial(_distinct_listed, "allowed"),
    "relationships": relationships,
}
_UTILS: dict[str, Translator] = {
    "accepted_range": _accepted_range,
    "at_least_one": _at_least_one,
    "expression_is_true": _expression_is_true,
    "not_accepted_values": partial(_distinct_listed, "forbidden"),
    "not_constant": _not_constant,
    "not_empty_string": _not_empty_string,
    "not_null_proportion": _not_null_proportion,
    "recency": _recency,
    "relationships_where": relationships,
    "unique_combination_of_columns": _unique_combination,
}
_EXPECTATIONS: dict[str, Translator] = {
    "column_values_to_not_be_null": not_null,
    "column_values_to_be_null": _always_null,
    "column_values_to_be_unique": unique,
    "compound_columns_to_be_unique": _compound_unique,
    "column_values_to_be_in_set": partial(_in_set, "allowed"),
    "column_values_to_not_be_in_set": partial(_in_set, "forbidden"),
    "column_values_to_be_between": _between,
    "column_value_lengths_to_be_between": _lengths_between,
    "column_value_lengths_to_equal": _lengths_equal,
    "column_values_to_match_regex": partial(_matches, "allowed_regex"),
    "column_values_to_not_match_regex": partial(_matches, "forbidden_regex"),
    "column_values_to_match_like_pattern": partial(_like, "like"),
    "column_values_to_not_match_like_pattern": partial(_like, "not like"),
    "column_pair_values_A_to_be_greater_than_B": _pair_greater,
    "column_pair_values_to_be_equal": _pair_equal,
    "column_min_to_be_between": partial(_metric_between, "min"),
    "column_max_to_be_between": partial(_metric_between, "max"),
    "column_sum_to_be_between": partial(_metric_between, "sum"),
    "column_mean_to_be_between": partial(_metric_between, "avg"),
    "column_median_to_be_between": partial(_metric_between, "median"),
    "column_stdev_to_be_between": partial(_metric_between, "stddev"),
    "column_quantile_values_to_be_between": _quantile_between,
    "column_unique_value_count_to_be_between": partial(_metric_between, "count_distinct"),
    "column_distinct_count_to_equal": partial(_distinct_count, "!="),
    "column_distinct_count_to_be_greater_than": partial(_distinct_count, "<="),
    "column_distinct_count_to_be_less_than": partial(_distinct_count, ">="),
    "table_row_count_to_be_between": _rows_between,
    "table_row_count_to_equal": _rows_equal,
    "column_to_exist": _column_exists,
    "table_columns_to_contain_set": partial(_columns, "required"),
    "table_columns_to_not_contain_set": partial(_columns, "forbidden"),
    "table_columns_to_match_set": partial(_columns, "columns"),
    "table_columns_to_match_ordered_list": partial(_columns, "ordered"),
}
_TRANSLATORS = (
    {(package, name): each for name, each in _BUILT_IN.items() for package in (None, "dbt")}
    | {("dbt_utils", name): each for name, each in _UTILS.items()}
    | {("dbt_expectations", f"expect_{name}"): each for name, each in _EXPECTATIONS.items()}
)


def _folded_columns(test: DataTest, arguments: Keys) -> Keys:
    """The arguments that go into SQL as columns' names."""
    keys = {"column_name", "field", "combination_of_columns", "column_list"} & arguments.keys()
    fold = test.manifest.folded
    return {
        key: list(map(fold, given)) if isinstance(given, list) else fold(given)
        for key, given in arguments.items()
        if key in keys and not arguments.get("quote_columns")
    }


def as_template(test: DataTest) -> Keys:
    """Raises NeedsCompiledSqlError."""
    generic, config = test.node.test_metadata, test.node.config
    if not (generic and (translate := _TRANSLATORS.get((generic.namespace, generic.name)))):
        raise NeedsCompiledSqlError
    macros = {f"test_{generic.name}", *(["get_where_subquery"] if config.where else [])}
    _require(not macros & test.manifest.replaced_macros and test.rows_of(test.subject))
    _require(test.fails_on_any or (test.counts_rows and test.alarms and config.limit is None))
    _require(test.fails_on_any or test.passes_on_none)
    arguments = test.arguments
    if translate is not _column_exists and "table_columns" not in generic.name:
        arguments |= _folded_columns(test, arguments)
    for key in ("group_by", "group_by_columns"):
        _require(not arguments.pop(key, None))
    only = arguments.pop("row_condition", None) if generic.namespace == "dbt_expectations" else None
    # Those macros add their own condition after it, without parentheses.
    _require(not (only and generic.name.endswith("_unique") and _OR.search(str(only))))
    try:
        keys = translate(test, **arguments)
    except TypeError:  # An argument that the function lacks may change the verdict.
        raise NeedsCompiledSqlError from None
    _require(test.fails_on_any or "alarm" not in keys)
    alarms = {} if test.fails_on_any else test.alarms or {}
    filters = all_of([config.where, only and str(only), keys.get("filter")])
    return {"allow_empty": True} | keys | alarms | {"filter": filters}
