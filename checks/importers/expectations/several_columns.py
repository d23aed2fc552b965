"""The expectations that judge keys, or several columns of each row together."""

from itertools import combinations

from checks.importers import conditions
from checks.importers.conditions import (
    literal,
    name,
)
from checks.importers.expectations.values import row_by_row, too_many
from checks.importers.imported import (
    Keys,
    Translator,
    UntranslatableError,
    list_of,
)
from checks.importers.thresholds import number

_MOST_COLUMNS = 40
_JOINERS = {
    "both_values_are_missing": " AND ",
    "all_values_are_missing": " AND ",
    "either_value_is_missing": " OR ",
    "any_value_is_missing": " OR ",
}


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
        "alarm": too_many(mostly).alarm(),
    }
    return rule | {"about": columns, "dimension": "uniqueness"}


def _unique(is_old: bool, column: str, mostly: object = 1) -> Keys:
    return _compound_unique(is_old, [column], mostly=mostly)


def _across(columns: list[str], sql: str, ignore_row_if: str, mostly: object) -> Keys:
    rule = {"template": "row_condition", "sql": sql, "about": columns}
    return row_by_row(rule | {"filter": _kept(columns, ignore_row_if)}, mostly)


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


def _pair_in_set(
    is_old: bool,
    column_A: str,  # noqa: N803
    column_B: str,  # noqa: N803
    value_pairs_set: object,
    ignore_row_if: str = "both_values_are_missing",
    mostly: object = 1,
) -> Keys:
    columns = [column_A, column_B]
    pairs = value_pairs_set if isinstance(value_pairs_set, list) else []
    if not pairs or any(len(list_of(each, "A pair")) != len(columns) for each in pairs):
        raise UntranslatableError("value_pairs_set must be a list of pairs.")
    sql = " OR ".join(f"({' AND '.join(map(_is, columns, pair))})" for pair in pairs)
    return _across(columns, _unless_null(is_old, sql), ignore_row_if, mostly)


def _is(column: str, value: object) -> str:
    return f"{name(column)} {'IS' if value is None else '='} {literal(value)}"


def _same(one: str, other: str) -> str:
    return f"({name(one)} = {name(other)} OR ({name(one)} IS NULL AND {name(other)} IS NULL))"


def _several(column_list: object) -> list[str]:
    columns = list_of(column_list, "column_list")
    if not 1 < len(columns) <= _MOST_COLUMNS:
        raise UntranslatableError(f"column_list must hold from 2 to {_MOST_COLUMNS} columns.")
    return columns


def _all_equal(
    is_old: bool,
    column_list: object,
    ignore_row_if: str = "all_values_are_missing",
    mostly: object = 1,
) -> Keys:
    first, *others = columns = _several(column_list)
    sql = " AND ".join(_same(first, each) for each in others)
    return _across(columns, sql, ignore_row_if, mostly)


def _all_differ(
    is_old: bool,
    column_list: object,
    ignore_row_if: str = "all_values_are_missing",
    mostly: object = 1,
) -> Keys:
    columns = _several(column_list)
    repeats = " OR ".join(_same(*pair) for pair in combinations(columns, 2))
    return _across(columns, f"NOT COALESCE({repeats}, FALSE)", ignore_row_if, mostly)


TRANSLATORS: dict[str, Translator] = {
    "expect_column_values_to_be_unique": _unique,
    "expect_column_pair_values_to_be_in_set": _pair_in_set,
    "expect_multicolumn_values_to_be_equal": _all_equal,
    "expect_select_column_values_to_be_unique_within_record": _all_differ,
    "expect_compound_columns_to_be_unique": _compound_unique,
    "expect_column_pair_values_to_be_equal": _pair_equal,
    "expect_column_pair_values_a_to_be_greater_than_b": _pair_greater,
    "expect_multicolumn_sum_to_equal": _sum_equal,
}
