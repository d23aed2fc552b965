"""Keeping one rule for each table that a watch matches, as tables come and go."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.base.errors import without_rows
from checks.rules import model
from checks.rules.watches import Watch as DescribedWatch
from checks.run.watching import listed
from checks.time.schedules import due_times
from monitor.jobs.warehouse import Reader
from monitor.models import (
    MonitoredObject,
    Rule,
    Run,
    TableListing,
    Watch,
    WatchedTable,
    WatchFinding,
)
from monitor.models.watches import GONE
from monitor.objects.objects import note_shared_names
from monitor.rules import rules
from projects.audit import audit
from projects.jobs.jobs import State, limit_stall
from projects.models import Project
from projects.store.pruning import delete_gradually

_AFTER_A_FAILURE = timedelta(hours=1)
# The keys of an object that leave its table's rows as they are.
_PLAIN_KEYS = {"table", "name", "description", "labels", "timezone", "sample", "after_run"}


def next_listing(watch: Watch, now: datetime) -> datetime:
    return next(due_times(watch.schedule, now, watch.project.zone))


def request_listing(watch: Watch, now: datetime) -> None:
    """One that is under way may have read the former patterns."""
    watch.listings.all().delete()
    TableListing.enqueue(now, queue="checks", watch=watch)


def list_due(now: datetime) -> None:
    for watch in Watch.objects.filter(due_at__lte=now).select_related("project"):
        with transaction.atomic():
            same = Watch.objects.filter(pk=watch.pk, due_at=watch.due_at)
            is_ours = same.update(due_at=next_listing(watch, now))
            if is_ours and not watch.listings.exclude(state=State.DONE).exists():
                request_listing(watch, now)


def execute(job: TableListing, reader: Reader) -> None:
    known = list(job.watch.tables.filter(dropped_at=None).values_list("name", flat=True))
    found, unmatched = reader.read(listed, DescribedWatch.model_validate(job.watch.spec), known)
    now = timezone.now()
    with transaction.atomic():
        limit_stall()
        reader.project.lock()
        if not job.finish(now):
            return
        watch = Watch.objects.select_related("project").get(pk=job.watch_id)
        stored = list(watch.tables.select_related("rule__object__project"))
        names, unwanted = set(found.tables), set(unmatched)
        emptied = remove([each for each in stored if each.name in unwanted], now)
        stored = [each for each in stored if each.name not in unwanted]
        _note_dropped(watch, [each for each in stored if each.name not in names], now)
        back = _note_back(watch, [each for each in stored if each.name in names], now)
        _move_misplaced(watch, stored)
        added = _add(watch, found.tables, now)
        queue_runs(watch.project, [*back, *added], now, trigger=Run.Trigger.SCHEDULE)
        problem = " ".join(found.problems)
        Watch.objects.filter(pk=watch.pk).update(listed_at=now, problem=problem)
    delete_objects(emptied)


@transaction.atomic
def fail(job: TableListing, problem: str) -> None:
    """The tables stay as they are. If the source is down, their rules say so."""
    if job.finish(now := timezone.now(), problem=without_rows(problem)):
        due_at = min(next_listing(job.watch, now), now + _AFTER_A_FAILURE)
        Watch.objects.filter(pk=job.watch_id).update(problem=job.problem, due_at=due_at)


def queue_runs(project: Project, some: Sequence[Rule], now: datetime, **fields: Any) -> None:
    usual = {"queue": "checks", "project": project, "as_of": now}
    Run.enqueue_all(
        now, [Run(object_id=rule.object_id, rule_ids=[rule.pk], **usual, **fields) for rule in some]
    )


def remove(tables: Sequence[WatchedTable], now: datetime) -> list[int]:
    """Delete their rules. Returns the ids of the objects that were made for them."""
    ids = [each.pk for each in tables]
    WatchedTable.objects.filter(pk__in=ids).update(watch=None)
    rules.delete_rules(list(found := Rule.objects.whole().filter(watched__in=ids)), now)
    objects = {rule.pk: rule.object_id for rule in found}
    return [objects[each.rule_id] for each in tables if each.has_own_object]


def delete_objects(ids: Sequence[int]) -> None:
    """Those of them that have no rules."""
    empty = MonitoredObject.objects.filter(pk__in=ids, rules=None)
    delete_gradually(Run.objects.filter(object__in=empty, instance=None), dependents_each=1)
    projects = list(Project.objects.filter(pk__in=empty.values("project")))
    empty.delete()
    for project in projects:
        note_shared_names(project)


@receiver(pre_delete, sender=WatchedTable)
def exclude_deleted(instance: WatchedTable, **signal: Any) -> None:
    """A table whose rule or object someone deletes must not come back with the next listing."""
    watch = Watch.objects.filter(pk=instance.watch_id).first() if instance.watch_id else None
    if watch and not instance.dropped_at:
        watch.definition["exclude"] = [*watch.definition.get("exclude", []), instance.name]
        watch.save(update_fields=["definition"])
        old, new = {instance.name: "watched"}, {instance.name: "excluded"}
        audit.record([audit.change(watch.project, watch.subject, str(watch), old, new)])


def _add(watch: Watch, names: Sequence[str], now: datetime) -> list[Rule]:
    watched = WatchedTable.objects.filter(watch__project=watch.project, watch__source=watch.source)
    described = DescribedWatch.model_validate(watch.spec | {"corrections": watch.corrections})
    taken = {*watched.values_list("name", flat=True), *described.exclude}
    new = [name for name in names if name not in taken]
    if not new:
        return []
    others = watch.project.monitored.filter(source=watch.source).defer("columns")
    shared = {
        name: each
        for each in others.exclude(rules__name=DescribedWatch.RULE_NAME).reverse()
        for name in (each.full_name, each.name)
        if _can_hold(each, watch)
    }
    own = {name: _object(watch, name) for name in new if name not in shared}
    MonitoredObject.objects.bulk_create(own.values())
    note_shared_names(watch.project)
    made = {name: Rule(object=own.get(name) or shared[name]) for name in new}
    specs = (rules.spec_of(model.Rule.model_validate(described.rule_for(n)), []) for n in new)
    rules.store(watch.project, list(zip(made.values(), specs, strict=True)), now)
    WatchedTable.objects.bulk_create(
        WatchedTable(watch=watch, rule=rule, name=name, has_own_object=name in own)
        for name, rule in made.items()
    )
    return list(made.values())


def _object(watch: Watch, name: str) -> MonitoredObject:
    zone = {"timezone": watch.definition["timezone"]} if "timezone" in watch.definition else {}
    where = {"project": watch.project, "source": watch.source, "name": name, "full_name": name}
    return MonitoredObject(definition={"table": name, **zone}, **where)


def _can_hold(monitored: MonitoredObject, watch: Watch) -> bool:
    """Whether a rule on it reads the whole table in the watch's days, and sends no report."""
    keys = monitored.definition
    return (
        keys.keys() <= _PLAIN_KEYS
        and monitored.source == watch.source
        and keys.get("timezone") == watch.definition.get("timezone")
        and "report" not in keys.get("after_run", {})
    )


def _move_misplaced(watch: Watch, tables: Sequence[WatchedTable]) -> None:
    """An object that has since got a filter, say, no longer stands for the table."""
    for table in tables:
        former = table.rule.object
        if _can_hold(former, watch) and table.name in (former.full_name, former.name):
            continue
        own = _object(watch, table.name)
        is_bare = former.definition.keys() <= {"table", "timezone"} and former.rules.count() == 1
        if is_bare and (former.name, former.source) == (own.name, own.source):  # Only its zone.
            MonitoredObject.objects.filter(pk=former.pk).update(definition=own.definition)
            continue
        own.save()
        Rule.objects.filter(pk=table.rule_id).update(object=own)
        WatchedTable.objects.filter(pk=table.pk).update(has_own_object=True)


def _note_dropped(watch: Watch, missing: Sequence[WatchedTable], now: datetime) -> None:
    """Each is reported once. Its rule is suspended, and keeps its history in case it comes back."""
    ids = [each.pk for each in missing if not (each.dropped_at or each.rule.suspended)]
    _suspend(watch, ids, now, suspended=True)
    WatchedTable.objects.filter(pk__in=ids).update(dropped_at=now, alert_since=now)
    WatchFinding.objects.filter(table__in=ids, is_current=True).update(is_current=False)
    found = {
        "period": now.astimezone(watch.project.zone).date(),
        "summary": _("The table was dropped or renamed, or may no longer be read."),
        **dict.fromkeys(["signal", "key"], GONE),
        **dict.fromkeys(["is_invariant", "is_current"], True),
    }
    WatchFinding.objects.bulk_create(WatchFinding(table_id=pk, **found) for pk in ids)


def _note_back(watch: Watch, present: Sequence[WatchedTable], now: datetime) -> list[Rule]:
    ids = [each.pk for each in present if each.dropped_at]
    WatchedTable.objects.filter(pk__in=ids).update(dropped_at=None, alert_since=None)
    WatchFinding.objects.filter(table__in=ids, signal=GONE).update(is_current=False)
    return _suspend(watch, ids, now, suspended=False)


def _suspend(watch: Watch, ids: Sequence[int], now: datetime, *, suspended: bool) -> list[Rule]:
    some = list(Rule.objects.whole().filter(watched__in=ids))
    flag = {"suspended": True} if suspended else {}
    specs = [{k: v for k, v in rule.spec.items() if k != "suspended"} | flag for rule in some]
    if some:
        rules.store(watch.project, list(zip(some, specs, strict=True)), now)
    return some
