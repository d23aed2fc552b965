"""The sections of a SodaCL file: checks, and the filters and variables that they use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from checks.base.fields import MAX_SQL_LENGTH, mistake_at, shaped
from checks.base.language import _
from checks.importers.imported import (
    NO_TABLE,
    Collector,
    Keys,
    UntranslatableError,
    as_labels,
    keys_of,
    never_passing,
)
from checks.importers.soda.checks import NAME, Settings, SodaCheck, filter_of
from checks.sql.type_names import is_like
from checks.time.patterns import has_time

_TABLE = rf"(?P<table>(?:\$\{{[^{{}}]*\}}|{NAME})+?)"
_CHECKS = re.compile(rf"checks(?: for {_TABLE}(?: ?\[(?P<filter>[^\]]+)\])?)?")
_FILTER = re.compile(rf"filter {_TABLE} ?\[(?P<filter>[^\]]+)\]")
_CONFIGURATIONS = re.compile(rf"configurations for {_TABLE}")
_FOR_EACH = re.compile(r"for each (?:dataset|table) (?P<alias>\w+)")
# These tell Soda Cloud what to collect, and give no verdict.
_NO_CHECKS = ("discover ", "profile columns", "sample datasets", "sample tables", "variables")
_VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}")
# The time of the scan, where the SQL says what type it is to have.
_TIME_TYPE = r"(timestamp(?:tz| with(?:out)? time zone)?|date)\b"
_NOW = r"'\$\{\s*(?-i:NOW)\s*\}'"
_TYPED_NOW = re.compile(rf"(?i)\b{_TIME_TYPE}\s*{_NOW}|{_NOW}(?=\s*(?:::|as\b)\s*{_TIME_TYPE})")


def add_checks(collector: Collector, data: Keys, table: str | None) -> None:
    """`table` takes the place of the file's only one. Raises ValidationError."""
    _File(collector, data, table).read()


class _File:
    def __init__(self, collector: Collector, data: Keys, table: str | None) -> None:
        self._collector, self._data, self._table = collector, data, table
        self._variables: dict[str, str] = {}
        self._settings: dict[str, Settings] = defaultdict(Settings)
        self._tables: set[str] = set()

    def read(self) -> None:
        for name, value in self._section("variables", dict).items():
            self._variables[name] = str(self._filled(value))
        headers = {header: " ".join(self._filled(header).split()) for header in self._data}
        others = [header for header, words in headers.items() if not self._settle(header, words)]
        for header in others:
            words = headers[header]
            if found := _CHECKS.fullmatch(words):
                self._add_all(header, self._section(header, list), found["table"], found["filter"])
            elif found := _FOR_EACH.fullmatch(words):
                self._add_for_each(header, found["alias"])
            elif not words.startswith(_NO_CHECKS):
                why = f"Weir does not know the section {words}."
                self._collector.add(NO_TABLE, {"name": words or "?"}, partial(never_passing, why))

    def _settle(self, header: str, words: str) -> bool:
        """Takes note of the section if it is a filter or a configuration."""
        if found := _FILTER.fullmatch(words):
            where = self._filled(self._section(header, dict).get("where"))
            self._settings[found["table"]].filters[found["filter"]] = str(where or "").strip()
        elif found := _CONFIGURATIONS.fullmatch(words):
            for key, value in self._filled(self._section(header, dict)).items():
                kind, _for, column = map(str.strip, key.partition(" for "))
                self._settings[found["table"]].columns.setdefault(column, {})[kind] = value
        return bool(found)

    def _section(self, header: str, kind: type) -> Any:
        return shaped(self._data.get(header) or kind(), kind, (header,))

    def _add_for_each(self, header: str, alias: str) -> None:
        section = self._section(header, dict)
        listed, checks = section.get("datasets") or section.get("tables"), section.get("checks")
        if not (isinstance(listed, list) and isinstance(checks, list)):
            raise mistake_at((header,), _("This needs a list of datasets and a list of checks."))
        for table in _datasets([str(each) for each in self._filled(listed)]):
            self._variables[alias] = table
            self._add_all(header, checks, table, None)
        self._variables.pop(alias, None)

    def _add_all(self, header: str, checks: list[Any], table: str | None, only: str | None) -> None:
        self._tables |= {table} if table else set()
        if self._table and len(self._tables) > 1:
            raise mistake_at(
                (header,), _("The file is about several tables, so it takes no other.")
            )
        shared: Keys = {}
        for written in checks:
            entry = self._filled(written)
            is_one = isinstance(entry, dict) and len(entry) == 1
            line, keys = next(iter(entry.items())) if is_one else (entry, None)
            if isinstance(line, dict) and line:
                line, keys = next(iter(line)), "The keys under it must be indented further."
            if line == "attributes" and isinstance(keys, dict):
                shared = keys
                continue
            given = keys if isinstance(keys, dict) else {}
            attributes = given.get("attributes")
            described = {
                "name": str(given.get("name") or line).strip() or "?",
                "labels": as_labels((attributes if isinstance(attributes, dict) else {}) | shared),
            }
            on = self._object(table)
            self._collector.add(on, described, partial(self._rule, str(line), keys, table, only))

    def _object(self, table: str | None) -> Keys:
        is_named = table and not re.search(r"[%*$]", table)
        return {"table": self._table or table} if is_named else NO_TABLE

    def _rule(self, line: str, keys: object, table: str | None, only: str | None) -> Keys:
        if isinstance(keys, str):
            raise UntranslatableError("What follows a check must be keys, indented under it.")
        where = filter_of(self._settings, table or "", only) if only else None
        used = {key: each for key, each in keys_of(keys, "A check").items() if key != "name"}
        rule = SodaCheck(line, used, table, self._settings)
        settings = self._settings[table or ""].columns
        for found in re.findall(r"\$\{[^{}]*\}|\{%", str([line, used, table, where, settings])):
            if found in (table or "") + line or not has_time(found):
                raise UntranslatableError(
                    f"The file does not say what {found.strip('${ }')} is. Set it under variables."
                )
        if table and re.search("[%*]", table):
            raise UntranslatableError(
                f"The datasets that match {table} are not known until a scan. List them by name."
            )
        return rule.as_rule() | (
            {"object": self._object(table) | {"filter": where}} if where else {}
        )

    def _filled(self, part: Any) -> Any:
        """With the variables that the file sets. The environment's are never read."""
        if isinstance(part, list):
            return list(map(self._filled, part))
        if isinstance(part, dict):
            return {self._filled(key): self._filled(each) for key, each in part.items()}
        if not isinstance(part, str):
            return part
        grown = sum(len(self._variables.get(name, "")) for name in _VARIABLE.findall(part))
        if grown > MAX_SQL_LENGTH:
            problem = _("This is longer than {most:,} characters.").format(most=MAX_SQL_LENGTH)
            raise mistake_at(("variables",), problem)
        filled = _VARIABLE.sub(lambda found: self._variables.get(found[1], found[0]), part)
        return _TYPED_NOW.sub(_present_moment, filled)


def _present_moment(found: re.Match[str]) -> str:
    return f"CAST(CURRENT_TIMESTAMP AS {found[1]})" if found[1] else "CURRENT_TIMESTAMP"


def _datasets(listed: list[str]) -> Iterator[str]:
    """The names and patterns that are included, without the names that are then excluded."""
    excluded = [
        each[8:].replace("%", "*").lower() for each in listed if each.startswith("exclude ")
    ]
    included = (each.removeprefix("include ") for each in listed if not each.startswith("exclude "))
    for name in dict.fromkeys(each.rpartition(".")[2] for each in included):
        if not any(is_like(name.lower(), pattern) for pattern in excluded):
            yield name
