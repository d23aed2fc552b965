"""The expectations that judge keys, or several columns of each row together."""

# Its arguments are named as the expectations' are.
# ruff: noqa: N803

from collections.abc import Callable
from functools import partial
from itertools import combinations

from checks.importers import conditions
from checks.importers.conditions import literal, name
from checks.importers.expectations.values import row_by_row, too_many
from checks.importers.imported import Keys, Translator, UntranslatableError, list_of, translate_with
from checks.importers.thresholds import number

# The columns that it reads, and its SQL.
Condition = tuple[list[str], str]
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


def _across(ignored: str, test: Callable[..., Condition]) -> Translator:
    """For an expectation that tests each row. `ignored` is its default `ignore_row_if`."""

    def translate(
        is_old: bool, ignore_row_if: str = ignored, mostly: object = 1, **given: object
    ) -> Keys:
        columns, sql = translate_with(test, is_old, **given)
        rule = {"template": "row_condition", "sql": sql, "about": columns}
        return row_by_row(rule | {"filter": _kept(columns, ignore_row_if)}, mostly)

    return translate


def _unless_null(is_old: bool, sql: str) -> str:
    """Since 1.x, a row in which one of the columns is NULL is unexpected."""
    return f"COALESCE({sql}, TRUE)" if is_old else sql


def _pair_equal(is_old: bool, column_A: str, column_B: str) -> Condition:
    return [column_A, column_B], f"{name(column_A)} = {name(column_B)}"


def _pair_greater(is_old: bool, column_A: str, column_B: str, or_equal: bool = False) -> Condition:
    a, b = name(column_A), name(column_B)
    sql = f"{a} >= {b} OR ({a} IS NULL AND {b} IS NULL)" if or_equal else f"{a} > {b}"
    return [column_A, column_B], _unless_null(is_old, sql)


def _sum_equal(is_old: bool, column_list: object, sum_total: object) -> Condition:
    columns = list_of(column_list, "column_list")
    sql = f"{' + '.join(map(name, columns))} = {number(sum_total, 'sum_total')}"
    return columns, _unless_null(is_old, sql)


def _pair_in_set(is_old: bool, column_A: str, column_B: str, value_pairs_set: object) -> Condition:
    columns = [column_A, column_B]
    pairs = value_pairs_set if isinstance(value_pairs_set, list) else []
    if not pairs or any(len(list_of(each, "A pair")) != len(columns) for each in pairs):
        raise UntranslatableError("value_pairs_set must be a list of pairs.")
    sql = " OR ".join(f"({' AND '.join(map(_is, columns, pair))})" for pair in pairs)
    return columns, _unless_null(is_old, sql)


def _is(column: str, value: object) -> str:
    return f"{name(column)} {'IS' if value is None else '='} {literal(value)}"


def _same(one: str, other: str) -> str:
    return f"({name(one)} = {name(other)} OR ({name(one)} IS NULL AND {name(other)} IS NULL))"


def _several(column_list: object) -> list[str]:
    columns = list_of(column_list, "column_list")
    if not 1 < len(columns) <= _MOST_COLUMNS:
        raise UntranslatableError(f"column_list must hold from 2 to {_MOST_COLUMNS} columns.")
    return columns


def _all_equal(is_old: bool, column_list: object) -> Condition:
    first, *others = columns = _several(column_list)
    sql = " AND ".join(_same(first, each) for each in others)
    return columns, sql


def _all_differ(is_old: bool, column_list: object) -> Condition:
    columns = _several(column_list)
    repeats = " OR ".join(_same(*pair) for pair in combinations(columns, 2))
    return columns, f"NOT COALESCE({repeats}, FALSE)"


_of_pair = partial(_across, "both_values_are_missing")
_of_several = partial(_across, "all_values_are_missing")
TRANSLATORS: dict[str, Translator] = {
    "expect_column_values_to_be_unique": _unique,
    "expect_column_pair_values_to_be_in_set": _of_pair(_pair_in_set),
    "expect_multicolumn_values_to_be_equal": _of_several(_all_equal),
    "expect_select_column_values_to_be_unique_within_record": _of_several(_all_differ),
    "expect_compound_columns_to_be_unique": _compound_unique,
    "expect_column_pair_values_to_be_equal": _of_pair(_pair_equal),
    "expect_column_pair_values_a_to_be_greater_than_b": _of_pair(_pair_greater),
    "expect_multicolumn_sum_to_equal": _of_several(_sum_equal),
}
