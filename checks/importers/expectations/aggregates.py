"""The expectations that judge a statistic of the table, or a query."""

from functools import partial
from string import Formatter

from checks.importers.conditions import as_fetched, literal, literals, name
from checks.importers.expectations.times import extreme_within
from checks.importers.imported import (
    Keys,
    Translator,
    UntranslatableError,
    keys_of,
    list_of,
    text_of,
)
from checks.importers.thresholds import Zone, is_number, number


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
        extreme = f"{function.upper()}({name(column)})"
        return _on_table(extreme_within(extreme, bounds, strict, is_old=is_old), column)
    steps = 2 if function in ("avg", "stddev", "median") else 0.5  # Those three are rounded.
    zone = Zone.between(*bounds, *strict).as_floats(steps).inverse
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


def _commonest(is_old: bool, column: str, value_set: object, ties_okay: bool = False) -> Keys:
    """The number of commonest values that are in the set. A tie makes it 0 unless ties are fine."""
    value, listed = name(column), literals([*list_of(value_set, "value_set"), None])
    ranks = (
        f"SELECT {value}, RANK() OVER (ORDER BY COUNT(*) DESC) AS weir_rank FROM ${{data()}} "
        f"WHERE {value} IS NOT NULL GROUP BY {value}"
    )
    count = f"COUNTIF({as_fetched(column)} IN {listed})"
    count = count if ties_okay else f"IF(COUNT(*) = 1, {count}, 0)"
    sql = f"SELECT {count} FROM ({ranks}) AS ranked WHERE weir_rank = 1"
    return {"template": "sql_metric", "sql": sql, "alarm": "value = 0", "about": [column]}


def _distinct_contain(is_exact: bool, is_old: bool, column: str, value_set: object) -> Keys:
    values, value = list(dict.fromkeys(list_of(value_set, "value_set"))), name(column)
    if not values or None in values:
        raise UntranslatableError("value_set must hold values, and no null.")
    tested = as_fetched(column) if is_old else value
    found = f"COUNT(DISTINCT IF({tested} IN {literals(values)}, {value}, NULL)) = {len(values)}"
    no_others = f" AND COUNT(DISTINCT {value}) = {len(values)}" if is_exact else ""
    return _on_table(found + no_others, column)


def _rows_between(
    is_old: bool,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
) -> Keys:
    zone = Zone.between(min_value, max_value, strict_min, strict_max).as_floats().inverse
    return {"template": "row_count", "alarm": zone.alarm()}


def _rows_equal(is_old: bool, value: object) -> Keys:
    return _rows_between(is_old, value, value)


def _rows_as_other(is_old: bool, other_table_name: str) -> Keys:
    return _on_table(f"COUNT(*) = (SELECT COUNT(*) FROM {name(other_table_name)})")


def _unexpected_rows(is_old: bool, unexpected_rows_query: object) -> Keys:
    query = text_of(unexpected_rows_query, "unexpected_rows_query").strip().rstrip(";")
    parts = list(Formatter().parse(query))
    if any(field not in (None, "batch") for _text, field, _format, _conversion in parts):
        raise UntranslatableError("The query can hold no placeholder but batch.")
    sql = "".join(text + ("${data()}" if field else "") for text, field, *_rest in parts)
    return {"template": "sql_assertion", "sql": sql}


TRANSLATORS: dict[str, Translator] = {
    "expect_column_most_common_value_to_be_in_set": _commonest,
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
    "expect_column_distinct_values_to_contain_set": partial(_distinct_contain, False),
    "expect_column_distinct_values_to_equal_set": partial(_distinct_contain, True),
    "expect_table_row_count_to_be_between": _rows_between,
    "expect_table_row_count_to_equal": _rows_equal,
    "expect_table_row_count_to_equal_other_table": _rows_as_other,
    "unexpected_rows_expectation": _unexpected_rows,
}
