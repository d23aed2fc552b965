"""Giving rules the new names of their table and its columns. All of them move, or none."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from checks.base.grouping import grouped
from checks.judge.results import Status
from checks.rules import columns, model
from checks.rules.model import Check
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import MonitoredObject, Partition, Rule, Run
from monitor.objects import inspection
from monitor.objects.objects import note_shared_names
from monitor.repairs import damage
from monitor.rules import naming, rules
from monitor.rules.rules import Spec
from monitor.runs.queueing import queue_run
from projects.audit.audit import differences


@dataclass(frozen=True)
class Move:
    rule: Rule
    spec: Spec
    before: Check
    after: Check

    @property
    def differences(self) -> dict[str, list[object]]:
        return differences(self.rule.spec, self.spec)


@dataclass(frozen=True)
class Plan:
    # A copy of the object, as it will be.
    monitored: MonitoredObject
    names: Mapping[str, str]
    partitions: list[tuple[Partition, Spec]]
    moves: list[Move]


def plan(monitored: MonitoredObject, names: Mapping[str, str], table: str, now: datetime) -> Plan:
    """`names` maps former columns to present ones, and `table` is empty unless the table moved.

    Each rule is tried as it would be, unless it would still need a column that is gone.
    """
    _require_sense(monitored, names, table)
    own, partitions = list(monitored.rules.with_specs()), list(monitored.partitions.all())
    specs = [monitored.definition, *(p.definition for p in partitions), *(r.spec for r in own)]
    reader = RequestReader(monitored.project, monitored.source)
    new_name = table or monitored.definition.get("table", "")
    definition, *rest = reader.read(reads.with_new_names, monitored.spec, specs, new_name, names)
    repaired = copy(monitored)
    repaired.definition = definition | ({"table": table} if table else {})
    repaired.name = table or monitored.name
    changed = dict(zip(own, rest[len(partitions) :], strict=True))
    for rule in damage.comparing_with(monitored):
        changed[rule] = _following(changed.get(rule, rule.spec), names, table)
    moves, taken = [], {(rule.object_id, rule.name) for rule in own}
    for rule, spec in changed.items():
        is_own = rule.object_id == monitored.pk
        if spec != rule.spec or (is_own and repaired.definition != monitored.definition):
            named = _named(rule, spec, taken) if is_own else spec
            after = rules.draft_check(repaired if is_own else rule.object, named)
            moves.append(Move(rule, named, rules.check_of(rule), after))
    _require_fit(repaired, moves, set(monitored.lost_columns) - set(names), now)
    return Plan(repaired, names, list(zip(partitions, rest, strict=False)), moves)


@transaction.atomic
def carry_out(planned: Plan, now: datetime) -> None:
    """The rules keep their history and their incidents, and those that had an error run again."""
    monitored = planned.monitored
    lost = monitored.lost_columns.items()
    monitored.lost_columns = {old: new for old, new in lost if old not in planned.names}
    monitored.save(update_fields=["name", "definition", "lost_columns"])
    note_shared_names(monitored.project)
    for partition, definition in planned.partitions:
        _move_partition(partition, definition)
    rules.store(monitored.project, [(move.rule, move.spec) for move in planned.moves], now)
    for move in planned.moves:
        _move_history(move)
    inspection.request(monitored, now, finds_partitions=False)
    _run_again([move.rule for move in planned.moves], now)


def _require_sense(monitored: MonitoredObject, names: Mapping[str, str], table: str) -> None:
    if not (names or table):
        raise ValidationError(_("Choose at least one new name."))
    if table and not damage.may_have_moved(monitored):
        raise ValidationError({"table": _("The table can still be read under its name.")})
    present = {column["name"] for column in monitored.columns}
    for old, new in names.items():
        if old not in monitored.lost_columns:
            raise ValidationError(_("'{name}' is not a column that is gone.").format(name=old))
        if new not in present:
            raise ValidationError(_("The table has no column '{name}'.").format(name=new))


def _following(spec: Spec, names: Mapping[str, str], table: str) -> Spec:
    """A rule that compares with the table goes on seeing it by the former names."""
    if table:
        spec = spec | {"against": spec["against"] | {"table": table}}
    is_affected = columns.Sought(names).used_of_other(spec)
    back = {new.casefold(): old for old, new in names.items()}
    return columns.with_other_renamed(spec, back) if is_affected else spec


def _named(rule: Rule, spec: Spec, taken: set[tuple[int, str]]) -> Spec:
    """An automatic name follows, if the new one is free."""
    before, after = (model.Rule.model_validate(each).template for each in (rule.spec, spec))
    name = after.suggested_name()[: naming.LONGEST_SUGGESTION]
    is_free = (rule.object_id, name) not in taken
    if before.suggested_name() == name or not (is_free and naming.has_suggested_name(rule)):
        return spec
    taken.add((rule.object_id, name))
    return spec | {"name": name}


def _require_fit(
    monitored: MonitoredObject, moves: Sequence[Move], still_lost: set[str], now: datetime
) -> None:
    lost = columns.Sought(still_lost)
    is_all_broken = lost.used(monitored.spec)
    tried = [m for m in moves if not (is_all_broken or lost.used(m.spec))]
    errors = rules.misfits(monitored.project, [move.after for move in tried], now)
    for move, error in zip(tried, errors, strict=True):
        if error:
            problem = _("Nothing was changed, as '{rule}' would not work. {error}")
            raise ValidationError(problem.format(rule=move.rule, error=error))


def _move_partition(partition: Partition, definition: Spec) -> None:
    """The partition keeps its id, and takes in a twin that was added for the new name."""
    if definition == partition.definition:
        return
    for twin in Partition.objects.filter(object=partition.object_id).exclude(pk=partition.pk):
        if twin.definition == definition:
            twin.rules.update(partition=partition)
            twin.delete()
    partition.definition = definition
    partition.save()


def _move_history(move: Move) -> None:
    rule, old, new = move.rule, move.before.fingerprint, move.after.fingerprint
    if old != new:
        results = rule.results.filter(fingerprint=old)
        # It may have measured under the new names before, and a period has one value.
        periods = results.filter(in_history=True).values("period")
        rule.results.filter(fingerprint=new, period__in=periods).update(in_history=False)
        results.update(fingerprint=new)
        if rule.recent.get("fingerprint") == old:
            Rule.objects.filter(pk=rule.pk).update(recent=rule.recent | {"fingerprint": new})
    if (basis := move.after.watermark_basis) != move.before.watermark_basis:
        rule.increments.filter(basis=basis).delete()
        rule.increments.filter(basis=move.before.watermark_basis).update(basis=basis)


def _run_again(moved: Sequence[Rule], now: datetime) -> None:
    """For each period that still fails."""
    active = [rule for rule in moved if not rule.suspended]
    dates = incidents.failing_dates([rule.subject for rule in active])
    asked = [(rule, date) for rule in active for date in dates.get(rule.subject, ())]
    asked += [(r, "") for r in active if r.status == Status.ERROR and r.subject not in dates]
    for (_object, date), some in grouped(asked, lambda each: (each[0].object_id, each[1])).items():
        queue_run([rule for rule, _date in some], Run.Trigger.MANUAL, now, date=date)
