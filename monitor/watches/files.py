"""Watches in rule files: what applying a file would change, and what a pulled one holds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Prefetch
from django.utils.translation import gettext as _

from checks.base.errors import CheckError, suggestion
from checks.rules.watches import Watch as DescribedWatch
from monitor.models import MonitoredObject, Rule, Watch, WatchedTable
from monitor.sources.sources import require_granted
from monitor.watches import watches
from projects.audit import audit
from projects.models import Project, User


def changes(
    project: Project, entries: Sequence[DescribedWatch], user: User
) -> Iterator[tuple[Watch, watches.Spec, dict[str, list[Any]]]]:
    """Each watch that is new or differs, with the spec to store and its differences."""
    stored = _stored(project)
    for entry in entries:
        watch = _matched(entry, stored) or Watch(project=project, title=entry.title)
        given = entry.model_dump(mode="json", exclude_defaults=True)
        spec = watches.completed(watch, {"corrections": {}} | given, user)
        if watch.pk is None:
            yield watch, spec, {}
            continue
        stored.remove(watch)
        # What was corrected in the console, on a table that no file has named, is left alone.
        named = watch.corrections.keys() | entry.corrections.keys()
        in_force = _corrections(watch)
        old = watch.spec | {f"corrections: {name}": in_force.get(name) for name in named}
        new = {key: value for key, value in spec.items() if key != "corrections"}
        new |= {f"corrections: {name}": keys or None for name, keys in entry.corrections.items()}
        if differences := audit.differences(old, new):
            yield watch, spec, differences


def warnings(project: Project, entries: Sequence[DescribedWatch]) -> Iterator[str]:
    """Patterns and corrections that fit no table. The tables may be yet to come."""
    for entry in entries:
        require_granted(project, entry.source)
        try:
            found = watches.matches(project, entry)
        except CheckError as error:
            yield f"{entry.title}: {error}"
            continue
        yield from found.problems
        for table in sorted(entry.corrections.keys() - found.tables):
            problem = _("'{table}' has corrections, but is not watched.{hint}")
            yield problem.format(table=table, hint=suggestion(table, found.tables))


def described(project: Project) -> list[DescribedWatch]:
    return [
        DescribedWatch.model_validate(watch.spec | {"corrections": _corrections(watch)})
        for watch in _stored(project)
    ]


def _stored(project: Project) -> list[Watch]:
    tables = Prefetch("tables", WatchedTable.objects.select_related("rule"))
    return list(project.watches.prefetch_related("channels", tables))


def _matched(entry: DescribedWatch, stored: Sequence[Watch]) -> Watch | None:
    """The one of its name, or else the one that shares the most patterns and has no other name."""
    likeness = {}
    for watch in stored:
        name, shared = watch.definition.get("name"), {*watch.spec["tables"]} & {*entry.tables}
        if watch.source == entry.source and not (name and entry.name and name != entry.name):
            likeness[watch] = name is not None and name == entry.name, len(shared)
    best = max(likeness, key=lambda watch: likeness[watch], default=None)
    return best if best and any(likeness[best]) else None


def _corrections(watch: Watch) -> dict[str, Any]:
    in_force = {table.name: table.corrections for table in watch.tables.all()}
    return {name: keys for name, keys in (watch.corrections | in_force).items() if keys}


def made_rules(project: Project) -> dict[int, bool]:
    """The ids of the rules that watches made, each with whether its object was made too."""
    tables = WatchedTable.objects.filter(watch__project=project)
    return dict(tables.values_list("rule", "has_own_object"))


def is_made(monitored: MonitoredObject, made: Mapping[int, bool]) -> bool:
    """Whether a watch made the object, and nobody has added to it."""
    rules = monitored.rules.all()
    is_bare = monitored.definition.keys() <= {"table", "timezone"}
    return is_bare and len(rules) == 1 and made.get(rules[0].pk, False)


def is_of_a_watch(rule: Rule) -> bool:
    if rule.definition["template"] != "watch":
        return False
    return WatchedTable.objects.filter(rule=rule, watch__isnull=False).exists()
