"""What the readers of other tools' files share: one rule for each check, in the file's order.

Names and reasons are stored with the rules, so they are in English whoever imports the file.
"""

import hashlib
import inspect
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError

from checks.base.fields import MAX_TEXT_LENGTH, problems
from checks.base.language import use_language
from checks.rules.model import Check, DataObject, Rule
from checks.rules.rule_file import RuleFile

T = TypeVar("T")
Keys = dict[str, Any]
# Takes a check's arguments, and gives a rule's keys.
Translator = Callable[..., Keys]

# The object of a check that is on no table.
NO_TABLE = {"name": "other checks", "query": "select 1 as one"}
# The label that says which file an object or a rule came from.
ORIGIN = "imported_from"
# The label of a query that takes the place of this table in lineage.
STANDS_FOR = "stands_for"

_MAX_NAME_LENGTH, _ROOM_FOR_A_NAME = 200, 180
_MOST_LABELS = 63


class UntranslatableError(ValueError):
    """No rule would give the other tool's verdict. The message says why."""


class ImportedFile(RuleFile):
    """Another tool's checks, which say nothing of when to run or whom to alert."""

    # Where each rule stood in the file, object by object.
    positions: list[int] = []
    # Set if the file is all of a project, so that whatever it lacks is gone.
    origin: str | None = None
    source: str = "default"

    def checks(self, default_zone: str = "UTC") -> list[Check]:
        checks = zip(self.positions, super().checks(default_zone), strict=True)
        return [check for _position, check in sorted(checks, key=lambda pair: pair[0])]


class Collector:
    """Gathers rules under their objects."""

    def __init__(self, source: str | None) -> None:
        self._source = source or "default"
        self._objects: dict[str, tuple[DataObject, dict[int, Rule]]] = {}
        self._count = 0

    def add(self, on: Keys, described: Keys, translate: Callable[[], Keys]) -> None:
        """A check that cannot be translated becomes a rule that ends in `error` and says why.

        `on` is the object, unless the translation gives another as `object`. Raises
        ValidationError if `on` or `described` is at fault.
        """
        described = described | {"name": _short(described["name"])}
        with use_language("en"):
            try:
                keys = described | translate()
                rules = self._rules_of(keys.pop("object", on))
                rule = Rule.model_validate(keys)
            except (ValueError, ArithmeticError) as error:
                rules = self._rules_of(on)
                rule = Rule.model_validate(described | never_passing(_reason(error)))
        rules[self._count] = rule
        self._count += 1

    def parts(self) -> Keys:
        """The fields of an `ImportedFile`."""
        filled = [(described, rules) for described, rules in self._objects.values() if rules]
        return {
            "source": self._source,
            "objects": [
                described.model_copy(update={"rules": with_unique_names(list(rules.values()), "#")})
                for described, rules in filled
            ],
            "positions": [position for _described, rules in filled for position in rules],
        }

    def _rules_of(self, keys: Keys) -> dict[int, Rule]:
        identity = json.dumps(keys, sort_keys=True)
        if identity not in self._objects:
            described = DataObject.model_validate({"source": self._source} | keys)
            self._objects[identity] = described, {}
        return self._objects[identity][1]


def _reason(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    path, message = problems(error)[0]
    return " - ".join([*(step for step in path if isinstance(step, str)), message])


def _short(name: str) -> str:
    """Two long names that start alike stay apart."""
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return f"{name[:_ROOM_FOR_A_NAME]}_{digest[:12]}"


def never_passing(why: str) -> Keys:
    """An assertion that ends in `error` until someone writes its SQL."""
    words = re.sub(r"[^\w.,:()<>=!%/*-]+", " ", why[:MAX_TEXT_LENGTH]).strip()
    return {"template": "sql_assertion", "sql": f"SELECT ERROR('{words}')"}


def with_unique_names(rules: Sequence[Rule], mark: str = "") -> list[Rule]:
    """A repeated name gets the rule's column after it, and if that is not enough, `mark` and a
    number."""
    times = Counter(rule.name for rule in rules)
    taken = {name for name in times if times[name] == 1}
    numbers: Counter[str] = Counter()
    named = []
    for rule in rules:
        name = rule.name
        if times[name] > 1:
            said = {*name.split(), *re.split(r"\(|, |\)", name)}
            columns = [column for column in rule.scored_columns if column not in said]
            name = stem = " ".join([name, *columns])[:_ROOM_FOR_A_NAME]
            while name in taken:
                numbers[stem] += 1
                name = f"{stem} {mark}{numbers[stem] + 1}"
            taken.add(name)
        named.append(rule if name == rule.name else rule.model_copy(update={"name": name}))
    return named


def translate_with(function: Callable[..., T], *first: object, **given: object) -> T:
    """Calls a function whose parameters are named as a check's arguments are."""
    try:
        inspect.signature(function).bind(*first, **given)
    except TypeError as error:
        raise UntranslatableError(f"Weir does not know these arguments: {error}.") from None
    return function(*first, **given)


def text_of(value: object, key: str) -> str:
    if not (isinstance(value, str) and value.strip()):
        raise UntranslatableError(f"{key} must be text.")
    return value


def list_of(value: object, key: str) -> list[Any]:
    """Of plain values."""
    if not isinstance(value, list) or any(isinstance(each, dict | list) for each in value):
        raise UntranslatableError(f"{key} must be a list of values.")
    return value


def keys_of(value: object, key: str) -> Keys:
    if not isinstance(value, dict | None):
        raise UntranslatableError(f"{key} must be a set of keys and values.")
    return value or {}


def as_description(text: object) -> str | None:
    return text.strip()[:MAX_TEXT_LENGTH] or None if isinstance(text, str) else None


def as_labels(labels: Mapping[str, object]) -> dict[str, str]:
    """As many as fit beside the origin."""
    plain = ((key, text) for key, text in labels.items() if key and isinstance(text, str))
    return {
        key[:_MAX_NAME_LENGTH]: text[:_MAX_NAME_LENGTH] for key, text in islice(plain, _MOST_LABELS)
    }


def all_of(conditions: Iterable[str | None]) -> str | None:
    """Conditions in SQL, joined by AND."""
    given = [each.strip() for each in conditions if each and each.strip()]
    return " AND ".join(map(enclosed, given)) if given[1:] else next(iter(given), None)


def enclosed(sql: str) -> str:
    """In parentheses, which a comment at its end cannot swallow."""
    return f"({sql}\n)" if "--" in sql else f"({sql})"
