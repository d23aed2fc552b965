"""The expectations that judge each value of one column."""

from datetime import time
from functools import partial

from checks.importers import conditions
from checks.importers.conditions import (
    literal,
    name,
    on_filled_rows,
    outliers,
)
from checks.importers.expectations.times import time_in
from checks.importers.imported import Keys, Translator, UntranslatableError, list_of
from checks.importers.thresholds import Zone, number


def too_many(mostly: object) -> Zone:
    """The percentages of unexpected rows that fail."""
    ((sign, least),) = Zone.of("<", number(mostly, "mostly")).as_floats().comparisons
    return Zone(((sign.replace("<", ">"), 100 * (1 - least)),))


def row_by_row(rule: Keys, mostly: object) -> Keys:
    """With no rows to judge, it succeeds."""
    return rule | {"alarm": too_many(mostly).alarm("percent"), "allow_empty": True}


def _not_null(is_old: bool, column: str, mostly: object = 1) -> Keys:
    return row_by_row({"template": "nulls", "columns": [column]}, mostly)


def _null(is_old: bool, column: str, mostly: object = 1) -> Keys:
    rule = {"template": "row_condition", "sql": f"{name(column)} IS NULL", "about": [column]}
    return row_by_row(rule, mostly)


def _listed(value_set: object) -> list[object]:
    values = [each for each in list_of(value_set, "value_set") if each is not None]
    if any(each.time() != time() for each in filter(None, map(time_in, values))):
        raise UntranslatableError(
            "A listed time of day is cut off beside a date, and kept beside a timestamp. "
            "List dates, or write a row condition."
        )
    return values


def _in_set(is_old: bool, column: str, value_set: object = None, mostly: object = 1) -> Keys:
    # In 0.18, no set allows every value, and so does a NULL in the set's SQL.
    if is_old and (value_set is None or None in list_of(value_set, "value_set")):
        return row_by_row(on_filled_rows(column, "TRUE"), mostly)
    values = _listed(value_set)
    rule = outliers(column, allowed=values) if values else on_filled_rows(column, "FALSE")
    return row_by_row(rule, mostly)


def _not_in_set(is_old: bool, column: str, value_set: object, mostly: object = 1) -> Keys:
    values = _listed(value_set)
    rule = outliers(column, forbidden=values) if values else on_filled_rows(column, "TRUE")
    return row_by_row(rule, mostly)


def _between(
    is_old: bool,
    column: str,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
    mostly: object = 1,
    parse_strings_as_datetimes: bool = False,
) -> Keys:
    if min_value is None and max_value is None:
        raise UntranslatableError("It has neither a min_value nor a max_value.")
    times = list(filter(None, map(time_in, (min_value, max_value))))
    if is_old and any(each.utcoffset() for each in times):
        raise UntranslatableError(
            "Version 0.18 heeds the offset of a time only in some columns. Write the bound in UTC."
        )
    # 0.18 leaves the text to the database, which cuts the time off beside a date.
    within = conditions.outside if times and not is_old else conditions.within
    rule = within(column, min_value, max_value, (strict_min, strict_max))
    return row_by_row(rule, mostly)


def _lengths(
    is_old: bool,
    column: str,
    min_value: object = None,
    max_value: object = None,
    strict_min: bool = False,
    strict_max: bool = False,
    mostly: object = 1,
) -> Keys:
    """0.18 takes `strict_min` and `strict_max` here, and pays them no heed."""
    low = None if min_value is None else number(min_value) + bool(strict_min and not is_old)
    high = None if max_value is None else number(max_value) - bool(strict_max and not is_old)
    return row_by_row(outliers(column, min_length=low, max_length=high), mostly)


def _length(is_old: bool, column: str, value: object, mostly: object = 1) -> Keys:
    return _lengths(is_old, column, value, value, mostly=mostly)


def _regex(is_allowed: bool, is_old: bool, column: str, regex: str, mostly: object = 1) -> Keys:
    return row_by_row(conditions.matching(column, regex, is_allowed=is_allowed), mostly)


def _patterns(shape: str, column: str, patterns: object, match_on: str, mostly: object) -> Keys:
    tests = [shape.format(name(column), literal(each)) for each in list_of(patterns, "The list")]
    if not tests or match_on not in ("any", "all"):
        raise UntranslatableError("It needs a pattern, and match_on must be any or all.")
    sql = (" OR " if match_on == "any" else " AND ").join(tests)
    return row_by_row(on_filled_rows(column, sql), mostly)


def _regexes(
    is_old: bool, column: str, regex_list: object, match_on: str = "any", mostly: object = 1
) -> Keys:
    return _patterns("SOURCE_REGEXP({}, {})", column, regex_list, match_on, mostly)


def _no_regexes(is_old: bool, column: str, regex_list: object, mostly: object = 1) -> Keys:
    return _patterns("NOT SOURCE_REGEXP({}, {})", column, regex_list, "all", mostly)


def _like(shape: str, is_old: bool, column: str, like_pattern: str, mostly: object = 1) -> Keys:
    return _patterns(shape, column, [like_pattern], "all", mostly)


def _likes(
    is_old: bool, column: str, like_pattern_list: object, match_on: str = "any", mostly: object = 1
) -> Keys:
    return _patterns("{} LIKE {}", column, like_pattern_list, match_on, mostly)


def _no_likes(is_old: bool, column: str, like_pattern_list: object, mostly: object = 1) -> Keys:
    return _patterns("{} NOT LIKE {}", column, like_pattern_list, "all", mostly)


def _z_scores(
    is_old: bool, column: str, threshold: object, double_sided: bool = True, mostly: object = 1
) -> Keys:
    """Where the values do not vary, none is unexpected."""
    value, bound = name(column), number(threshold, "threshold")
    mean, spread = (f"(SELECT {each}({value}) FROM ${{data()}})" for each in ("AVG", "STDDEV_SAMP"))
    score = f"({value} - {mean}) / NULLIF({spread}, 0)"
    sql = f"ABS({score}) < {abs(bound)}" if double_sided else f"{score} < {bound}"
    return row_by_row(on_filled_rows(column, f"COALESCE({sql}, TRUE)"), mostly)


def _distinct_in_set(is_old: bool, column: str, value_set: object = None) -> Keys:
    if is_old and value_set and any(isinstance(v, str) for v in list_of(value_set, "value_set")):
        values = _listed(value_set)
        sql = f"{conditions.as_fetched(column)} IN {conditions.literals(values)}"
        return row_by_row(on_filled_rows(column, sql), 1)
    return _in_set(is_old and value_set is None, column, value_set)


TRANSLATORS: dict[str, Translator] = {
    "expect_column_values_to_not_be_null": _not_null,
    "expect_column_values_to_be_null": _null,
    "expect_column_values_to_be_in_set": _in_set,
    "expect_column_values_to_not_be_in_set": _not_in_set,
    "expect_column_values_to_be_between": _between,
    "expect_column_value_lengths_to_be_between": _lengths,
    "expect_column_value_lengths_to_equal": _length,
    "expect_column_values_to_match_regex": partial(_regex, True),
    "expect_column_values_to_not_match_regex": partial(_regex, False),
    "expect_column_values_to_match_regex_list": _regexes,
    "expect_column_values_to_not_match_regex_list": _no_regexes,
    "expect_column_values_to_match_like_pattern": partial(_like, "{} LIKE {}"),
    "expect_column_values_to_not_match_like_pattern": partial(_like, "{} NOT LIKE {}"),
    "expect_column_values_to_match_like_pattern_list": _likes,
    "expect_column_values_to_not_match_like_pattern_list": _no_likes,
    "expect_column_value_z_scores_to_be_less_than": _z_scores,
    "expect_column_distinct_values_to_be_in_set": _distinct_in_set,
}
