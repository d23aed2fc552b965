"""A contract's tables as objects, with a rule for each thing that it promises of their data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from checks.base.fields import Location, mistake_at, shaped
from checks.base.language import _
from checks.engines.catalogue import TableName
from checks.importers.conditions import DIALECT
from checks.importers.imported import (
    NO_TABLE,
    Collector,
    Keys,
    UntranslatableError,
    as_description,
    as_labels,
    never_passing,
    text_of,
)
from checks.importers.odcs import quality
from checks.importers.odcs.properties import declared, is_set, no_repeats

_WARNINGS = {"info", "warning", "warn", "low", "minor", "trivial"}
_PLACEHOLDER = re.compile(r"""["'`]?\$?\{(?P<name>[a-z]+)\}["'`]?""")
_PATH = re.compile(r"#?/?schema/([^/]+)/properties/([^/]+)")
_QUALIFIER = re.compile(r"""["`]?\$?\{(project|catalog|database|schema|dataset)\}["`]?\.""")


def add_contract(collector: Collector, contract: Keys, table: str | None) -> None:
    """`table` takes the place of the contract's only one. Raises ValidationError."""
    if not str(contract.get("apiVersion")).startswith("v3"):
        raise mistake_at(("apiVersion",), _("Weir reads version 3 of the standard."))
    entries = _entries(contract, "schema", ())
    if table and len(entries) > 1:
        raise mistake_at(("schema",), _("The file is about several tables, so it takes no other."))
    schema = _only_schema(contract)
    tables = [
        _Table(collector, keys, at, table or _name_of(keys, at, schema)) for at, keys in entries
    ]
    by_name = {str(each.keys.get("name")): each for each in tables}
    for each in tables:
        each.add_rules()
        each.add_relationships(by_name)
    for _at, level in _entries(contract, "slaProperties", ()):
        if level.get("property") in ("freshness", "latency", "ly", "retention"):
            element = str(level.get("element") or contract.get("slaDefaultElement") or "")
            _add_level(collector, level, element, by_name)


def _only_schema(contract: Keys) -> str | None:
    """The one that all its servers name, if they agree."""
    named = (
        each.get("schema") or each.get("dataset") for _at, each in _entries(contract, "servers", ())
    )
    schemas = {each for each in named if isinstance(each, str) and "${" not in each}
    return schemas.pop() if len(schemas) == 1 else None


def _entries(keys: Keys, key: str, at: Location) -> list[tuple[Location, Keys]]:
    entries = enumerate(shaped(keys.get(key) or [], list, (*at, key)))
    return [((*at, key, n), shaped(entry, dict, (*at, key, n))) for n, entry in entries]


def _name_of(keys: Keys, at: Location, schema: str | None = None) -> str:
    name = keys.get("physicalName") or keys.get("name")
    if not (name and isinstance(name, str)):
        raise mistake_at((*at, "name"), _("This is required."))
    return str(TableName(schema, name)) if schema and "." not in name else name


def _add_level(
    collector: Collector, level: Keys, element: str, tables: dict[str, "_Table"]
) -> None:
    table, _dot, column = element.rpartition(".")
    found = tables.get(table) if table or len(tables) != 1 else next(iter(tables.values()))
    if found and column:
        rule = partial(quality.service_level, level, found.columns.get(column, column))
        found.add(f"{column} {level['property']}", rule)
    elif element:
        why = f"The element {element} is not one property of a table in the contract."
        collector.add(NO_TABLE, {"name": level["property"]}, partial(never_passing, why))


@dataclass
class _Table:
    collector: Collector
    keys: Keys
    at: Location
    table: str

    @cached_property
    def properties(self) -> list[tuple[Location, Keys]]:
        return _entries(self.keys, "properties", self.at)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The physical name of each property."""
        return {str(keys.get("name")): _name_of(keys, at) for at, keys in self.properties}

    @cached_property
    def _object(self) -> Keys:
        description = as_description(self.keys.get("description"))
        return {"table": self.table, "description": description, "labels": _tags(self.keys)}

    def add(self, name: str, translate: Callable[[], Keys], **described: Any) -> None:
        self.collector.add(self._object | DIALECT, {"name": name} | described, translate)

    def add_rules(self) -> None:
        key = [_name_of(k, at) for at, k in self.properties if is_set(k, "primaryKey")]
        for at, keys in self.properties:
            column = _name_of(keys, at)
            for name, translate in declared(column, keys, is_whole_key=len(key) == 1):
                self.add(name, translate)
            self._add_quality(keys, at, column)
        if len(key) > 1:
            self.add("primary key unique", partial(no_repeats, key))
        self._add_quality(self.keys, self.at, None)

    def _add_quality(self, keys: Keys, at: Location, column: str | None) -> None:
        for _at, rule in _entries(keys, "quality", at):
            metric = quality.metric_of(rule)
            kind = str(rule.get("type") or ("library" if metric else "text"))
            described: Keys = {"description": as_description(rule.get("description"))}
            described |= {"labels": _tags(rule)}
            is_minor = kind == "text" or str(rule.get("severity")).strip().lower() in _WARNINGS
            described |= {"strength": "weak"} if is_minor else {}
            name = rule.get("name") or rule.get("id") or f"{column or ''} {metric or kind}".strip()
            self.add(str(name), partial(self._quality, rule, kind, column), **described)

    def _quality(self, rule: Keys, kind: str, column: str | None) -> Keys:
        dimension = {"dimension": rule["dimension"]} if rule.get("dimension") else {}
        if kind == "library":
            return quality.library_rule(rule, column, self.columns) | dimension
        if kind == "text":
            raise UntranslatableError(
                "The rule is only a description. Give it a metric or a query."
            )
        if kind != "sql":
            raise UntranslatableError(f"The rule is for the engine {rule.get('engine') or kind}.")
        names = dict.fromkeys(("object", "model", "table"), self.table)
        names |= dict.fromkeys(("property", "field", "column"), _as_sql(column)) if column else {}
        query = _QUALIFIER.sub("", text_of(rule.get("query"), "query")).strip().rstrip(";")
        sql = _PLACEHOLDER.sub(lambda found: names.get(found["name"], found[0]), query)
        if left := re.search(r"\$\{(\w+)", sql):
            raise UntranslatableError(f"The contract does not say what {left[1]} is.")
        # The query is in the database's own dialect, so it goes on an object of its own.
        keys = {"template": "sql_metric", "sql": sql, "object": self._object} | dimension
        return keys | {"alarm": quality.failing(rule).alarm(), "about": [column] if column else []}

    def add_relationships(self, tables: dict[str, "_Table"]) -> None:
        holders = [(at, keys, keys.get("name")) for at, keys in self.properties]
        for at, keys, own in [*holders, (self.at, self.keys, None)]:
            for _at, link in _entries(keys, "relationships", at):
                sides = (own or link.get("from"), link.get("to"))
                start, end = (
                    [_shorthand(str(n), tables) for n in (s if isinstance(s, list) else [s])]
                    for s in sides
                )
                names = [each.removeprefix(f"{self.keys.get('name')}.") for each in start]
                rule = partial(self._reference, names, end, tables)
                self.add(f"{', '.join(names)} in {', '.join(end)}", rule)

    def _reference(self, own: list[str], theirs: list[str], tables: dict[str, "_Table"]) -> Keys:
        parts = [each.rpartition(".") for each in theirs]
        targets = {table for table, _dot, _column in parts}
        other = tables.get(targets.pop()) if len(targets) == 1 else None
        if not other or len(own) != len(parts):
            raise UntranslatableError(
                "A relationship must be to as many properties of one table in this contract."
            )
        pairs = zip(own, (column for _table, _dot, column in parts), strict=True)
        columns = {self.columns.get(a, a): other.columns.get(b, b) for a, b in pairs}
        keys = {"template": "reference", "columns": columns, "allow_empty": True}
        return keys | {"against": {"table": other.table} | DIALECT}


def _shorthand(reference: str, tables: dict[str, _Table]) -> str:
    """`table.property`, for a reference that may be written as a path of their ids."""
    if not (found := _PATH.fullmatch(reference)):
        return reference
    names = (
        f"{name}.{keys.get('name')}"
        for name, table in tables.items()
        if found[1] == table.keys.get("id", name)
        for _at, keys in table.properties
        if found[2] == keys.get("id", keys.get("name"))
    )
    return next(names, reference)


def _as_sql(column: str) -> str:
    is_plain = re.fullmatch(r"(?!\d)\w+", column)
    return column if is_plain else '"' + column.replace('"', '""') + '"'


def _tags(keys: Keys) -> dict[str, str]:
    tags = keys["tags"] if isinstance(keys.get("tags"), list) else []
    return as_labels({tag: "" for tag in tags if isinstance(tag, str)})
