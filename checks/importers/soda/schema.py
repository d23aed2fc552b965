"""Soda's `schema` check. It compares names exactly, and types by the catalogue's own words."""

import re

from checks.importers.imported import Keys, UntranslatableError, keys_of, list_of, text_of

# What else Soda accepts for a type. It takes a decimal for a double, but not for a numeric.
_ALSO = {
    "varchar": ["character varying"],
    "text": ["character varying"],
    "character varying": ["varchar", "text"],
    "decimal": ["double precision"],
    "numeric": ["double precision"],
    "double precision": ["decimal", "numeric"],
    "timestamp": ["timestamp without time zone"],
    "timestamp without time zone": ["timestamp"],
    "timestamptz": ["timestamp with time zone"],
    "timestamp with time zone": ["timestamptz"],
}
_CHANGES = {"column add", "column delete", "column type change"}


def as_schema(fail: object, warn: object) -> Keys:
    failing, warning = keys_of(fail, "fail"), keys_of(warn, "warn")
    if not (failing or warning):
        raise UntranslatableError("A schema check needs warn or fail.")
    keys: Keys = {"template": "schema"} | ({} if failing else {"strength": "weak"})
    if "when schema changes" in failing | warning:
        changes = (failing or warning).get("when schema changes")
        is_alone = len(failing) + len(warning) == 1
        if not (is_alone and isinstance(changes, list) and set(map(str, changes)) == _CHANGES):
            raise UntranslatableError(
                "Weir can watch for column add, column delete and column type change together, "
                "in a check of their own, and not for a change of index."
            )
        return keys
    keys |= _expected(failing or warning) | {"match_case": True}
    if failing and warning:
        return keys | {"minor": _expected(warning), "alarm": "value >= 1", "warn": "value > 0"}
    return keys


def _expected(validations: Keys) -> Keys:
    keys: Keys = {}
    for key, value in validations.items():
        if key == "when required column missing":
            keys["required"] = list_of(value, key)
        elif key == "when forbidden column present":
            keys["forbidden"] = list(map(_forbidden, list_of(value, key)))
        elif key == "when wrong column index":
            keys["positions"] = keys_of(value, key)
        elif key in ("when wrong column type", "when mismatching columns"):
            types = keys_of(validations.get("when mismatching columns") or value, key)
            keys["types"] = {column: _type(each or "*") for column, each in types.items()}
            keys |= {"columns": list(types)} if key == "when mismatching columns" else {}
        else:
            raise UntranslatableError(f"Weir does not know the schema validation {key}.")
    if not any(keys.values()):
        raise UntranslatableError("The schema check lists no column.")
    return keys


def _forbidden(written: object) -> str:
    """Soda matches the start of a name."""
    pattern = text_of(written, "A column").replace("%", "*")
    if not re.fullmatch(r"[\w* -]+", pattern):
        raise UntranslatableError("A forbidden column can hold no pattern but * and %.")
    return pattern.rstrip("*") + "*"


def _type(written: object) -> str:
    name = text_of(written, "A type").strip().lower()
    if name == "array":
        return name
    if name == "user-defined":
        raise UntranslatableError("Write the name of the type in place of USER-DEFINED.")
    # The catalogue gives Soda no length or precision.
    spelt = (
        re.sub(r"( with.*)?$", r"(*)\1", each, count=1) for each in [name, *_ALSO.get(name, [])]
    )
    return " | ".join(f"={form}" for each in spelt for form in (each.replace("(*)", ""), each))
