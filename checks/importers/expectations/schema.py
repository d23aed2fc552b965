"""The expectations of a table's columns and their types."""

import re

from checks.importers.imported import (
    Keys,
    Translator,
    UntranslatableError,
    list_of,
    text_of,
)

# SQLAlchemy's names for types, where PostgreSQL's differ.
_TYPES = {
    "varchar": "character varying",
    "char": "character",
    "double_precision": "double precision",
}


def _schema(*, match_case: bool, **expected: object) -> Keys:
    if not any(each is not None and each != [] for each in expected.values()):
        raise UntranslatableError("It expects nothing of the columns.")
    return {"template": "schema", "match_case": match_case} | expected


def _exists(is_old: bool, column: str, column_index: object = None) -> Keys:
    is_placed = column_index or (column_index == 0 and not is_old)
    position = {"positions": {text_of(column, "column"): column_index}} if is_placed else {}
    return _schema(match_case=is_old, required=[column], **position)


def _ordered(is_old: bool, column_list: object) -> Keys:
    return _schema(match_case=is_old, columns=column_list) | {"ordered": True}


def _column_set(is_old: bool, column_set: object, exact_match: bool | None = True) -> Keys:
    return _schema(match_case=is_old, **{"columns" if exact_match else "required": column_set})


def _columns_between(is_old: bool, min_value: object = None, max_value: object = None) -> Keys:
    return _schema(match_case=False, min_columns=min_value, max_columns=max_value)


def _columns_equal(is_old: bool, value: object) -> Keys:
    return _columns_between(is_old, value, value)


def _types(is_old: bool, column: str, type_list: object = None, mostly: object = 1) -> Keys:
    """0.18 compares SQLAlchemy's classes, and 1.x the whole name with any length in it."""
    if type_list is None:
        return _exists(is_old, column)
    names, kinds = [], []
    for written in list_of(type_list, "type_list"):
        stem, rest = re.split(r"(?=\()|$", text_of(written, "A type").lower(), maxsplit=1)
        spellings = [stem, *([_TYPES[stem]] if stem in _TYPES else [])]
        if not is_old:
            names += [each + rest for each in spellings if "_" not in stem]
        elif re.fullmatch("[A-Z_]+", written):
            names += [each + end for each in spellings for end in ("", "(*)")]
            names += [f"{stem}{end} with*" for end in ("", "(*)") if stem in ("time", "timestamp")]
            kinds += [stem] if stem in ("array", "enum", "json") else []
    written = " | ".join([*(f"={each}" for each in names), *kinds]) or "=unknown"
    return _schema(match_case=False, types={text_of(column, "column"): written})


def _type(is_old: bool, column: str, type_: object, mostly: object = 1) -> Keys:
    return _types(is_old, column, [type_])


TRANSLATORS: dict[str, Translator] = {
    "expect_column_values_to_be_of_type": _type,
    "expect_column_values_to_be_in_type_list": _types,
    "expect_column_type_to_be": _type,
    "expect_column_to_exist": _exists,
    "expect_table_columns_to_match_ordered_list": _ordered,
    "expect_table_columns_to_match_set": _column_set,
    "expect_table_column_count_to_be_between": _columns_between,
    "expect_table_column_count_to_equal": _columns_equal,
}
