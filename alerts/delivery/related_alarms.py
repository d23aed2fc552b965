"""Alarms on tables that feed one another: sent together, with the one furthest upstream first."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from alerts.delivery.notices import Notice
from alerts.models import Delivery, Incident, Item
from alerts.triage.folding import Folding
from projects.jobs.jobs import State
from projects.models import Project

# How long an alarm waits at most for the runs of related tables, and how often it looks.
_LONGEST_WAIT, _LONGEST_WAIT_IF_BLOCKING = timedelta(minutes=1), timedelta(seconds=15)
_LOOK_EVERY = timedelta(seconds=3)
_AFFECTED_NAMED = 5


def wait_until(delivery: Delivery, items: Sequence[Item], now: datetime) -> datetime | None:
    """If it should wait for alarms that may be folded with its own."""
    is_blocking = any(item.is_forced for item in items)
    latest = delivery.created_at + (_LONGEST_WAIT_IF_BLOCKING if is_blocking else _LONGEST_WAIT)
    if not delivery.channel.transport_class.groups or delivery.attempts or now >= latest:
        return None
    if any(item.kind != "alarm" or not item.incident for item in items):
        return None
    incidents = [item.incident for item in items if item.incident and not item.withheld]
    folding = Folding(delivery.channel.project, alarms=incidents)
    if not (related := _related(folding, incidents)):
        return None
    if not related.isdisjoint(folding.lineage.being_checked()):
        return min(now + _LOOK_EVERY, latest)
    waiting = Item.objects.filter(
        kind="alarm",
        withheld="",
        delivery__channel=delivery.channel,
        delivery__route=delivery.route,
        delivery__state=State.QUEUED,
        delivery__due_at__range=(now, min(now + _LOOK_EVERY, latest)),
        delivery__lt=delivery.pk,
    )
    for item in waiting.exclude(delivery__due_at=now).select_related("incident", "delivery"):
        if item.incident and folding.node(item.incident) in related:
            return item.delivery.due_at
    return None


def _related(folding: Folding, incidents: Sequence[Incident]) -> set[Hashable]:
    """What is above and below their tables, and below the tables that they are folded under."""
    leads = folding.leads((each, "") for each in incidents)
    tops = {folding.node(lead or each) for each, lead in zip(incidents, leads, strict=True)}
    linked = folding.lineage.linked(set(filter(None, tops)))
    return {*linked, *(folding.node(lead) for lead in leads if lead)}


@dataclass(frozen=True)
class _Alarm:
    notice: Notice
    node: Hashable | None
    lead: Incident | None


def folded(project: Project, items: Sequence[Item], notices: Sequence[Notice]) -> Sequence[Notice]:
    """All of the items' notices, each table's followed by those that are folded under it."""
    dated = [(i.incident, n.date) for i, n in zip(items, notices, strict=True) if i.incident]
    folding = Folding(project, alarms=[incident for incident, _date in dated])
    if items[0].kind != "alarm" or not dated or not folding.lineage:
        return notices
    leads = iter(folding.leads(dated))
    alarms = [
        _Alarm(notice, folding.node(item.incident), next(leads))
        if item.incident
        else _Alarm(notice, None, None)
        for item, notice in zip(items, notices, strict=True)
    ]
    families: dict[Hashable, list[_Alarm]] = {}
    for each in alarms:
        families.setdefault(folding.node(each.lead) if each.lead else each.node, []).append(each)
    return [
        notice
        for top, family in families.items()
        for notice in _family(family, folding.lineage.affected(top) if top else ())
    ]


def _family(alarms: Sequence[_Alarm], affected: Sequence[str]) -> list[Notice]:
    """One table's alarms and those below it. Its own may have gone elsewhere, or earlier."""
    own = [each.notice for each in alarms if not each.lead]
    below = [each.notice for each in alarms if each.lead]
    lead = next((each.lead for each in alarms if each.lead), None)
    if lead and not own:
        start = _("Upstream, {incident} fails for the same period.").format(incident=lead)
        first, *rest = (each.model_copy(update={"upstream": lead.place}) for each in below)
        return [_saying(first, start, first.content), *rest]
    first, *rest = [*own, *(each.model_copy(update={"is_folded": True}) for each in below)]
    return [_saying(first, first.content, _affected(affected)), *rest]


def _saying(notice: Notice, *sentences: str) -> Notice:
    return notice.model_copy(update={"content": " ".join(filter(None, sentences))})


def _affected(names: Sequence[str]) -> str:
    named, more = ", ".join(names[:_AFFECTED_NAMED]), len(names) - _AFFECTED_NAMED
    if more > 0:
        return _("Affected downstream: {names} and {more:,} more.").format(names=named, more=more)
    return _("Affected downstream: {names}.").format(names=named) if names else ""
