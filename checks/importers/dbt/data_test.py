"""One of a manifest's tests: what it is on, its arguments, and when dbt calls it failed."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from checks.importers.dbt.manifest import Manifest, Node
from checks.importers.imported import Keys, UntranslatableError, enclosed
from checks.judge.alarms import parse_alarm
from checks.time.patterns import has_time

_CALL = re.compile(r"\b(?P<function>ref|source)\s*\((?P<arguments>[^()]*)\)")
_ARGUMENT = re.compile(r"""(?:(?P<key>\w+)\s*=\s*)?['"]?(?P<value>[^'",\s]+)['"]?""")
_JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(")
_COMPARISON = re.compile(r"(==|!=|<>|[<>]=?|=) ?(-?\d{1,30}(?:\.\d{1,30})?)")
_BETWEEN = re.compile(r"(not )?between (\d{1,30}) and (\d{1,30})")
_ANY_FAILURE = {"value != 0", "value > 0", "value >= 1"}


class NeedsCompiledSqlError(Exception):
    """No template would give dbt's verdict."""


@dataclass
class DataTest:
    manifest: Manifest
    node: Node

    @cached_property
    def subject(self) -> Node | None:
        """The model or source that it is declared on. For a singular test, one that it reads."""
        if attached := self.manifest.by_id.get(self.node.attached_node or ""):
            return attached
        if generic := self.node.test_metadata:
            return self.named(generic.arguments.get("model"))
        return next((each for each in self.manifest.parents(self.node) if each.has_table), None)

    def named(self, call: object) -> Node | None:
        """The parent that a `ref()` or a `source()` means."""
        if not (found := _CALL.search(str(call))):
            return None
        given = _ARGUMENT.findall(found["arguments"])
        names, versions = [v for key, v in given if not key], [v for key, v in given if key]
        is_source = found["function"] == "source"
        alike = [
            each
            for each in self.manifest.parents(self.node)
            if (each.resource_type == "source") == is_source
            and names in ([each.name], [each.source_name or each.package_name, each.name])
            and versions in ([], [str(each.version)])
        ]
        return alike[0] if len(alike) == 1 else None

    def rows_of(self, node: Node | None) -> Keys | None:
        """The `table` or `query` of a model or source, if the manifest has it."""
        if node and (table := self.manifest.table(node)):
            return {"table": table}
        if node and node.is_ephemeral and node.compiled_code:
            return {"query": self.manifest.sql(node.compiled_code)}
        return None

    @property
    def arguments(self) -> dict[str, Any]:
        """Raises NeedsCompiledSqlError for Jinja, which only dbt can fill in."""
        assert self.node.test_metadata
        given = {k: v for k, v in self.node.test_metadata.arguments.items() if k != "model"}
        for key, value in given.items():
            values = value if isinstance(value, list) else [value]
            if any(isinstance(each, dict | list) for each in values):
                raise NeedsCompiledSqlError
            if key != "to" and any(_JINJA.search(str(each)) for each in values):
                raise NeedsCompiledSqlError
        return given

    @property
    def only_warns(self) -> bool:
        return self.node.config.severity.lower() != "error"

    @cached_property
    def alarms(self) -> Keys | None:
        """The rule's alarms on dbt's number of failures. None if only SQL can say them."""
        config = self.node.config
        warn = _alarm(config.warn_if)
        alarm = warn if self.only_warns else _alarm(config.error_if)
        if not (warn and alarm):
            return None
        return {"alarm": alarm} | ({} if warn == alarm else {"warn": warn})

    @property
    def counts_rows(self) -> bool:
        return "".join(self.node.config.fail_calc.lower().split()) in ("count(*)", "count(1)")

    @cached_property
    def fails_on_any(self) -> bool:
        """Whether one failure gives the same verdict as any number of them."""
        is_any = self.alarms is not None and set(self.alarms.values()) <= _ANY_FAILURE
        return is_any and self.counts_rows and self.node.config.limit != 0

    @property
    def passes_on_none(self) -> bool:
        """Whether a table with no rows passes, as it has no failures."""
        alarms = (self.alarms or {}).values()
        return not any(parse_alarm(each).holds({"value": Fraction(0)}) for each in alarms)

    def compiled(self) -> Keys:
        """The rule that runs the test as dbt does."""
        config = self.node.config
        if not self.node.compiled_code:
            raise UntranslatableError(
                "This test needs its compiled SQL, which the manifest lacks. Run dbt compile, "
                "and use the manifest that it writes."
            )
        sql = self.manifest.sql(self.node.compiled_code)
        if has_time(sql):
            raise UntranslatableError("Its SQL holds text that Weir would take for a time pattern.")
        if config.limit is not None and not self.fails_on_any:
            sql += f"\nlimit {config.limit}"
        if self.fails_on_any or (self.counts_rows and self.alarms):
            alarms = {} if self.fails_on_any else self.alarms or {}
            return {"template": "sql_assertion", "sql": sql} | alarms
        value, alarms = config.fail_calc, self.alarms or {}
        if not alarms:
            value = (
                f"case when {value} {config.warn_if if self.only_warns else config.error_if} "
                f"then 2 when {value} {config.warn_if} then 1 else 0 end"
            )
            alarms = {"alarm": "value = 2", "warn": "value = 1"}
        query = f"select {value} as failures from {enclosed(sql)} dbt_internal_test"
        return {"template": "sql_metric", "sql": query} | alarms


def _alarm(condition: str) -> str | None:
    """From what follows the number of failures in dbt's SQL, such as `> 10`."""
    condition = " ".join(condition.lower().split())
    if found := _COMPARISON.fullmatch(condition):
        operator = {"<>": "!=", "==": "="}.get(found[1], found[1])
        return f"value {operator} {found[2]}"
    if found := _BETWEEN.fullmatch(condition):
        shape = "value < {} or value > {}" if found[1] else "value >= {} and value <= {}"
        return shape.format(found[2], found[3])
    return None
