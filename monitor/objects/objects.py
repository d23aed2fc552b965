"""Adding, changing and removing monitored objects and their partitions."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from checks.base.errors import CheckError, SourceError
from checks.base.grouping import grouped
from checks.rules.model import DataObject, Inherited
from monitor.jobs import reads
from monitor.jobs.warehouse import RequestReader
from monitor.models import Inspection, MonitoredObject, Partition, Run
from monitor.objects import inspection, one_time
from monitor.scores import scoring
from monitor.sources.sources import require_granted, require_writable
from projects.models import Project
from projects.store.pruning import delete_gradually
from projects.web.validation import validated

MAX_TABLES_AT_ONCE = 2_000
PARTITION_KEYS = ("partition", "window")


def own_definition(described: DataObject) -> dict[str, Any]:
    """What is stored with the object. All that rules inherit is stored with each rule."""
    elsewhere = {"source", "rules", *Inherited.model_fields}
    return described.model_dump(mode="json", exclude_defaults=True, exclude=elsewhere)


def add_tables(
    project: Project, source: str, typed: Sequence[str], now: datetime
) -> list[MonitoredObject]:
    """An object for each table: a new one, unless it is monitored already. All or none."""
    require_granted(project, source)
    if len(typed) > MAX_TABLES_AT_ONCE:
        raise ValidationError(
            _("Add at most {most:,} tables at once.").format(most=MAX_TABLES_AT_ONCE)
        )
    tables = RequestReader(project, source).read(reads.full_names, source, typed)
    with transaction.atomic():
        lasting = project.monitored.filter(source=source).exclude(definition__has_key="one_time")
        known = {each.full_name: each for each in lasting}
        new = [name for name in dict.fromkeys(tables) if name not in known]
        for name in new:
            known[name] = project.monitored.create(
                name=name, full_name=name, source=source, definition={"table": name}
            )
        inspection.request_all([known[name] for name in new], now)
        note_shared_names(project)
    return [known[name] for name in dict.fromkeys(tables)]


def save_object(monitored: MonitoredObject, spec: dict[str, Any], now: datetime) -> str:
    """Store the object as `spec` has it, in a rule file's terms and without rules.

    If it could not be checked against its table, this gives the reason.
    """
    if inherited := sorted({"rules", *Inherited.model_fields} & set(spec)):
        raise ValidationError({inherited[0]: _("Set this on the object's rules or partitions.")})
    described = validated(DataObject, {**spec, "rules": []})
    require_granted(monitored.project, described.source)
    is_new, before = monitored.pk is None, monitored.definition or {}
    after_run = own_definition(described).get("after_run", {})
    table = described.after_run.results_table
    if table and after_run["results_table"] != before.get("after_run", {}).get("results_table"):
        require_writable(monitored.project, table.source or described.source)
    require_scope_fits(
        described, () if is_new else (rule.spec for rule in monitored.rules.with_specs())
    )
    has_moved = not is_new and monitored.source != described.source
    monitored.source, monitored.definition = described.source, own_definition(described)
    if not (
        monitored.sheet and monitored.name == name_with_sheet(described.label, monitored.sheet)
    ):
        monitored.name = described.table or monitored.name or described.suggested_name()
    unchecked = _try_rows(monitored, {}, now)
    with transaction.atomic():
        monitored.save()
        note_shared_names(monitored.project)
        monitored.refresh_from_db(fields=["name", "shares_name"])
        if has_moved:
            incidents.forget([rule.subject for rule in monitored.rules.all()], now)
        inspection.request(monitored, now, finds_partitions=is_new)
        if monitored.definition.get("one_time") != before.get("one_time"):
            one_time.start(monitored, now)
    return unchecked


def note_shared_names(project: Project) -> None:
    """Call it when objects come, go or are renamed. One that shares its name shows its source."""
    _name_sheets(project)
    is_shared = Q()
    for key in ("name", "full_name"):  # One may be typed without its schema.
        names = project.monitored.exclude(**{key: ""}).order_by().values(key)
        repeated = names.annotate(n=Count("source", distinct=True)).filter(n__gt=1)
        is_shared |= Q(**{f"{key}__in": repeated.values(key)})
    project.monitored.filter(is_shared, shares_name=False).update(shares_name=True)
    project.monitored.filter(~is_shared, shares_name=True).update(shares_name=False)


def name_with_sheet(table: str, sheet: str) -> str:
    return f"{table} [{sheet}]"


def _name_sheets(project: Project) -> None:
    """Where several sheets of a workbook are monitored, each object's name says which."""
    on_sheets = project.monitored.filter(definition__format__has_key="sheet").defer("columns")
    for objects in grouped(on_sheets, lambda o: (o.source, o.definition["table"])).values():
        are_several = len({each.sheet for each in objects}) > 1
        for each in objects:
            table = each.definition["table"]
            if (name := name_with_sheet(table, each.sheet) if are_several else table) != each.name:
                project.monitored.filter(pk=each.pk).update(name=name)


def require_scope_fits(described: DataObject, rules: Iterable[dict[str, Any]]) -> None:
    """Refuse an incremental or one-time object on which these rules could not run."""
    if not (described.incremental or described.one_time):
        return
    spec = own_definition(described)
    for rule in rules:
        try:
            validated(DataObject, {**spec, "rules": [rule]})
        except ValidationError as error:
            advice = _("Change the rule '{name}' first.").format(name=rule["name"])
            problems = {key: [*found, advice] for key, found in error.message_dict.items()}
            raise ValidationError(problems) from None


def delete_object(monitored: MonitoredObject, now: datetime) -> None:
    """Its history goes first, a little at a time, but for the runs that a gate has yet to judge."""
    is_judged = Q(instance=None) | Q(instance__decided_at__isnull=False)
    past = monitored.runs.filter(is_judged, finished_at__isnull=False)
    delete_gradually(past, dependents_each=monitored.rules.count())
    with transaction.atomic():
        # A worker locks jobs, rules, incidents and scores in this order. Any other can deadlock.
        for kind in (Run, Inspection):
            kind.cancel_all(now, object=monitored)
        rules = list(monitored.rules.select_for_update())
        incidents.forget([rule.subject for rule in rules], now)
        scoring.leave_out(rules, of_all_days=True)
        monitored.delete()
        note_shared_names(monitored.project)


def save_partition(partition: Partition, spec: dict[str, Any], now: datetime) -> str:
    """If it could not be checked against its table, this gives the reason."""
    given = {key: spec[key] for key in PARTITION_KEYS if spec.get(key)}
    if not given:
        raise ValidationError({"partition": _("Give a partition path, a window or both.")})
    definition = validated(Inherited, given).model_dump(mode="json", exclude_defaults=True)
    others = partition.object.partitions.exclude(pk=partition.pk)
    if any(other.definition == definition for other in others):
        raise ValidationError(_("The object has this partition already."))
    if definition == partition.definition:
        return ""
    if partition.pk:
        unscoped = dict.fromkeys(PARTITION_KEYS)
        moved = (rule.spec | unscoped | definition for rule in partition.rules.whole())
        require_scope_fits(validated(DataObject, partition.object.spec), moved)
    unchecked = _try_rows(partition.object, definition, now)
    partition.definition, partition.origin = definition, Partition.Origin.ADDED
    partition.is_default = True
    with transaction.atomic():
        partition.save()
        # What failed under the old path can never pass under the new one.
        incidents.forget([rule.subject for rule in partition.rules.all()], now)
    return unchecked


def delete_partition(partition: Partition) -> None:
    if names := list(partition.rules.values_list("name", flat=True)[:5]):
        problem = _("Rules use this partition: {names}. Change them first.")
        raise ValidationError(problem.format(names=", ".join(names)))
    partition.delete()


def require_fit(error: CheckError | None) -> str:
    """A source that is down stops no edit: then this gives the reason that nothing was checked."""
    if error and not isinstance(error, SourceError):
        raise ValidationError(str(error)) from None
    return str(error or "")


def _try_rows(monitored: MonitoredObject, partition: dict[str, Any], now: datetime) -> str:
    """Refuse what does not fit the table. A source that is down stops no edit."""
    reader = RequestReader(monitored.project, monitored.source, is_for_save=True)
    try:
        reader.read(
            reads.try_rows,
            monitored.selection(partition),
            monitored.definition.get("incremental"),
            now.astimezone(monitored.project.zone),
            # Under a rule's run parameters, the filter can mean something else.
            tries_filter=not _has_parameters(monitored),
        )
    except CheckError as error:
        return require_fit(error)
    return ""


def _has_parameters(monitored: MonitoredObject) -> bool:
    return bool(monitored.pk and monitored.rules.filter(definition__has_key="parameters").exists())
