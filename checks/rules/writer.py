"""Writing objects as a rule file that reads back as the same objects."""

from collections.abc import Sequence
from typing import Any

import yaml

from checks.rules.model import DataObject, Inherited, Rule
from checks.rules.tasks import Task
from checks.rules.watches import Watch
from checks.time.calendars import NO_CALENDAR, Calendar

_FIRST_KEYS = ("name", "table", "query", "source")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None
        if not text.replace("\n", "").isprintable() or "\\u" in text.lower():
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def items(self, items: list[Any]) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flat)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.items)


def write_rules(
    objects: Sequence[DataObject],
    tasks: Sequence[Task] = (),
    watches: Sequence[Watch] = (),
    calendar: Calendar = NO_CALENDAR,
) -> str:
    """YAML, without what is default."""
    document: dict[str, Any] = {"calendar": calendar.spec} if calendar else {}
    if watches:
        document["watch"] = [_watch(each) for each in watches]
    if objects or not watches:
        document["objects"] = [_object(each) for each in objects]
    if tasks:
        document["tasks"] = [task.model_dump(mode="json", exclude_defaults=True) for task in tasks]
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def _watch(watch: Watch) -> dict[str, Any]:
    keys = watch.model_dump(mode="json", exclude_defaults=True)
    return {key: keys[key] for key in ("name", "source", "tables", "exclude") if key in keys} | keys


def _object(described: DataObject) -> dict[str, Any]:
    keys = described.model_dump(mode="json", exclude_defaults=True, exclude={"rules"})
    first = {key: keys[key] for key in _FIRST_KEYS if key in keys}
    return first | keys | {"rules": [_rule(rule, described) for rule in described.rules]}


def _rule(rule: Rule, described: DataObject) -> dict[str, Any]:
    """A default is written too where it overrides the object, as `partition: null` does."""
    overriding = {
        key
        for key in rule.model_fields_set & set(Inherited.model_fields)
        if getattr(rule, key) != getattr(described, key)
    }
    flat = rule.flat()
    overrides = rule.model_dump(mode="json", include=overriding)
    return flat | {key: value for key, value in overrides.items() if key not in flat}
