"""The parts of `target/manifest.json` that say what is tested, and what feeds what."""

import json
import re
from collections import Counter
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from checks.base.errors import InputError
from checks.base.fields import problems
from checks.base.language import _
from checks.engines.catalogue import TableName

# A manifest of the largest size holds about half as many.
MAX_VALUES = 12_000_000
# dbt 1.0 wrote the fourth.
_OLDEST_VERSION = 4
_SCHEMA = re.compile(r"/dbt/(?P<kind>[\w-]+)/v(?P<version>\d{1,4})")
# The macros that decide what a generic test does.
_TEST_MACRO = re.compile(r"(?:\w+__)?(?P<name>test_\w+|get_where_subquery)")
_RECENCY = "default__test_recency"
# The warehouses in which two names can differ in letter case alone, and how each reads a bare one.
_FOLDS = {"postgres": str.lower, "redshift": str.lower, "snowflake": str.upper}


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True)


class Dependencies(_Part):
    nodes: list[str] = []


class Config(_Part):
    enabled: bool = True
    materialized: str | None = None
    meta: dict[str, Any] | None = None
    severity: str = "error"
    where: str | None = None
    limit: int | None = None
    fail_calc: str = "count(*)"
    warn_if: str = "!= 0"
    error_if: str = "!= 0"


class GenericTest(_Part):  # type: ignore[no-redef]  # mypy takes the alias for **kwargs.
    name: str
    namespace: str | None = None
    arguments: dict[str, Any] = Field({}, alias="kwargs")


class Age(_Part):
    count: int | None = None
    period: str | None = None


class Freshness(_Part):
    warn_after: Age | None = None
    error_after: Age | None = None
    filter: str | None = None


class Node(_Part):
    """A model, seed, snapshot, source or test."""

    unique_id: str
    resource_type: str
    name: str = Field(min_length=1)
    package_name: str = ""
    description: str | None = None
    tags: list[str] = []
    meta: dict[str, Any] | None = None
    group: str | None = None
    version: str | int | float | None = None
    config: Config = Field(default_factory=Config)
    depends_on: Dependencies = Field(default_factory=Dependencies)
    database: str | None = None
    schema_name: str | None = Field(None, alias="schema")
    alias: str | None = None
    # As SQL, with the adapter's quotes.
    relation_name: str | None = None
    # Kept for tests and ephemeral models.
    compiled_code: str | None = None

    test_metadata: GenericTest | None = None
    attached_node: str | None = None

    source_name: str | None = None
    source_meta: dict[str, Any] | None = None
    identifier: str | None = None
    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness: Freshness | None = None

    @property
    def is_ephemeral(self) -> bool:
        return self.config.materialized == "ephemeral"

    @property
    def has_table(self) -> bool:
        is_data = self.resource_type in ("model", "seed", "snapshot", "source")
        return is_data and not self.is_ephemeral


class Owner(_Part):
    name: str | None = None
    email: str | list[str] | None = None


class Exposure(_Part):
    """A dashboard, notebook or application that reads the project's tables."""

    unique_id: str
    resource_type: str = "exposure"
    name: str
    label: str | None = None
    type: str = ""
    url: str | None = None
    description: str | None = None
    owner: Owner = Field(default_factory=Owner)
    depends_on: Dependencies = Field(default_factory=Dependencies)


class Semantic(_Part):
    """A metric, semantic model or saved query, through which an exposure can read tables."""

    depends_on: Dependencies = Field(default_factory=Dependencies)


class Group(_Part):
    name: str
    owner: Owner = Field(default_factory=Owner)


class Macro(_Part):
    name: str
    package_name: str
    macro_sql: str = ""


class Metadata(_Part):
    dbt_schema_version: str
    project_name: str | None = None
    adapter_type: str | None = None


class Manifest(_Part):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    exposures: dict[str, Exposure] = {}
    metrics: dict[str, Semantic] = {}
    semantic_models: dict[str, Semantic] = {}
    saved_queries: dict[str, Semantic] = {}
    groups: dict[str, Group] = {}
    macros: dict[str, Macro | None] = {}

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return self.nodes | self.sources

    @cached_property
    def project(self) -> str:
        """Before dbt 1.6 the manifest did not name it."""
        packages = Counter(node.package_name for node in self.by_id.values())
        return self.metadata.project_name or max(packages, key=packages.__getitem__, default="")

    def table(self, node: Node) -> str | None:
        """The node's table as a rule file names it. A project in one database leaves that out."""
        if not node.has_table:
            return None
        database = "" if self._only_database else node.database or ""
        name = node.identifier or node.alias or node.name
        return str(TableName(node.schema_name or "", name, catalog=database))

    def parents(self, node: Node | Exposure) -> list[Node]:
        """The nodes that it reads directly, ephemeral models included."""
        return [
            self.by_id[each] for each in dict.fromkeys(node.depends_on.nodes) if each in self.by_id
        ]

    def tables_read(self, node: Node | Exposure) -> list[Node]:
        """The nodes with a table that it reads, directly or through those that have none."""
        found: dict[str, Node | Semantic] = {}
        waiting = list(node.depends_on.nodes)
        kinds = self.by_id, self.metrics, self.semantic_models, self.saved_queries
        while waiting:
            key = waiting.pop()
            if key not in found and (each := next((k[key] for k in kinds if key in k), None)):
                found[key] = each
                waiting += (
                    [] if isinstance(each, Node) and each.has_table else each.depends_on.nodes
                )
        return [each for each in found.values() if isinstance(each, Node) and each.has_table]

    def folded(self, sql: Any) -> Any:
        """A name without quotes, in the letter case in which the warehouse reads it."""
        fold = _FOLDS.get(self.metadata.adapter_type or "")
        is_bare = isinstance(sql, str) and re.fullmatch(r"[A-Za-z_]\w*", sql, re.ASCII)
        return fold(sql) if fold and is_bare else sql

    def sql(self, compiled: str) -> str:
        """Compiled SQL with its tables named as `table` names them."""
        for qualified, bare in self._schemas.items():
            compiled = compiled.replace(qualified, bare)
        return compiled.strip()

    @cached_property
    def replaced_macros(self) -> set[str]:
        """The tests that the project or a package has written again in its own way."""
        adapter = self.metadata.adapter_type
        makers = {"dbt", f"dbt_{adapter}", "dbt_postgres", "dbt_utils", "dbt_expectations"}
        others = (each for each in self.macros.values() if each and each.package_name not in makers)
        return {found["name"] for each in others if (found := _TEST_MACRO.fullmatch(each.name))}

    @cached_property
    def recency_needs_rows(self) -> bool:
        """Later versions of dbt_utils fail `recency` on an empty table."""
        macro = self.macros.get(f"macro.dbt_utils.{_RECENCY}")
        return bool(macro and "most_recent is null" in macro.macro_sql)

    @cached_property
    def _only_database(self) -> str | None:
        databases = {node.database for node in self.by_id.values() if node.has_table}
        return databases.pop() if len(databases) == 1 else None

    @cached_property
    def _schemas(self) -> dict[str, str]:
        """Each `database.schema.` that relations start with, and the same without the database."""
        start = re.compile(rf"""["`]?{re.escape(self._only_database or "")}["`]?\.([^.]+\.)""")
        names = (node.relation_name for node in self.by_id.values() if self._only_database)
        return {found[0]: found[1] for name in names if (found := start.match(name or ""))}

    def as_json(self) -> str:
        """A much smaller manifest that reads as this one does."""
        return self.model_dump_json(exclude_defaults=True)


def read_manifest(text: str, file: str) -> Manifest:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        problem = _("The file holds more than {most:,} values.").format(most=MAX_VALUES)
        raise InputError(f"{file}: {problem}")
    try:
        data = json.loads(text, object_hook=_slimmed)
        _require_manifest(Metadata.model_validate(dict(data).get("metadata")), file)
        return Manifest.model_validate(data)
    except json.JSONDecodeError as error:
        raise InputError(
            _("{file}:{line}: This is not valid YAML or JSON: {problem}.{hint}").format(
                file=file, line=error.lineno, problem=error.msg, hint=""
            )
        ) from None
    except ValidationError as error:
        raise unreadable(error, file) from None
    except (RecursionError, ValueError, TypeError):
        raise InputError(_("{file}: This is not a dbt manifest.").format(file=file)) from None


def unreadable(error: ValidationError, place: str) -> InputError:
    path, message = problems(error)[0]
    return InputError(f"{place}: {' / '.join(map(str, path)) or 'metadata'}: {message}")


def _require_manifest(metadata: Metadata, file: str) -> None:
    found = _SCHEMA.search(metadata.dbt_schema_version)
    if not found or found["kind"] != "manifest":
        raise InputError(
            _("{file}: This is another of dbt's files. Give target/manifest.json.").format(
                file=file
            )
        )
    if int(found["version"]) < _OLDEST_VERSION:
        raise InputError(_("{file}: Weir reads manifests from dbt 1.0 on.").format(file=file))


_KEPT = [field.alias or name for name, field in Node.model_fields.items()]


def _slimmed(part: dict[str, Any]) -> dict[str, Any] | None:
    """Drops the bulk of each node as soon as it is read, so that little is held at once."""
    if "macro_sql" in part and "unique_id" in part:
        name = str(part.get("name"))
        if name != _RECENCY:
            del part["macro_sql"]
        return part if _TEST_MACRO.fullmatch(name) else None
    if "fqn" not in part or "unique_id" not in part or part.get("resource_type") == "exposure":
        return part
    node = {key: part[key] for key in _KEPT if key in part}
    node.setdefault("compiled_code", part.get("compiled_sql"))  # Its name before dbt 1.3.
    config = node.get("config")
    is_ephemeral = isinstance(config, dict) and config.get("materialized") == "ephemeral"
    if node.get("resource_type") != "test" and not is_ephemeral:
        del node["compiled_code"]
    return node
