"""What a contract declares of one column, as rules."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeGuard

from sqlglot import exp
from sqlglot.errors import SqlglotError

from checks.importers import conditions
from checks.importers.conditions import outliers
from checks.importers.imported import Keys, UntranslatableError, list_of, never_passing, text_of
from checks.importers.thresholds import is_number, number

# A check's name, and what makes its rule.
Declared = tuple[str, Callable[[], Keys]]

_KINDS = {
    "string": "text | uuid | enum",
    "integer": "number",
    "number": "number",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp | instant",
    "time": "time",
    "object": "struct",
    "array": "array",
}
# To the `schema` template, these words would mean a kind of types and not one type.
_ONE_TYPE = {"integer": "int", "text": "=text | =string", "float": "=float | double"}
_ONE_TYPE |= {"number": "numeric", "decimal": "numeric", "json": "=json"}
_TIMESTAMPS = {each for each in exp.DataType.TEMPORAL_TYPES if each.name.startswith("TIMESTAMP")}
# These describe the values, and demand nothing of them.
_DESCRIPTIVE = {"format", "timezone", "defaultTimezone"}
_DESCRIPTIVE |= {"distanceMetric", "embeddingModel", "embeddingModelVersion"}
_DEMANDS = {"logicalType", "physicalType", "logicalTypeOptions", "enum", "quality"}
_DEMANDS |= {"properties", "items", "map", "relationships"}


def is_set(keys: Keys, key: str) -> bool:
    return str(keys.get(key)).lower() == "true"


def declared(column: str, keys: Keys, *, is_whole_key: bool) -> Iterator[Declared]:
    yield f"{column} present", lambda: {"template": "schema", "required": [column]}
    if written := _type(keys):
        yield f"{column} type", lambda: {"template": "schema", "types": {column: written}}
    filled = f"{column} required", partial(counting, {"template": "nulls", "columns": [column]})
    unique = f"{column} unique", partial(no_repeats, [column])
    is_key = is_set(keys, "primaryKey")
    yield from [filled] * is_set(keys, "required") + [unique] * is_set(keys, "unique")
    yield from [filled] * (is_key and not is_set(keys, "required"))
    yield from [unique] * (is_key and is_whole_key and not is_set(keys, "unique"))
    options = keys.get("logicalTypeOptions")
    options = options if isinstance(options, dict) else {}
    for option, value in options.items():
        # In version 3.0, `exclusiveMinimum` is a switch for `minimum`.
        is_switch = option.startswith("exclusive") and str(value).lower() in ("true", "false")
        is_off = value is None or (option == "uniqueItems" and not is_set(options, option))
        if not (is_switch or is_off or option in _DESCRIPTIVE):
            yield f"{column} {option}", partial(_option, column, option, options)
    if keys.get("enum"):
        yield f"{column} enum", partial(_option, column, "enum", keys)
    for path in _inside(column, keys):
        yield path, partial(never_passing, "Weir does not check the items or fields of a column.")


def counting(rule: Keys) -> Keys:
    return rule | {"allow_empty": True}


def no_repeats(columns: list[str]) -> Keys:
    return counting({"template": "duplicates", "columns": columns, "ignore_nulls": True})


def _type(keys: Keys) -> str | None:
    """A physical type that can be read comes before the logical one."""
    if isinstance(physical := keys.get("physicalType"), str):
        with suppress(SqlglotError, ValueError, RecursionError):
            if exp.DataType.build(physical, dialect="postgres").this in _TIMESTAMPS:
                return _KINDS["timestamp"]
            return _ONE_TYPE.get(physical.strip().lower(), physical)
    return _KINDS.get(str(keys.get("logicalType")).lower()) or physical


def _option(column: str, option: str, options: Keys) -> Keys:
    value = options[option]
    if option in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
        bound = number(value) if is_number(value) else text_of(value, option)
        is_strict = option.startswith("exclusive") or is_set(options, f"exclusive{option.title()}")
        low, high = (bound, None) if "inimum" in option else (None, bound)
        return counting(conditions.within(column, low, high, (is_strict, is_strict)))
    if option in ("minLength", "maxLength"):
        return counting(outliers(column, **{f"{option[:3]}_length": value}))
    if option == "pattern":
        return counting(conditions.matching(column, value))
    if option == "enum":
        entries = value if isinstance(value, list) else [[]]
        values = [each.get("value") if isinstance(each, dict) else each for each in entries]
        return counting(outliers(column, allowed=list_of(values, "enum")))
    if option in ("minItems", "maxItems"):
        sign, bound = ">=" if option == "minItems" else "<=", number(value, option)
        sql = f"COALESCE(ARRAY_LENGTH({conditions.name(column)}), 0) {sign} {bound}"
        return counting(conditions.on_filled_rows(column, sql))
    if option == "multipleOf":
        sql = f"MOD(CAST({conditions.name(column)} AS NUMERIC), {number(value, option)}) = 0"
        return counting(conditions.on_filled_rows(column, sql))
    raise UntranslatableError(f"Weir has no rule for the option {option}.")


def _inside(path: str, keys: Keys) -> Iterator[str]:
    """The fields inside a column, and the items, keys and values of which anything is declared."""
    fields = keys["properties"] if isinstance(keys.get("properties"), list) else []
    inside = {f"{path}.{each.get('name')}": each for each in fields if isinstance(each, dict)}
    sides = keys["map"] if isinstance(keys.get("map"), dict) else {}
    parts = {"": keys.get("items"), "key": sides.get("key"), "value": sides.get("value")}
    inside |= {f"{path}[{part}]": each for part, each in parts.items() if _declares(each)}
    for name, each in inside.items():
        yield name
        yield from _inside(name, each)


def _declares(keys: object) -> TypeGuard[Keys]:
    return isinstance(keys, dict) and (
        any(map(keys.get, _DEMANDS)) or is_set(keys, "required") or is_set(keys, "unique")
    )
