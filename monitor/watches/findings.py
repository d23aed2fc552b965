"""What people do with a finding: call it normal, stop watching for it, or make it a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import get_language, gettext_noop
from django.utils.translation import gettext as _

from alerts.incidents import incidents
from checks.base.columns import TEMPORAL
from checks.base.grouping import grouped
from checks.judge.results import Status
from checks.rules import model
from checks.time.partitions import parse_partition
from checks.time.periods import DAY
from checks.watch.settings import Ignored
from monitor.models import Lookup, Rule, WatchedTable, WatchFinding
from monitor.models.watches import GONE
from monitor.rules import rules
from monitor.rules.naming import free_name
from monitor.runs import recent
from monitor.watches.alerting import as_news
from projects.audit import audit
from projects.models import User
from projects.store import bulk
from projects.web.languages import use_language
from projects.web.validation import validated

State = WatchFinding.State

# A rule made from a finding runs and alerts as its table's watch does.
_INHERITED = model.Inherited.model_fields.keys() - {"partition", "window", "strength"}


@transaction.atomic
def mark_normal(findings: Sequence[WatchFinding], user: User, now: datetime) -> None:
    """Their periods count as usual from the next run on."""
    _set_state(findings, State.NORMAL, user, now)
    by_table = grouped(findings, lambda finding: finding.table_id).values()
    _log(gettext_noop("marked a finding as normal for"), *(some[0] for some in by_table))


@transaction.atomic
def ignore(finding: WatchFinding, user: User, now: datetime) -> None:
    """The table's rule no longer reports this signal for this column and segment."""
    if finding.signal == GONE:
        raise ValidationError(_("The table is gone, so there is nothing to stop watching."))
    table, entry = finding.table, _as_ignored(finding)
    _change_ignored(table, now, add=entry)
    same = table.findings.filter(state=State.OPEN, signal=finding.signal, column=finding.column)
    others = [each for each in same if _as_ignored(each) == entry and each != finding]
    _set_state([finding, *others], State.IGNORED, user, now)


@transaction.atomic
def reopen(finding: WatchFinding, user: User, now: datetime) -> None:
    """Take back the mark as normal, or watch for it again."""
    if finding.state == State.IGNORED:
        watch_again(finding.table, _as_ignored(finding), user, now)
    _set_state([finding], State.OPEN, user, now)
    _log(gettext_noop("reopened a finding for"), finding)


@transaction.atomic
def watch_again(table: WatchedTable, entry: dict[str, Any], user: User, now: datetime) -> None:
    _change_ignored(table, now, remove=entry)
    ignored = table.findings.filter(state=State.IGNORED)
    _set_state([e for e in ignored if _as_ignored(e) == entry], State.OPEN, user, now)


def make_rule(finding: WatchFinding, user: User, now: datetime) -> Rule:
    """A rule on the same object that fails on what was found."""
    if finding.made_rule:
        return finding.made_rule
    if not (offered := finding.contents.get("rule")):
        raise ValidationError(_("No rule stands for this finding."))
    watching = finding.table.rule
    rule, project = Rule(object=watching.object), watching.object.project
    spec = {key: value for key, value in watching.spec.items() if key in _INHERITED}
    spec |= _after_the_delay(offered, finding.table)
    # Viewers see a rule's name and description, but not its reason.
    with use_language(project.language):
        name = validated(model.Rule, spec | {"name": "draft"}).template.suggested_name()
    spec.pop("description", None)
    spec |= {"name": free_name(name, watching.object.rules.all()), "reason": finding.message[:2000]}
    spec, _unchecked = rules.validate_rule(rule, {"strength": "weak"} | spec, user, now)
    with transaction.atomic():
        rules.store(project, [(rule, spec)], now)
        finding.made_rule = rule
        finding.save(update_fields=["made_rule"])
    return rule


def _after_the_delay(offered: dict[str, Any], table: WatchedTable) -> dict[str, Any]:
    """A rule reads yesterday, which a table that is usually late does not have yet."""
    if not (delay := table.chosen.get("delay_days")):
        return offered
    offered, path = dict(offered), offered.get("partition")
    if window := offered.pop("window", None):
        kinds = {each["name"]: each["kind"] for each in table.rule.object.columns}
        is_typed = kinds.get(window["column"]) in {kind.value for kind in TEMPORAL}
        path = f"{window['column']}=${{yyyy-MM-dd}}" if is_typed else None
    if not (moved := path and parse_partition(path).with_offsets(((DAY, -delay),))):
        raise ValidationError(
            _("This table is usually late. Write a rule whose partition or filter allows for that.")
        )
    return offered | {"partition": moved}


def request_rows(finding: WatchFinding, now: datetime) -> Lookup:
    result = finding.result or finding.table.rule.latest
    if not (result and finding.contents.get("where")):
        raise ValidationError(_("This finding has no rows to fetch."))
    _log(gettext_noop("fetched the failing rows of"), finding)
    asked = {"result": result, "finding": finding, "kind": Lookup.Kind.ROWS}
    under_way = Lookup.objects.filter(**asked, finished_at=None).first()
    return under_way or Lookup.enqueue(now, queue="checks", language=get_language(), **asked)


def _as_ignored(finding: WatchFinding) -> dict[str, Any]:
    keys = {"signal": finding.signal, "column": finding.column or None}
    entry = validated(Ignored, keys | {"segment": finding.contents.get("segment")})
    return entry.model_dump(mode="json", exclude_defaults=True)


def _change_ignored(table: WatchedTable, now: datetime, **change: dict[str, Any]) -> None:
    """`change` is an entry to `add` or to `remove`."""
    Rule.objects.select_for_update().get(pk=table.rule_id)
    table.rule = rule = Rule.objects.whole().get(pk=table.rule_id)
    kept = [each for each in rule.definition.get("ignore", []) if each not in change.values()]
    spec = rule.spec | {"ignore": kept + ([change["add"]] if "add" in change else [])}
    rules.store(rule.object.project, [(rule, rules.spec_of(validated(model.Rule, spec), []))], now)


def _set_state(findings: Sequence[WatchFinding], state: str, user: User, now: datetime) -> None:
    """They are of one project."""
    watching = Rule.objects.filter(pk__in={each.table.rule_id for each in findings})
    list(watching.select_for_update().order_by("pk").values_list("pk"))
    settled_by = "" if state == State.OPEN else user.username
    WatchFinding.objects.filter(pk__in=[f.pk for f in findings]).update(
        state=state, settled_by=settled_by
    )
    for finding in findings:
        finding.state, finding.settled_by = state, settled_by
    _judge_again({each.table_id: each.table for each in findings if each.is_current}, user, now)


def _judge_again(tables: Mapping[int, WatchedTable], user: User, now: datetime) -> None:
    """A table's latest result counts as a pass while none of its findings is open."""
    current = WatchFinding.objects.filter(table__in=list(tables), is_current=True)
    still_open = set(current.filter(state=State.OPEN).values_list("table", flat=True))
    by_rule = {table.rule_id: table for table in tables.values()}
    alarming = Rule.objects.whole().filter(pk__in=list(by_rule), latest__status=Status.ALARM)
    alarming = alarming.select_related("latest__run")
    judged = [(rule, rule.latest) for rule in alarming if rule.latest and not rule.suspended]
    if not judged:
        return
    project, news = judged[0][0].object.project, []
    with use_language(project.language):
        said = _("{username} answered its findings.").format(username=user.username)
        for rule, result in judged:
            table = by_rule[rule.pk]
            table.rule, is_open = rule, table.pk in still_open
            result.marked_normal_by = "" if is_open else user.username
            rule.status = result.status if is_open else Status.PASS.value
            rule.recent = recent.with_status(rule, result, rule.status)
            told = replace(as_news(table, result), is_recheck=False)
            news.append(told if is_open else replace(told, message=said))
        bulk.save([result for _rule, result in judged], only=["marked_normal_by"])
        bulk.save([rule for rule, _result in judged], only=["status", "recent"])
        incidents.report(project, news, now, quietly=True)


def _log(action: str, *findings: WatchFinding) -> None:
    ids = [each.table.rule_id for each in findings]
    watching = Rule.objects.select_related("object__project").defer("object__columns").in_bulk(ids)
    entries = []
    for finding in findings:
        rule = watching[finding.table.rule_id]
        about = {"date": finding.period.isoformat(), "signal": finding.signal}
        entries.append(
            audit.of_action(action, rule.object.project, rule.full_name, rule.subject, **about)
        )
    audit.record(entries)
