"""Each expectation as a rule that gives the verdict which Great Expectations gives on a database.

Each function takes the expectation's arguments. `is_old` is for a suite of 0.18 or before.
"""

import re
from collections.abc import Callable
from functools import partial
from string import Formatter

from checks.importers import conditions
from checks.importers.conditions import (
    comparisons,
    literal,
    literals,
    name,
    on_filled_rows,
    outliers,
)
from checks.importers.imported import Keys, UntranslatableError, keys_of, list_of, text_of
from checks.importers.thresholds import Zone, is_number, number

# SQLAlchemy's names for types, where PostgreSQL's differ.
_TYPES = {
    "varchar": "character varying",
    "char": "character",
    "double_precision": "double precision",
}
_JOINERS = {
    "both_values_are_missing": " AND ",
    "all_values_are_missing": " AND ",
    "either_value_is_missing": " OR ",
    "any_value_is_missing": " OR ",
}


def _too_many(mostly: object) -> Zone:
    """The percentages of unexpected rows that fail."""
    ((sign, least),) = Zone.of("<", number(mostly, "mostly")).as_floats.comparisons
    return Zone(((sign.replace("<", ">"), 100 * (1 - least)),))


def _row_by_row(rule: Keys, mostly: object) -> Keys:
    """With no rows to judge, it succeeds."""
    return rule | {"alarm": _too_many(mostly).alarm("percent"), "allow_empty": True}


def _not_null(is_old: bool, column: str, mostly: object = 1) -> Keys:
    return _row_by_row({"template": "nulls", "columns": [column]}, mostly)


def _null(is_old: bool, column: str, mostly: object = 1) -> Keys:
    rule = {"template": "row_condition", "sql": f"{name(column)} IS NULL", "about": [column]}
    return _row_by_row(rule, mostly)


def _in_set(is_old: bool, column: str, value_set: object, mostly: object = 1) -> Keys:
    values = list_of(value_set, "value_set")
    if is_old and None in values:  # The NULL in its SQL then keeps any row from being unexpected.
        return _row_by_row(on_filled_rows(column, "TRUE"), mostly)
    values = [each for each in values if each is not None]
    rule = outliers(column, allowed=values) if values else on_filled_rows(column, "FALSE")
    return _row_by_row(rule, mostly)


def _not_in_set(is_old: bool, column: str, value_set: object, mostly: object = 1) -> Keys:
    values = [each for each in list_of(value_set, "value_set") if each is not None]
    rule = outliers(column, forbidden=values) if values else on_filled_rows(column, "TRUE")
    return _row_by_row(rule, mostly)


def _between(
    is_old: bool,
    column: str,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
    mostly: object = 1,
) -> Keys:
    if min_value is None and max_value is None:
        raise UntranslatableError("It has neither a min_value nor a max_value.")
    rule = conditions.within(column, min_value, max_value, (strict_min, strict_max))
    return _row_by_row(rule, mostly)


def _lengths(
    is_old: bool,
    column: str,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
    mostly: object = 1,
) -> Keys:
    low = None if min_value is None else number(min_value) + bool(strict_min)
    high = None if max_value is None else number(max_value) - bool(strict_max)
    return _row_by_row(outliers(column, min_length=low, max_length=high), mostly)


def _length(is_old: bool, column: str, value: object, mostly: object = 1) -> Keys:
    return _lengths(is_old, column, value, value, mostly=mostly)


def _regex(key: str, is_old: bool, column: str, regex: str, mostly: object = 1) -> Keys:
    return _row_by_row(outliers(column, **{key: regex}), mostly)


def _patterns(shape: str, column: str, patterns: object, match_on: str, mostly: object) -> Keys:
    tests = [shape.format(name(column), literal(each)) for each in list_of(patterns, "The list")]
    if not tests or match_on not in ("any", "all"):
        raise UntranslatableError("It needs a pattern, and match_on must be any or all.")
    sql = (" OR " if match_on == "any" else " AND ").join(tests)
    return _row_by_row(on_filled_rows(column, sql), mostly)


def _regexes(
    is_old: bool, column: str, regex_list: object, match_on: str = "any", mostly: object = 1
) -> Keys:
    return _patterns("REGEXP_CONTAINS({}, {})", column, regex_list, match_on, mostly)


def _no_regexes(is_old: bool, column: str, regex_list: object, mostly: object = 1) -> Keys:
    return _patterns("NOT REGEXP_CONTAINS({}, {})", column, regex_list, "all", mostly)


def _like(shape: str, is_old: bool, column: str, like_pattern: str, mostly: object = 1) -> Keys:
    return _patterns(shape, column, [like_pattern], "all", mostly)


def _likes(
    is_old: bool, column: str, like_pattern_list: object, match_on: str = "any", mostly: object = 1
) -> Keys:
    return _patterns("{} LIKE {}", column, like_pattern_list, match_on, mostly)


def _no_likes(is_old: bool, column: str, like_pattern_list: object, mostly: object = 1) -> Keys:
    return _patterns("{} NOT LIKE {}", column, like_pattern_list, "all", mostly)


def _kept(columns: list[str], ignore_row_if: str) -> str | None:
    if ignore_row_if in ("neither", "never"):
        return None
    if not (joiner := _JOINERS.get(str(ignore_row_if))):
        raise UntranslatableError("Weir does not know this value of ignore_row_if.")
    return f"NOT ({joiner.join(f'{name(each)} IS NULL' for each in columns)})"


def _compound_unique(
    is_old: bool,
    column_list: object,
    ignore_row_if: str = "all_values_are_missing",
    mostly: object = 1,
) -> Keys:
    """Every row of a repeated key is unexpected. In 0.18, a key with a NULL never repeats."""
    columns = list_of(column_list, "column_list")
    kept = _kept(columns, ignore_row_if)
    if number(mostly, "mostly") == 1:
        rule = {"template": "duplicates", "columns": columns, "allow_empty": True}
        is_any = is_old or (kept and (len(columns) == 1 or ignore_row_if == "any_value_is_missing"))
        return rule | ({"ignore_nulls": True} if is_any else {"filter": kept})
    compared = _kept(columns, "any_value_is_missing") if is_old else None
    sql = conditions.percent_repeated("SUM(copies)", list(map(name, columns)), compared or "TRUE")
    rule = {
        "template": "sql_metric",
        "sql": sql,
        "filter": kept,
        "alarm": _too_many(mostly).alarm(),
    }
    return rule | {"about": columns, "dimension": "uniqueness"}


def _unique(is_old: bool, column: str, mostly: object = 1) -> Keys:
    return _compound_unique(is_old, [column], mostly=mostly)


def _across(columns: list[str], sql: str, ignore_row_if: str, mostly: object) -> Keys:
    rule = {"template": "row_condition", "sql": sql, "about": columns}
    return _row_by_row(rule | {"filter": _kept(columns, ignore_row_if)}, mostly)


def _unless_null(is_old: bool, sql: str) -> str:
    """Since 1.x, a row in which one of the columns is NULL is unexpected."""
    return f"COALESCE({sql}, TRUE)" if is_old else sql


def _pair_equal(
    is_old: bool,
    column_A: str,  # noqa: N803
    column_B: str,  # noqa: N803
    ignore_row_if: str = "both_values_are_missing",
    mostly: object = 1,
) -> Keys:
    sql = f"{name(column_A)} = {name(column_B)}"
    return _across([column_A, column_B], sql, ignore_row_if, mostly)


def _pair_greater(
    is_old: bool,
    column_A: str,  # noqa: N803
    column_B: str,  # noqa: N803
    or_equal: bool = False,
    ignore_row_if: str = "both_values_are_missing",
    mostly: object = 1,
) -> Keys:
    a, b = name(column_A), name(column_B)
    sql = f"{a} >= {b} OR ({a} IS NULL AND {b} IS NULL)" if or_equal else f"{a} > {b}"
    return _across([column_A, column_B], _unless_null(is_old, sql), ignore_row_if, mostly)


def _sum_equal(
    is_old: bool,
    column_list: object,
    sum_total: object,
    ignore_row_if: str = "all_values_are_missing",
    mostly: object = 1,
) -> Keys:
    columns = list_of(column_list, "column_list")
    sql = f"{' + '.join(map(name, columns))} = {number(sum_total, 'sum_total')}"
    return _across(columns, _unless_null(is_old, sql), ignore_row_if, mostly)


def _outside(
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Zone:
    return Zone.between(min_value, max_value, strict_min, strict_max).as_floats.inverse


def _on_table(sql: str, *about: str) -> Keys:
    return {"template": "table_condition", "sql": sql, "about": list(about)}


def _statistic(
    function: str,
    is_old: bool,
    column: str,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Keys:
    """With nothing to measure it fails, as a rule with no data does."""
    bounds, strict = (min_value, max_value), (strict_min, strict_max)
    if function in ("min", "max") and not all(b is None or is_number(b) for b in bounds):
        return _on_table(
            comparisons(f"{function.upper()}({name(column)})", *bounds, strict), column
        )
    zone = _outside(*bounds, *strict)
    if function == "unique":
        share = (
            f"CAST(COUNT(DISTINCT {name(column)}) AS FLOAT64) / NULLIF(COUNT({name(column)}), 0)"
        )
        rule = {"template": "sql_metric", "sql": f"SELECT COALESCE({share}, 0) FROM ${{data()}}"}
        return rule | {"alarm": zone.alarm(), "about": [column], "dimension": "uniqueness"}
    if function == "filled":
        flipped = str.maketrans("<>", "><")
        missing = tuple((sign.translate(flipped), 100 * (1 - b)) for sign, b in zone.comparisons)
        nulls = {"template": "nulls", "columns": [column], "allow_empty": not zone.holds(0)}
        return nulls | {"alarm": Zone(missing, zone.needs_all).alarm("percent")}
    return {
        "template": "field_metric",
        "function": function,
        "column": column,
        "alarm": zone.alarm(),
    }


def _quantiles(is_old: bool, column: str, quantile_ranges: object) -> Keys:
    """A quantile is one of the values, so counting those below a bound places it."""
    given, value = keys_of(quantile_ranges, "quantile_ranges"), name(column)
    quantiles, ranges = list_of(given.get("quantiles"), "quantiles"), given.get("value_ranges")
    if not isinstance(ranges, list) or len(ranges) != len(quantiles):
        raise UntranslatableError("There must be one of value_ranges for each of quantiles.")
    tests = [f"COUNT({value}) > 0"]
    for quantile, bounds in zip(quantiles, ranges, strict=True):
        low, high = list_of(bounds, "A range")
        rank = f"{number(quantile, 'A quantile')} * COUNT({value})" if quantile else "1"
        tests += [] if low is None else [f"COUNTIF({value} < {literal(low)}) < {rank}"]
        tests += [] if high is None else [f"COUNTIF({value} <= {literal(high)}) >= {rank}"]
    return _on_table(" AND ".join(tests), column)


def _distinct_in_set(is_old: bool, column: str, value_set: object) -> Keys:
    return _in_set(False, column, value_set)


def _distinct_contain(is_exact: bool, is_old: bool, column: str, value_set: object) -> Keys:
    values, value = list(dict.fromkeys(list_of(value_set, "value_set"))), name(column)
    if not values or None in values:
        raise UntranslatableError("value_set must hold values, and no null.")
    found = f"COUNT(DISTINCT IF({value} IN {literals(values)}, {value}, NULL)) = {len(values)}"
    no_others = f" AND COUNT(DISTINCT {value}) = {len(values)}" if is_exact else ""
    return _on_table(found + no_others, column)


def _rows_between(
    is_old: bool,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Keys:
    zone = _outside(min_value, max_value, strict_min, strict_max)
    return {"template": "row_count", "alarm": zone.alarm()}


def _rows_equal(is_old: bool, value: object) -> Keys:
    return _rows_between(is_old, value, value)


def _rows_as_other(is_old: bool, other_table_name: str) -> Keys:
    return _on_table(f"COUNT(*) = (SELECT COUNT(*) FROM {name(other_table_name)})")


def _schema(*, match_case: bool, **expected: object) -> Keys:
    if not any(each is not None and each != [] for each in expected.values()):
        raise UntranslatableError("It expects nothing of the columns.")
    return {"template": "schema", "match_case": match_case} | expected


def _exists(is_old: bool, column: str, column_index: object = None) -> Keys:
    position = {"positions": {text_of(column, "column"): column_index}} if column_index else {}
    return _schema(match_case=is_old, required=[column], **position)


def _ordered(is_old: bool, column_list: object) -> Keys:
    return _schema(match_case=is_old, columns=column_list) | {"ordered": True}


def _column_set(is_old: bool, column_set: object, exact_match: bool = True) -> Keys:
    return _schema(match_case=is_old, **{"columns" if exact_match else "required": column_set})


def _columns_between(is_old: bool, min_value: object = None, max_value: object = None) -> Keys:
    return _schema(match_case=False, min_columns=min_value, max_columns=max_value)


def _columns_equal(is_old: bool, value: object) -> Keys:
    return _columns_between(is_old, value, value)


def _types(is_old: bool, column: str, type_list: object, mostly: object = 1) -> Keys:
    """0.18 compares SQLAlchemy's classes, and 1.x the whole name with any length in it."""
    names = []
    for written in list_of(type_list, "type_list"):
        stem, rest = re.split(r"(?=\()|$", text_of(written, "A type").lower(), maxsplit=1)
        spellings = [stem, *([_TYPES[stem]] if stem in _TYPES else [])]
        if not is_old:
            names += [each + rest for each in spellings if "_" not in stem]
        elif re.fullmatch("[A-Z_]+", written):
            names += [each + end for each in spellings for end in ("", "(*)")]
            names += [f"{stem}{end} with*" for end in ("", "(*)") if stem in ("time", "timestamp")]
    written = " | ".join(f"={each}" for each in names) or "=unknown"
    return _schema(match_case=False, types={text_of(column, "column"): written})


def _type(is_old: bool, column: str, type_: object, mostly: object = 1) -> Keys:
    return _types(is_old, column, [type_])


def _unexpected_rows(is_old: bool, unexpected_rows_query: object) -> Keys:
    query = text_of(unexpected_rows_query, "unexpected_rows_query").strip().rstrip(";")
    parts = list(Formatter().parse(query))
    if any(field not in (None, "batch") for _text, field, _format, _conversion in parts):
        raise UntranslatableError("The query can hold no placeholder but batch.")
    sql = "".join(text + ("${data()}" if field else "") for text, field, *_rest in parts)
    return {"template": "sql_assertion", "sql": sql}


TRANSLATORS: dict[str, Callable[..., Keys]] = {
    "expect_column_values_to_not_be_null": _not_null,
    "expect_column_values_to_be_null": _null,
    "expect_column_values_to_be_unique": _unique,
    "expect_column_values_to_be_in_set": _in_set,
    "expect_column_values_to_not_be_in_set": _not_in_set,
    "expect_column_values_to_be_between": _between,
    "expect_column_value_lengths_to_be_between": _lengths,
    "expect_column_value_lengths_to_equal": _length,
    "expect_column_values_to_match_regex": partial(_regex, "allowed_regex"),
    "expect_column_values_to_not_match_regex": partial(_regex, "forbidden_regex"),
    "expect_column_values_to_match_regex_list": _regexes,
    "expect_column_values_to_not_match_regex_list": _no_regexes,
    "expect_column_values_to_match_like_pattern": partial(_like, "{} LIKE {}"),
    "expect_column_values_to_not_match_like_pattern": partial(_like, "{} NOT LIKE {}"),
    "expect_column_values_to_match_like_pattern_list": _likes,
    "expect_column_values_to_not_match_like_pattern_list": _no_likes,
    "expect_column_values_to_be_of_type": _type,
    "expect_column_values_to_be_in_type_list": _types,
    "expect_compound_columns_to_be_unique": _compound_unique,
    "expect_column_pair_values_to_be_equal": _pair_equal,
    "expect_column_pair_values_a_to_be_greater_than_b": _pair_greater,
    "expect_multicolumn_sum_to_equal": _sum_equal,
    "expect_column_min_to_be_between": partial(_statistic, "min"),
    "expect_column_max_to_be_between": partial(_statistic, "max"),
    "expect_column_sum_to_be_between": partial(_statistic, "sum"),
    "expect_column_mean_to_be_between": partial(_statistic, "avg"),
    "expect_column_median_to_be_between": partial(_statistic, "median"),
    "expect_column_stdev_to_be_between": partial(_statistic, "stddev"),
    "expect_column_unique_value_count_to_be_between": partial(_statistic, "count_distinct"),
    "expect_column_proportion_of_unique_values_to_be_between": partial(_statistic, "unique"),
    "expect_column_proportion_of_non_null_values_to_be_between": partial(_statistic, "filled"),
    "expect_column_quantile_values_to_be_between": _quantiles,
    "expect_column_distinct_values_to_be_in_set": _distinct_in_set,
    "expect_column_distinct_values_to_contain_set": partial(_distinct_contain, False),
    "expect_column_distinct_values_to_equal_set": partial(_distinct_contain, True),
    "expect_table_row_count_to_be_between": _rows_between,
    "expect_table_row_count_to_equal": _rows_equal,
    "expect_table_row_count_to_equal_other_table": _rows_as_other,
    "expect_column_to_exist": _exists,
    "expect_table_columns_to_match_ordered_list": _ordered,
    "expect_table_columns_to_match_set": _column_set,
    "expect_table_column_count_to_be_between": _columns_between,
    "expect_table_column_count_to_equal": _columns_equal,
    "unexpected_rows_expectation": _unexpected_rows,
}
