"""Finding all the mistakes of a rule file, where one would hide the next."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from checks.base.fields import UNKNOWN_KEY, Location, problems
from checks.rules.rule_file import RuleFile

Mistake = tuple[Location, str]

_MOST_ROUNDS = 8


def all_mistakes(data: Any, error: ValidationError) -> list[Mistake]:
    """`error` is what validating the data raised.

    An unknown key stops the check of all that stands beside it, and a wrong rule that of its
    object. So each is taken out of a copy, which is checked again.
    """
    data, found = deepcopy(data), dict[Mistake, None]()
    mended: set[Location] = set()
    for _round in range(_MOST_ROUNDS):
        listed = problems(error)
        # A key that is missing beside an unknown one was most likely misspelt.
        found |= {
            (path, message): None
            for path, message in listed
            if path[:-1] not in mended or path[-1] in _mapping_at(data, path[:-1])
        }
        kinds = (each["type"] for each in error.errors())
        unknown = [p for (p, _m), kind in zip(listed, kinds, strict=True) if kind == UNKNOWN_KEY]
        for path in unknown:
            _mapping_at(data, path[:-1]).pop(path[-1], None)
            mended.add(path[:-1])
        rules = {p[:4] for p, _m in listed if p[:3:2] == ("objects", "rules") and p[3:]}
        for path in [] if unknown else rules:
            with suppress(LookupError, TypeError):
                name = _mapping_at(data, path).get("name")
                name = name if isinstance(name, str) and name.strip() else f"rule {path[3]}"
                stand_in = {"name": name, "template": "row_count"}
                _mapping_at(data, path[:2])["rules"][path[3]] = stand_in
        try:
            if not (unknown or rules) or RuleFile.model_validate(data):
                break
        except ValidationError as next_error:
            error = next_error
    return list(found)


def _mapping_at(data: Any, path: Location) -> dict[Any, Any]:
    """Empty if there is none."""
    with suppress(LookupError, TypeError):
        for step in path:
            data = data[step]
        return data if isinstance(data, dict) else {}
    return {}
