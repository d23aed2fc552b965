"""Saving, running and deleting watches. The form, the API and `weir apply` all save here."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from checks.base.errors import CheckError
from checks.rules import model
from checks.rules.table_patterns import Matches
from checks.rules.watches import Watch as DescribedWatch
from checks.run.watching import tables_of
from checks.watch.settings import WatchSettings
from monitor.alerting.audience import channel_ids, require_channels, require_members
from monitor.jobs.warehouse import RequestReader
from monitor.models import Rule, Run, Watch, WatchedTable
from monitor.models.watches import DEFAULT_SCHEDULE
from monitor.objects.objects import require_fit
from monitor.rules import rules
from monitor.sources.sources import require_granted
from monitor.watches import tables
from projects.audit import audit
from projects.models import Project, User
from projects.web.validation import validated

Spec = dict[str, Any]


def completed(watch: Watch, spec: Spec, user: User) -> Spec:
    """The spec as `Watch.spec` would give it back, and its `corrections` if it has the key."""
    described, before = validated(DescribedWatch, spec), watch.definition
    require_granted(watch.project, described.source)
    if watch.pk and described.source != watch.source:
        raise ValidationError({"source": _("A watch keeps its source. Add another watch.")})
    require_channels(watch.project, [described])
    require_members(watch.project, set(described.recipients) - set(before.get("recipients", [])))
    settled = {
        "source": described.source,
        "owners": described.owners or before.get("owners", user.default_owners),
        "notify": sorted(set(described.notify)),
        "schedule": described.schedule or (None if described.task else DEFAULT_SCHEDULE),
    }
    given = described.model_dump(mode="json", exclude_defaults=True)
    kept = {key: value for key, value in (given | settled).items() if value not in (None, [])}
    return kept | ({"corrections": described.corrections} if "corrections" in spec else {})


def matches(project: Project, described: DescribedWatch, *, is_for_save: bool = False) -> Matches:
    """Raises CheckError."""
    reader = RequestReader(project, described.source, is_for_save=is_for_save)
    return reader.read(tables_of, described)


def save_watch(watch: Watch, spec: Spec, user: User, now: datetime) -> str:
    """If its patterns could not be tried on the source, this gives the reason."""
    spec, unchecked = completed(watch, spec, user), ""
    if any(spec.get(key) != watch.definition.get(key) for key in ("tables", "exclude")):
        try:
            found = matches(watch.project, validated(DescribedWatch, spec), is_for_save=True)
        except CheckError as error:
            unchecked = require_fit(error)
        else:
            if not found.tables:
                problems = found.problems or [_("Every table that matches is excluded.")]
                raise ValidationError({"tables": problems})
    store(watch, spec, now)
    return unchecked


@transaction.atomic
def store(watch: Watch, spec: Spec, now: datetime) -> None:
    """Its tables' rules take the settings that changed, and keep what was set on them alone."""
    watch.project.lock()
    before, corrected = watch.spec if watch.pk else {}, set(watch.corrections)
    described = validated(DescribedWatch, spec)
    watch.title, watch.source = described.title, described.source
    apart = ("source", "notify", "corrections")
    watch.definition = {key: value for key, value in spec.items() if key not in apart}
    watch.corrections = spec.get("corrections", watch.corrections)
    watch.due_at = tables.next_listing(watch, now)
    watch.save()
    channels = channel_ids(watch.project, described.notify)
    watch.channels.set([channels[name] for name in described.notify])
    if differences := audit.differences(before, after := watch.spec):
        audit.record([audit.change(watch.project, watch.subject, str(watch), before, after)])
    changed = differences.keys() & model.Inherited.model_fields
    corrected = corrected | set(watch.corrections) if "corrections" in spec else set()
    _update_rules(watch, described, changed, corrected, now)
    tables.request_listing(watch, now)


def _update_rules(
    watch: Watch, described: DescribedWatch, changed: set[str], corrected: set[str], now: datetime
) -> None:
    changes, replayed = [], []
    for rule in Rule.objects.whole().select_related("watched").filter(watched__watch=watch):
        name = rule.watched.name
        keys = changed | (WatchSettings.model_fields.keys() if name in corrected else set())
        spec = {key: value for key, value in rule.spec.items() if key not in keys}
        spec |= {key: value for key, value in described.rule_for(name).items() if key in keys}
        spec = rules.spec_of(validated(model.Rule, _with_one_trigger(spec, described, keys)), [])
        if differences := audit.differences(rule.spec, spec):
            changes.append((rule, spec))
            replayed += [rule] * bool(differences.keys() & WatchSettings.model_fields)
    rules.store(watch.project, changes, now)
    WatchedTable.objects.filter(rule__in=replayed).update(wants_replay=True)


def _with_one_trigger(spec: Spec, described: DescribedWatch, changed: set[str]) -> Spec:
    """The watch's new task or schedule takes the place of one that the rule had of its own."""
    if not changed & {"task", "schedule"}:
        return spec
    return spec | {"task": described.task, "schedule": described.schedule}


@transaction.atomic
def run_now(watch: Watch, user: User, now: datetime) -> None:
    """Look for new tables, and judge each table that has no run under way."""
    tables.request_listing(watch, now)
    busy = watch.project.runs.filter(dispatch_at__isnull=False).values("object")
    idle = Rule.objects.filter(watched__watch=watch, suspended=False).exclude(object__in=busy)
    tables.queue_runs(watch.project, list(idle), now, trigger=Run.Trigger.MANUAL, started_by=user)
    audit.note(gettext_noop("started a run of"), watch.project, watch, watch.subject)


def delete_watch(watch: Watch, now: datetime) -> None:
    with transaction.atomic():
        watch.project.lock()
        emptied = tables.remove(list(watch.tables.all()), now)
        audit.record([audit.change(watch.project, watch.subject, str(watch), watch.spec, {})])
        watch.delete()
    tables.delete_objects(emptied)


def delete_table(table: WatchedTable, now: datetime) -> None:
    """Its watch excludes it from now on."""
    with transaction.atomic():
        table.rule.object.project.lock()
        rules.delete_rules([table.rule], now)
    tables.delete_objects([table.rule.object_id] * table.has_own_object)


def correct(table: WatchedTable, corrections: Spec, user: User, now: datetime) -> str:
    """Replace the table's corrections, and judge its last periods again by them.

    If they could not be checked against the table, this gives the reason.
    """
    rule = table.rule
    validated(WatchSettings, corrections)
    others = {key: value for key, value in rule.spec.items() if key not in table.corrections}
    spec, unchecked = rules.validate_rule(rule, others | corrections, user, now)
    with transaction.atomic():
        rules.store(rule.object.project, [(rule, spec)], now)
        WatchedTable.objects.filter(pk=table.pk).update(wants_replay=True)
        active: Sequence[Rule] = [] if rule.suspended else [rule]
        tables.queue_runs(
            rule.object.project, active, now, trigger=Run.Trigger.MANUAL, started_by=user
        )
    return unchecked
