"""Finding the incident furthest upstream, which others of its period are shown under.

Nothing here is stored, so folding cannot change an incident, an alarm or a gate.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from django.db.models import Value
from django.db.models.functions import Concat, Left, StrIndex

from alerts.models import Failure, Incident
from alerts.triage.lineage import Lineage, lineage_of
from projects.models import Project

# The lengths of a day and of an hour in a business time, which is in ISO form.
_DAY, _HOUR = len("2026-01-31"), len("2026-01-31T13")


class _Failing(NamedTuple):
    incident: int
    cause: str
    date: str
    period: str
    node: Hashable


class Folding:
    """A project's open incidents as they are when it is first asked."""

    def __init__(self, project: Project, *, alarms: Sequence[Incident] | None = None) -> None:
        """Given the incidents of a message's alarms, it knows the leads of only those."""
        self._project, self._alarms = project, alarms
        self._leads: dict[str, dict[Hashable, _Failing]] = {}

    @cached_property
    def lineage(self) -> Lineage:
        return lineage_of(self._project, may_be_kept=self._alarms is not None)

    def node(self, incident: Incident) -> Hashable | None:
        return self.lineage.node(incident.within)

    def lead_id(self, incident: Incident, date: str = "") -> int | None:
        """Of the incident furthest upstream, for this business time or else for its newest."""
        date = date or incident.cause.partition(" ")[2]
        if incident.resolved_at or not (date and (node := self.node(incident))):
            return None
        lead = self._leads_in(_period(date, incident.policy.is_hourly)).get(node)
        return lead.incident if lead else None

    def leads(self, dated: Iterable[tuple[Incident, str]]) -> list[Incident | None]:
        """The same for several, as incidents."""
        ids = [self.lead_id(*each) for each in dated]
        found = self._project.incidents.in_bulk(set(filter(None, ids)))
        return [found.get(pk) if pk else None for pk in ids]

    def mark(self, incidents: list[Incident]) -> None:
        """Give each its `upstream`, if it has one."""
        for each, lead in zip(incidents, self.leads((i, "") for i in incidents), strict=True):
            vars(each)["upstream"] = lead

    @cached_property
    def heads(self) -> dict[str, str]:
        """For each cause that is folded, the cause that it is listed under."""
        found = {
            each.cause: lead.cause
            for day in self._by_day.values()
            for each in day
            if each.cause.endswith(each.date)
            and (lead := self._leads_in(each.period).get(each.node))
        }
        # A lead can be folded itself for a later period, whose line is no place for this one.
        return {cause: head for cause, head in found.items() if head not in found}

    def listed_with(self, cause: str) -> list[str]:
        return [cause, *(each for each, head in self.heads.items() if head == cause)]

    def _leads_in(self, period: str) -> dict[Hashable, _Failing]:
        """An hour and the day that holds it count as the same period."""
        if period not in self._leads:
            firsts: dict[Hashable, _Failing] = {}
            for each in self._by_day.get(period[:_DAY], ()):
                if each.period.startswith(period) or period.startswith(each.period):
                    firsts.setdefault(each.node, each)
            roots = self.lineage.furthest_upstream(list(firsts))
            self._leads[period] = {node: firsts[root] for node, root in roots.items()}
        return self._leads[period]

    @cached_property
    def _by_day(self) -> dict[str, list[_Failing]]:
        """Those that say most about the data come first, and then the oldest."""
        if not self.lineage:
            return {}
        incidents = self._project.incidents.open().filter(is_outage=False)
        if self._alarms is not None:
            above = self.lineage.subjects_above(set(filter(None, map(self.node, self._alarms))))
            within = Left("cause", StrIndex(Concat("cause", Value(" ")), Value(" ")) - 1)
            incidents = incidents.alias(inside=within).filter(inside__in=above)
        failures = Failure.objects.filter(incident__in=incidents, ended_at=None).exclude(date="")
        rows = failures.order_by("-incident__is_strong", "-incident__severity", "incident_id")
        fields = "incident", "incident__cause", "date", "incident__stored_policy__is_hourly"
        found = defaultdict(list)
        for pk, cause, date, is_hourly in rows.values_list(*fields):
            if node := self.lineage.node(cause.partition(" ")[0]):
                found[date[:_DAY]].append(_Failing(pk, cause, date, _period(date, is_hourly), node))
        return found


def _period(date: str, is_hourly: bool) -> str:
    return date[: _HOUR if is_hourly else _DAY]
