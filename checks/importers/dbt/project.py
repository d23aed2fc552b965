"""A manifest's tests and source freshness as rules, on an object for each model or source."""

import re
from functools import partial
from typing import Any

from pydantic import ValidationError

from checks.base.errors import InputError
from checks.base.language import _
from checks.importers.dbt.data_test import DataTest, NeedsCompiledSqlError
from checks.importers.dbt.generic_tests import MINUTES_IN, as_template, column_in
from checks.importers.dbt.manifest import Age, Manifest, Node, read_manifest, unreadable
from checks.importers.imported import (
    NO_TABLE,
    ORIGIN,
    STANDS_FOR,
    Collector,
    ImportedFile,
    Keys,
    UntranslatableError,
    as_description,
    as_labels,
    enclosed,
)
from checks.rules.model import Inherited

_THIS = re.compile(r"\{\{\s*this\s*\}\}")


class DbtFile(ImportedFile):
    manifest: Manifest


def read_project(text: str, file: str, source: str | None) -> DbtFile:
    manifest, collector = read_manifest(text, file), Collector(source)
    project = _Project(manifest)
    for node in manifest.by_id.values():
        try:
            if node.config.enabled and node.resource_type == "test":
                project.add_test(collector, DataTest(manifest, node))
            elif node.config.enabled and node.resource_type == "source":
                project.add_freshness(collector, node)
        except ValidationError as error:
            raise unreadable(error, f"{file}: {node.unique_id}") from None
    if not manifest.by_id:
        raise InputError(_("{file}: The manifest has no models or sources.").format(file=file))
    return DbtFile.model_construct(manifest=manifest, origin=project.origin, **collector.parts())


class _Project:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.origin = f"dbt:{manifest.project}"[:200]
        self._owners_of_group = {
            group.name: _names(group.owner.name or group.owner.email)
            for group in manifest.groups.values()
        }

    def add_test(self, collector: Collector, test: DataTest) -> None:
        node, subject = test.node, test.subject
        on = NO_TABLE | {"name": f"{self._manifest.project} tests"[:200]}
        if subject and (rows := test.rows_of(subject)):
            on = self._object(subject, rows)
        described = {
            "name": node.name,
            "description": as_description(node.description),
            **({"strength": "weak"} if test.only_warns else {}),
            **self._settings(node, subject),
        }
        collector.add({"labels": self._labels()} | on, described, partial(_translated, test))

    def add_freshness(self, collector: Collector, source: Node) -> None:
        if not (freshness := source.freshness):
            return
        warn, alarm = _older_than(freshness.warn_after), _older_than(freshness.error_after)
        if not (warn or alarm):
            return
        alarms = {"alarm": alarm, "warn": warn} if alarm else {"alarm": warn}
        described = {
            "name": f"source_freshness_{source.source_name}_{source.name}",
            **({} if alarm else {"strength": "weak"}),
            **self._settings(source),
        }
        on = self._object(source, {"table": self._manifest.table(source)})
        collector.add(on, described, lambda: self._freshness(source, freshness.filter) | alarms)

    def _freshness(self, source: Node, only: str | None) -> Keys:
        keys = {"template": "freshness", "include_future": True}
        field, relation = source.loaded_at_field, source.relation_name or ""
        if source.loaded_at_query:
            query = _THIS.sub(lambda _found: relation, source.loaded_at_query.strip())
            if "{{" in query or "{%" in query:
                raise UntranslatableError("Only dbt can fill in the Jinja in loaded_at_query.")
            query = f"select {enclosed(query)} as loaded_at"
        elif not field:
            raise UntranslatableError(
                "The source has no loaded_at_field, so only the warehouse knows when it was loaded."
            )
        elif column := column_in(self._manifest.folded(field)):
            return keys | {"column": column, "filter": only or None}
        else:
            query = f"select max({field}) as loaded_at from {relation}"
            query += f" where {only}" if only else ""
        name = f"{source.source_name}.{source.name} loaded at"[:200]
        labels = self._labels() | as_labels({STANDS_FOR: self._manifest.table(source)})
        on = {"name": name, "query": self._manifest.sql(query), "labels": labels}
        return keys | {"column": "loaded_at", "object": on}

    def _object(self, node: Node, rows: Keys) -> Keys:
        title = {"name": node.name[:200]} if "query" in rows else {}
        description = as_description(node.description)
        return title | rows | {"description": description, "labels": self._labels(node)}

    def _labels(self, *nodes: Node) -> dict[str, str]:
        tags = {tag: "" for node in nodes for tag in sorted(node.tags)}
        return as_labels(tags) | {ORIGIN: self.origin}

    def _settings(self, node: Node, subject: Node | None = None) -> Keys:
        """A test's own owner and `meta.weir` come before those of what it is on."""
        nodes = [each for each in (subject, node) if each]
        keys: Keys = {"labels": self._labels(*nodes)}
        for each in nodes:
            meta = (each.source_meta or {}) | (each.meta or {}) | (each.config.meta or {})
            named = _names(meta.get("owner") or meta.get("owners"))
            if owners := named or keys.get("owners") or self._owners_of_group.get(each.group or ""):
                keys["owners"] = owners
            if "weir" in meta:
                given = Inherited.model_validate(meta["weir"])
                keys |= given.model_dump(mode="json", exclude_unset=True)
        return keys


def _translated(test: DataTest) -> Keys:
    try:
        return as_template(test)
    except NeedsCompiledSqlError:
        return test.compiled()


def _older_than(age: Age | None) -> str | None:
    if not age or age.count is None or age.period not in MINUTES_IN:
        return None
    return f"value > {age.count * MINUTES_IN[age.period]}"


def _names(owners: Any) -> list[str]:
    """dbt leaves `meta` free. An owner is commonly a name, `@name`, or a name with an address."""
    listed = owners if isinstance(owners, list) else [owners]
    names = (
        each.get("name") or each.get("email") if isinstance(each, dict) else each for each in listed
    )
    plain = (name.strip().removeprefix("@")[:200] for name in names if isinstance(name, str))
    return list(filter(None, plain))
