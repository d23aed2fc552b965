"""Which rules name what their table no longer has."""

from collections.abc import Collection
from dataclasses import dataclass

from checks.base.errors import CheckError
from checks.rules import columns
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject, Rule


@dataclass(frozen=True)
class Lost:
    column: str
    # Empty if no column seems to have taken its place.
    likely: str
    rules: list[Rule]


def lost_columns(monitored: MonitoredObject) -> list[Lost]:
    """Only those that a rule needs."""
    present = {column["name"] for column in monitored.columns}
    return [
        Lost(name, likely if (likely := monitored.lost_columns[name]) in present else "", rules)
        for name, rules in rules_using(monitored, monitored.lost_columns).items()
    ]


def rules_using(monitored: MonitoredObject, names: Collection[str]) -> dict[str, list[Rule]]:
    """By column: the object's rules that name it, and others that compare with it."""
    if not names:
        return {}
    sought = columns.Sought(names)
    for_all = sought.used(monitored.spec)
    uses = {rule: for_all | sought.used(rule.spec) for rule in monitored.rules.with_specs()}
    for rule in comparing_with(monitored):
        uses[rule] = uses.get(rule, set()) | sought.used_of_other(rule.spec)
    found: dict[str, list[Rule]] = {name: [] for name in names}
    for rule, used in uses.items():
        for name in used:
            found[name].append(rule)
    return {name: rules for name, rules in found.items() if rules}


def comparing_with(monitored: MonitoredObject) -> list[Rule]:
    """The rules whose other table is this one. They do not see the object's own new names."""
    if "table" not in monitored.definition or "rename" in monitored.definition:
        return []
    full_name = (monitored.full_name or monitored.name).casefold()
    names = {full_name, full_name.partition(".")[2], monitored.name.casefold()} - {""}
    rules = Rule.objects.whole().filter(object__project=monitored.project_id)
    return [
        rule
        for rule in rules.filter(definition__has_key="against")
        if rule.definition["against"].get("table", "").casefold() in names
        and rule.definition["against"].get("source", rule.object.source) == monitored.source
    ]


def may_have_moved(monitored: MonitoredObject) -> bool:
    return bool(monitored.problem and monitored.full_name and "table" in monitored.definition)


def likely_tables(monitored: MonitoredObject) -> list[str]:
    """What a table that cannot be read may be called now, the likeliest first."""
    if not may_have_moved(monitored):
        return []
    beside = monitored.project.monitored.filter(source=monitored.source)
    taken = set(beside.values_list("full_name", flat=True))
    had = [column["name"] for column in monitored.columns]
    reader = RequestReader(monitored.project, monitored.source)
    try:
        return reader.read(reads.likely_tables, monitored.source, monitored.full_name, had, taken)
    except CheckError:
        return []
