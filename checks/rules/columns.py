"""The columns that a rule or an object names, in a rule file's terms, and new names for them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from checks.base.grouping import grouped
from checks.templates import template_class
from checks.time.partitions import parse_partition
from checks.user_sql.new_names import NewNames

Spec = dict[str, Any]

# What the keys of rules and objects hold. A template's parameters say it themselves.
_OWN_KEYS = {
    "filter": "sql",
    "about": "columns",
    "group_by": "columns",
    "partition": "path",
    "window": "window",
    "incremental": "window",
}
# How alike two names must be, for that alone to suggest that one became the other.
_ALIKE = 0.6
# Past this, the table was replaced rather than changed.
_MOST_PAIRS = 40_000


@dataclass(frozen=True)
class _Rewriter:
    """Goes through every place where a spec names a column of its own table."""

    column: Callable[[str], str]
    sql: Callable[[str], str]

    def spec(self, spec: Spec) -> Spec:
        by_kind: dict[str, Callable[[Any], Any]] = {
            "column": self.column,
            "columns": lambda names: [self.column(name) for name in names],
            "pairs": self._keys,
            "mapping": self._keys,
            "sql": self.sql,
            "path": self._path,
            "window": lambda window: window | {"column": self.column(window["column"])},
        }
        kinds = _OWN_KEYS | _widgets(spec)
        return spec | {
            key: by_kind[kind](spec[key])
            for key, kind in kinds.items()
            if kind in by_kind and spec.get(key)
        }

    def _keys(self, mapping: Spec) -> Spec:
        return {self.column(name): value for name, value in mapping.items()}

    def _path(self, path: str) -> str:
        parts = parse_partition(path).parts
        if all(self.column(part.column) == part.column for part in parts):
            return path
        return "/".join(f"{self.column(part.column)}={part.value}" for part in parts)


class Sought:
    """Names of columns, to be looked for in many specs."""

    def __init__(self, names: Collection[str]) -> None:
        self._by_word = grouped(names, lambda name: _words(name)[0])

    def used(self, spec: Spec) -> set[str]:
        """Those that the spec holds. In SQL, any word that is spelt so counts."""
        found: set[str] = set()

        def column(typed: str) -> str:
            found.update(n for n in self._likely(typed) if _field_of(n, typed) is not None)
            return typed

        def sql(text: str) -> str:
            for name in self._likely(text):
                if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I):
                    found.add(name)
            return text

        _Rewriter(column, sql).spec(spec)
        return found

    def used_of_other(self, spec: Spec) -> set[str]:
        """The same, if they are those of the table that the rule compares with."""
        has_pairs = "pairs" in _widgets(spec).values()
        theirs = spec["columns"].values() if has_pairs else spec.get("keys", [])
        return self.used(spec["against"] | {"about": list(theirs)})

    def _likely(self, text: str) -> list[str]:
        return [name for word in set(_words(text)) for name in self._by_word.get(word, ())]


def renamed(spec: Spec, names: NewNames) -> Spec:
    def column(typed: str) -> str:
        fields = ((new, _field_of(old, typed)) for old, new in names.columns.items())
        return next((new + field for new, field in fields if field is not None), typed)

    spec = _Rewriter(column, names.in_sql).spec(spec)
    # Without pairs, columns are matched by name, so the other table's must follow.
    is_matched_by_name = "against" in spec and "pairs" not in _widgets(spec).values()
    return with_other_renamed(spec, names.columns) if is_matched_by_name else spec


def with_other_renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    """The rule, seeing the other table's columns by these names. A list or a file is left alone."""
    given = spec["against"].get("rename", {})
    if not (names and isinstance(given, dict)):
        return spec
    chained = {old: names.get(new.casefold(), new) for old, new in given.items()}
    rename = {old: new for old, new in (dict(names) | chained).items() if old != new}
    against = {key: value for key, value in spec["against"].items() if key != "rename"}
    return spec | {"against": against | ({"rename": rename} if rename else {})}


def likely_names(before: list[Spec], after: list[Spec]) -> dict[str, str]:
    """For each column that is gone, the new one that most likely took its place, or else "".

    A renamed column keeps its type, and nearly always its place among those that stayed.
    """
    kept = {each["name"].casefold() for each in before} & {e["name"].casefold() for e in after}
    gone, added = _changed(before, kept), _changed(after, kept)
    pairs = []
    for old_place, old in gone if len(gone) * len(added) <= _MOST_PAIRS else ():
        for new_place, new in added:
            likeness = SequenceMatcher(None, old["name"].lower(), new["name"].lower()).ratio()
            is_in_place, is_same_type = old_place == new_place, old["type"] == new["type"]
            if likeness >= _ALIKE or (is_same_type and (is_in_place or len(gone) == 1)):
                score = is_in_place + (old_place[0] == new_place[0]) + is_same_type + likeness
                pairs.append((score, old["name"], new["name"]))
    likely = {old["name"]: "" for _place, old in gone}
    for _score, old_name, new_name in sorted(pairs, reverse=True):
        if not likely[old_name] and new_name not in likely.values():
            likely[old_name] = new_name
    return likely


def _changed(columns: list[Spec], kept: set[str]) -> list[tuple[tuple[int, int], Spec]]:
    """Each with its place: how many kept columns come before it, and how many others since."""
    changed, kept_before, since = [], 0, 0
    for column in columns:
        if column["name"].casefold() in kept:
            kept_before, since = kept_before + 1, 0
        else:
            changed.append(((kept_before, since), column))
            since += 1
    return changed


def _words(text: str) -> list[str]:
    """An empty word is added, so that a name such as `%` is looked for in every text."""
    return [*re.findall(r"\w+", text.casefold()), ""]


def _field_of(column: str, typed: str) -> str | None:
    """What follows the column in `buyer.email`. None if the text names another column."""
    is_its = f"{typed}.".casefold().startswith(f"{column}.".casefold())
    return typed[len(column) :] if is_its else None


def _widgets(spec: Spec) -> dict[str, str]:
    """A parameter's widget says whether it holds a column, several, or SQL."""
    fields = template_class(spec["template"]).model_fields if "template" in spec else {}
    return {
        info.alias or name: str(extra["widget"])
        for name, info in fields.items()
        if isinstance(extra := info.json_schema_extra, dict)
    }
