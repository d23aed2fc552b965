"""Making a project's objects and rules match a rule file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from checks.base.errors import CheckError
from checks.importers.imported import ImportedFile
from checks.rules.model import Check, DataObject
from checks.rules.rule_file import RuleFile
from checks.rules.tasks import Task as DescribedTask
from checks.rules.watches import Watch as DescribedWatch
from checks.time.calendars import Calendar
from monitor.alerting.audience import channel_ids, require_channels, require_members
from monitor.gates import pipelines
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.lineage import manifests
from monitor.models import MonitoredObject, Rule, Task, Watch
from monitor.models.rules import whole_rules
from monitor.objects import inspection, one_time
from monitor.objects.objects import (
    delete_object,
    name_with_sheet,
    note_shared_names,
    own_definition,
    require_scope_fits,
)
from monitor.rule_files import imports
from monitor.rule_files.reading import FileNotes
from monitor.rules import rules
from monitor.sources.sources import require_granted
from monitor.watches import files as watch_files
from monitor.watches import watches
from projects.audit import audit
from projects.models import Project, Role, User


@dataclass(frozen=True)
class Change:
    action: Literal["create", "update", "delete"]
    object: str
    # Empty for a change to the object itself.
    rule: str = ""
    # The old and the new value of each key that changes.
    differences: dict[str, list[Any]] = field(default_factory=dict)


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    objects: list[MonitoredObject] = field(default_factory=list)
    saves: list[tuple[Rule, rules.Spec]] = field(default_factory=list)
    deletions: list[Rule] = field(default_factory=list)
    emptied: list[MonitoredObject] = field(default_factory=list)
    tasks: list[tuple[Task, rules.Spec]] = field(default_factory=list)
    watches: list[tuple[Watch, rules.Spec]] = field(default_factory=list)
    calendar: Calendar | None = None
    left_out: set[tuple[str, str]] = field(default_factory=set)
    lineage: manifests.Update | None = None


def apply_file(
    project: Project,
    file: RuleFile,
    user: User,
    now: datetime,
    *,
    dry_run: bool = False,
    prune: bool = False,
    notes: FileNotes | None = None,
) -> Plan:
    """All of it or none. With `prune`, the file's objects lose the rules that it does not name.

    Another tool's file leaves alone what it says nothing of, such as a rule's schedule. If it has
    an origin, whatever came from there and is no longer in it is deleted.
    """
    entries, tasks, watched = file.objects, file.tasks, file.watch
    imported = file if isinstance(file, ImportedFile) else None
    for source in {entry.source for entry in entries}:
        require_granted(project, source)
    checks = [check for entry in entries for check in entry.checks(project.timezone)]
    require_channels(project, [check.rule for check in checks])
    require_members(project, {name for check in checks for name in check.rule.recipients})
    channel_ids(project, {name for task in tasks for name in task.notify})
    # The warehouse is asked first, so that nothing is locked while it answers.
    full_names, errors = _tried(project, entries, checks, now)
    notes = notes or FileNotes()
    places = [check.rule.name for check in checks] if imported else notes.places
    plan = Plan(warnings=[*notes.warnings, *_misfits(checks, errors, places)])
    plan.left_out = notes.left_out
    owners = {name for check in checks for name in check.rule.owners}
    strangers = sorted(owners - set(project.people().values_list("username", flat=True)))
    plan.warnings += [
        _("The owner '{name}' is not a member of {project}.").format(name=name, project=project)
        for name in strangers
    ]
    plan.warnings += _unwritable(project, entries)
    plan.warnings += watch_files.warnings(project, watched)
    with nullcontext() if dry_run else _alone_in(project):
        _plan_calendar(plan, project, file.calendar, user)
        named = [*(each.task for each in watched), *(check.rule.task for check in checks)]
        _plan_tasks(plan, project, tasks, named)
        _plan_watches(plan, project, watched, user)
        origin = imported.origin if imported else None
        matched = list(_matched(project, entries, full_names, origin))
        for entry, monitored in matched:
            _plan_object(plan, monitored, entry, imported)
            _plan_rules(plan, monitored, entry, user, imported, prune=prune)
        if imported and imported.origin:
            _plan_gone(plan, project, imported, {each.pk for _entry, each in matched}, prune=prune)
        _plan_lineage(plan, manifests.update_from(project, imported, matched))
        if not dry_run:
            _carry_out(plan, project, now)
    for monitored in [] if dry_run else plan.emptied:  # Its history can take long to delete.
        delete_object(monitored, now)
    return plan


def _misfits(checks: list[Check], errors: list[CheckError | None], places: list[str]) -> list[str]:
    """What is wrong with a whole table is said once, at its first rule."""
    first: dict[str, str] = {}
    for check, error, place in zip(checks, errors, places or [""] * len(checks), strict=True):
        if error:
            first.setdefault(f"{check.selection.label}: {error}", place)
    return [f"{place}: {problem}" if place else problem for problem, place in first.items()]


@contextmanager
def _alone_in(project: Project) -> Iterator[None]:
    with transaction.atomic():
        project.lock()
        yield


def _unwritable(project: Project, entries: Sequence[DataObject]) -> list[str]:
    writable = set(project.grants.filter(writable=True).values_list("name", flat=True))
    return [
        _(
            "{entry}: Its results cannot be written to {table} until a site admin makes the "
            "source '{source}' writable."
        ).format(entry=entry.label, table=table.table, source=table.source or entry.source)
        for entry in entries
        if (table := entry.after_run.results_table)
        and (table.source or entry.source) not in writable
    ]


def _tried(
    project: Project, entries: Sequence[DataObject], checks: list[Check], now: datetime
) -> tuple[list[str], list[CheckError | None]]:
    reader = RequestReader(project, *(entry.source for entry in entries))
    try:
        return reader.read(reads.tried_file, [(e.source, e.table) for e in entries], checks, now)
    except CheckError as error:
        return [""] * len(entries), [error] * len(checks)


def _matched(
    project: Project, entries: Sequence[DataObject], full_names: Sequence[str], origin: str | None
) -> Iterator[tuple[DataObject, MonitoredObject]]:
    """Each entry with the object that it describes. One table can have several objects."""
    by_name: dict[tuple[str, str], list[MonitoredObject]] = {}
    for each in project.monitored.defer("columns"):
        for name in {each.full_name, each.definition.get("table") or each.definition["query"]}:
            by_name.setdefault((each.source, name), []).append(each)
    namesakes = [
        (position, entry, each)
        for position, (entry, full_name) in enumerate(zip(entries, full_names, strict=True))
        for name in filter(None, {full_name, entry.table, entry.query})
        for each in by_name.get((entry.source, name), [])
    ]
    prefetch_related_objects(list({each for _position, _entry, each in namesakes}), whole_rules())
    pairs = [
        (likeness, -position, -each.pk, each)
        for position, entry, each in namesakes
        if _may_take_over(entry, each, origin) and any(likeness := _likeness(entry, each, origin))
    ]
    chosen: dict[int, MonitoredObject] = {}
    taken = set()
    for _rank, position, _order, each in sorted(pairs, key=lambda pair: pair[:3], reverse=True):
        if -position not in chosen and each not in taken:
            chosen[-position] = each
            taken.add(each)
    for position, entry in enumerate(entries):
        new = MonitoredObject(project=project, source=entry.source, full_name=full_names[position])
        yield entry, chosen.get(position, new)


def _may_take_over(entry: DataObject, monitored: MonitoredObject, origin: str | None) -> bool:
    """Not if names or sheets differ, the dialect would change under others, or one is one-time."""
    if origin and imports.origin_of(monitored) not in (None, origin):
        return False
    if entry.name and monitored.definition.get("name", entry.name) != entry.name:
        return False
    if entry.format and entry.format.sheet and monitored.sheet not in ("", entry.format.sheet):
        return False
    others = {rule.name for rule in monitored.rules.all()} - {rule.name for rule in entry.rules}
    if others and monitored.definition.get("dialect") != entry.dialect:
        return False
    return ("one_time" in monitored.definition) == bool(entry.one_time)


def _likeness(entry: DataObject, monitored: MonitoredObject, origin: str | None) -> tuple[int, ...]:
    """All false for an object with another filter and other rules, which must be left alone."""
    names = {rule.name for rule in monitored.rules.all()}
    differing = set(audit.differences(monitored.definition, own_definition(entry)))
    is_its_own = origin is not None and imports.origin_of(monitored) == origin
    shared = names & {rule.name for rule in entry.rules}
    return len(shared), is_its_own, differing <= {"table"}, not names


def _plan_calendar(plan: Plan, project: Project, calendar: Calendar | None, user: User) -> None:
    """A file that names no calendar leaves the project's as it is."""
    if calendar is None or not (differences := audit.differences(project.calendar, calendar.spec)):
        return
    if user.role_in(project) != Role.ADMIN:
        raise ValidationError(
            _("Only an admin of {project} can change its calendar, as this file would.").format(
                project=project
            )
        )
    plan.calendar = calendar
    plan.changes.append(Change("update", _("the calendar"), differences=differences))


def _plan_tasks(
    plan: Plan, project: Project, described: Sequence[DescribedTask], named: Sequence[str | None]
) -> None:
    """A task that a rule names is registered, but only one that the file describes is changed."""
    stored = {task.name: task for task in project.tasks.prefetch_related("channels")}
    new = [DescribedTask(name=name) for name in dict.fromkeys(named) if name and name not in stored]
    for name, entry in {each.name: each for each in [*new, *described]}.items():
        in_order = entry.model_copy(update={"notify": sorted(set(entry.notify))})
        spec, task = in_order.model_dump(exclude_defaults=True), stored.get(name)
        differences = audit.differences(task.spec, spec) if task else {}
        if task is None or differences:
            action: Literal["create", "update"] = "update" if task else "create"
            label = _("task {name}").format(name=name)
            plan.changes.append(Change(action, label, differences=differences))
            plan.tasks.append((task or Task(project=project), spec))


def _plan_watches(
    plan: Plan, project: Project, described: Sequence[DescribedWatch], user: User
) -> None:
    for watch, spec, differences in watch_files.changes(project, described, user):
        label = _("watch {name}").format(name=watch)
        plan.changes.append(Change("update" if watch.pk else "create", label, "", differences))
        plan.watches.append((watch, spec))


def _plan_object(
    plan: Plan, monitored: MonitoredObject, entry: DataObject, imported: ImportedFile | None
) -> None:
    definition = own_definition(entry)
    if monitored.pk is None:
        monitored.name = entry.table or entry.name or entry.suggested_name()
        if entry.format and entry.format.sheet:
            monitored.name = name_with_sheet(monitored.name, entry.format.sheet)
        plan.changes.append(Change("create", monitored.name))
    else:
        definition = imports.merged_definition(monitored, definition) if imported else definition
        # Another spelling of the table's name is no change, and starts no new history.
        definition |= {"table": monitored.definition["table"]} if entry.table else {}
        if entry.query and entry.name == monitored.name and "name" not in monitored.definition:
            del definition["name"]
        if not (differences := audit.differences(monitored.definition, definition)):
            return
        plan.changes.append(Change("update", monitored.name, differences=differences))
    monitored.definition = definition
    plan.objects.append(monitored)


def _plan_rules(
    plan: Plan,
    monitored: MonitoredObject,
    entry: DataObject,
    user: User,
    imported: ImportedFile | None,
    *,
    prune: bool,
) -> None:
    stored = {rule.name: rule for rule in monitored.rules.all()} if monitored.pk else {}
    newest = max(stored.values(), key=lambda rule: rule.pk, default=None)
    for written, check in zip(entry.rules, entry.checks(), strict=True):
        rule = stored.pop(check.rule.name, None)
        spec = rules.spec_of(check.rule, rule.owners if rule else user.default_owners)
        if imported and newest:
            spec |= imports.kept_settings(written, rule, newest)
        differences = audit.differences(rule.spec, spec) if rule else {}
        if rule is None or differences:
            action: Literal["create", "update"] = "update" if rule else "create"
            plan.changes.append(Change(action, monitored.name, check.rule.name, differences))
            plan.saves.append((rule or Rule(object=monitored), spec))
    origin = imported.origin if imported else None
    unnamed = [rule for name, rule in stored.items() if (entry.label, name) not in plan.left_out]
    left = _plan_deletions(plan, monitored, unnamed, origin, prune)
    require_scope_fits(entry, (rule.spec for rule in left))


def _plan_deletions(
    plan: Plan, monitored: MonitoredObject, unnamed: Iterable[Rule], origin: str | None, prune: bool
) -> list[Rule]:
    """Gives the rules that stay."""
    left = []
    for rule in unnamed:
        if (prune and not watch_files.is_of_a_watch(rule)) or (
            origin and imports.origin_of(rule) == origin
        ):
            plan.changes.append(Change("delete", monitored.name, rule.name))
            plan.deletions.append(rule)
        else:
            left.append(rule)
    return left


def _plan_gone(
    plan: Plan, project: Project, file: ImportedFile, matched: set[int], *, prune: bool
) -> None:
    """An object stays if someone added it, or added a rule to it that is not pruned."""
    for monitored in imports.objects_from(project, file, but=matched):
        is_its_own = imports.origin_of(monitored) == file.origin
        rules_of = monitored.rules.all()
        left = _plan_deletions(plan, monitored, rules_of, file.origin, prune and is_its_own)
        if is_its_own and not left:
            plan.changes.append(Change("delete", monitored.name))
            plan.emptied.append(monitored)


def _plan_lineage(plan: Plan, update: manifests.Update | None) -> None:
    if update:
        action: Literal["create", "update"] = "create" if update.is_new else "update"
        plan.changes.append(Change(action, update.label, differences=update.differences))
        plan.lineage = update


def _carry_out(plan: Plan, project: Project, now: datetime) -> None:
    if plan.calendar is not None:
        project.calendar = plan.calendar.spec
        project.save(update_fields=["calendar"])
    for monitored in plan.objects:
        monitored.save()
    if plan.lineage:
        plan.lineage.save()
    note_shared_names(project)
    for task, spec in plan.tasks:
        pipelines.save_task(task, spec, now)
    rules.delete_rules(plan.deletions, now)
    rules.store(project, plan.saves, now)
    for watch, spec in plan.watches:
        watches.store(watch, spec, now)
    for monitored in plan.objects:
        inspection.request(monitored, now, finds_partitions=not monitored.partitions.exists())
    for monitored in dict.fromkeys([*plan.objects, *(rule.object for rule, _spec in plan.saves)]):
        if "one_time" in monitored.definition:
            one_time.start(monitored, now)
