"""A source that is down has one incident, which lists all that it kept from being checked."""

from collections.abc import Hashable
from datetime import datetime

from django.utils.translation import gettext as _

from alerts.delivery import outbox
from alerts.delivery.routes import Route
from alerts.incidents.findings import Finding, Source
from alerts.incidents.policies import midnight
from alerts.incidents.updates import IncidentUpdates
from alerts.models import Entry, Failure, Incident


class Outages:
    def __init__(self, updates: IncidentUpdates) -> None:
        self._updates = updates
        # For the sources found down in this run: when each route was, or will be, last notified.
        self._notified: dict[Source, dict[str, datetime]] = {}
        self._blocks_sent: set[Hashable] = set()

    def note_down(self, finding: Finding, source: Source) -> None:
        updates = self._updates
        incident = updates.incident(source.subject, finding)
        if not incident.is_down:
            self._begin(incident, finding, source)
        if source not in self._notified:
            self._notified[source] = {
                each.route: each.due_at if each.status == each.Status.HELD else each.created_at
                for each in outbox.carrying_alarm(incident).order_by("pk")
            }
        rule = _("{name} on {target}").format(name=finding.name, target=finding.target)
        label = f"{rule}, {finding.partition}" if finding.partition else rule
        failure = updates.failure(incident, finding, label)
        is_new, routes = not failure.message, []
        if finding.blocks or not self._is_quiet(incident, finding, source):
            routes = self._to_notify(incident, finding, source, is_new=is_new)
            if finding.escalation:
                incident.escalation = finding.escalation.joined(incident.escalation)
                if routes or is_new:
                    incident.await_ack(updates.now)
        updates.update(failure, finding)
        if routes:
            opens = finding.policy.next_open(updates.now)
            self._notified[source] |= {route.key: opens for route in routes}
            content = _("{message}. Its rules are checked when it is back.").format(
                message=finding.message.rstrip(".。")
            )
            content += f" {failure.consequence}" if failure.blocked else ""
            updates.alarm(incident, failure, finding, routes, content)
            incident.owes_alarm = False

    def note_reached(self, finding: Finding, source: Source) -> None:
        """Call it after `note_down`: a run can reach a source and then lose it."""
        updates = self._updates
        if not (incident := updates.incidents.get(source.subject)):
            return
        failure = updates.find(source.subject, finding)
        if failure and updates.end(incident, failure, Failure.Ending.CHECKED):
            content = _("The source is back, and what was missed has been checked.")
            updates.resolve(incident, content, incident.subject_path)
        elif incident.is_down and source not in self._notified:
            incident.is_down, incident.recheck_at = False, updates.now
            updates.write(incident, Entry.Kind.NOTE, _("The source answers again."))

    def _begin(self, incident: Incident, finding: Finding, source: Source) -> None:
        incident.save()  # Its path needs its id.
        incident.name, incident.target = _("source down"), source.name
        incident.scopes, incident.subject_path = [source.subject], incident.get_absolute_url()
        incident.is_outage = incident.is_down = True
        incident.cause = source.subject
        incident.subject_owners, incident.summary = list(finding.owners), finding.message
        incident.recheck_at = self._updates.now + incident.policy.interval
        self._updates.write(incident, Entry.Kind.FAILED, finding.message)

    def _is_quiet(self, incident: Incident, finding: Finding, source: Source) -> bool:
        updates = self._updates
        if not self._notified[source] and updates.held_until(incident):
            return True
        silenced = map(updates.silences.over, [finding.scopes, [source.subject]])
        return updates.quietly or any(silenced)

    def _to_notify(
        self, incident: Incident, finding: Finding, source: Source, *, is_new: bool
    ) -> list[Route]:
        """Each route once, then daily while more goes unchecked, and for each blocked task."""
        updates, block = self._updates, finding.blocks
        routes = updates.routes(incident, finding)
        if block:
            routes = [route for route in routes if (route.key, block) not in self._blocks_sent]
            self._blocks_sent |= {(route.key, block) for route in routes}
            return routes
        notified, opens = self._notified[source], finding.policy.next_open(updates.now)
        today = midnight(updates.now, updates.project.zone)
        return [
            route
            for route in routes
            if route.key not in notified
            or notified[route.key] > opens
            or (is_new and notified[route.key] < today)
        ]
