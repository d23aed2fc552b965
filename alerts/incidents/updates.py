"""Update a run's open incidents, and queue their notifications."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Count
from django.utils.translation import gettext as _

from alerts.delivery import outbox
from alerts.delivery.notices import Facts, Notice
from alerts.delivery.outbox import Notification
from alerts.delivery.routes import Directory, Route
from alerts.incidents import resolution, silences
from alerts.incidents.findings import Finding
from alerts.models import Entry, Failure, Incident
from projects.models import Project
from projects.people.accounts import public_url
from projects.store import bulk

# A subject flaps once it has recovered this often within a day.
_FLAPS = 3
_FLAP_WAIT = timedelta(hours=1)


class IncidentUpdates:
    """Changes are made in memory, and `commit` stores them all in a few statements."""

    def __init__(
        self, project: Project, findings: Sequence[Finding], now: datetime, *, quietly: bool
    ) -> None:
        self.project, self.now, self.quietly = project, now, quietly
        self._directory = Directory(project)
        self._scopes = {scope for finding in findings for scope in finding.scopes}
        self._found = {
            each.pk: each for each in project.incidents.open().filter(subject__in=self._scopes)
        }
        # Those that are open, by subject.
        self.incidents = {incident.subject: incident for incident in self._found.values()}
        # By their incident's subject, and then by their own subject and partition.
        self._failing: dict[str, dict[tuple[str, str], Failure]] = defaultdict(dict)
        described = {(each.subject, each.date): each.partition for each in findings if each.date}
        failing = list(Failure.objects.filter(incident__in=list(self._found), ended_at=None))
        known = {(each.incident_id, each.subject, each.partition) for each in failing}
        for each in failing:
            # The same rows have other words once a column's name or the language has changed.
            words = each.partition and described.get((each.subject, each.date))
            if words and (each.incident_id, each.subject, words) not in known:
                known.add((each.incident_id, each.subject, words))
                each.label, each.partition = each.label.replace(each.partition, words), words
            subject = self._found[each.incident_id].subject
            self._failing[subject][each.subject, each.partition] = each
        self._updated: list[Failure] = []
        self._ended: dict[Failure.Ending, list[int]] = defaultdict(list)
        self._entries: list[Entry] = []
        self._notifications: list[Notification] = []
        self._resolutions: list[resolution.Resolution] = []
        self._acks_ended: list[str] = []

    def commit(self) -> None:
        bulk.save(list(self.incidents.values()))
        bulk.save(self._updated)
        for ending, ids in self._ended.items():
            Failure.objects.filter(pk__in=ids).update(ended_at=self.now, ending=ending)
        bulk.save(self._entries)
        silences.acks(self.project, self._acks_ended, self.now).update(ends_at=self.now)
        recoveries = resolution.resolve(self._resolutions, self._directory, self.now)
        outbox.queue([*self._notifications, *recoveries], self.now)

    @cached_property
    def with_held_alarm(self) -> set[int]:
        """The ids of the incidents whose alarm waits for its hours."""
        return set(outbox.held_alarms(self._found.values()).values_list("incident", flat=True))

    @cached_property
    def silences(self) -> silences.InForce:
        return silences.InForce(self.project, self.now, self._scopes)

    @cached_property
    def _flapping(self) -> set[str]:
        recovered = self.project.incidents.filter(
            resolved_at__gt=self.now - timedelta(days=1),
            failures__ending__in=[Failure.Ending.PASSED, Failure.Ending.CHECKED],
        )
        counts = recovered.order_by().values("subject").annotate(times=Count("pk", distinct=True))
        return set(counts.filter(times__gte=_FLAPS).values_list("subject", flat=True))

    def held_until(self, incident: Incident) -> datetime | None:
        """The first alarm of a subject that flaps waits, to see whether the failure lasts."""
        if incident.alerted_at or incident.subject not in self._flapping:
            return None
        is_rechecked = incident.policy.repeats or incident.is_outage
        until = incident.opened_at + (incident.policy.interval if is_rechecked else _FLAP_WAIT)
        if until <= self.now:
            return None
        if not (incident.pk and incident.timeline.filter(kind=Entry.Kind.NOTE).exists()):
            text = _("It keeps failing and recovering, so it alerts only if this failure lasts.")
            self.write(incident, Entry.Kind.NOTE, text)
        return until

    def incident(self, subject: str, finding: Finding) -> Incident:
        """A new one belongs to the first of the finding's owners who is a member."""
        if subject not in self.incidents:
            people = self._directory.people
            self.incidents[subject] = Incident(
                project=self.project,
                subject=subject,
                owner=next((people[name] for name in finding.owners if name in people), None),
                opened_at=self.now,
                severity=finding.severity,
            )
        return self.incidents[subject]

    def failing(self, incident: Incident) -> list[Failure]:
        return list(self._failing[incident.subject].values())

    def find(self, subject: str, finding: Finding) -> Failure | None:
        """The finding's failure, in the open incident of this subject."""
        return self._failing[subject].get((finding.subject, finding.partition))

    def failure(self, incident: Incident, finding: Finding, label: str) -> Failure:
        """A new one has no message yet."""
        subject, partition = finding.subject, finding.partition
        failure = self.find(incident.subject, finding) or Failure(
            incident=incident, subject=subject, partition=partition, label=label
        )
        self._failing[incident.subject][subject, partition] = failure
        return failure

    def update(self, failure: Failure, finding: Finding) -> None:
        failure.message, failure.result_path = finding.message, finding.result_path
        failure.date, failure.checked_at = max(failure.date, finding.date), self.now
        failure.blocked = str(finding.block or failure.blocked)
        failure.is_blocking |= finding.block is not None
        self._updated.append(failure)

    def end(self, incident: Incident, failure: Failure, ending: Failure.Ending) -> bool:
        """Whether it was the incident's last."""
        self._ended[ending].append(failure.pk)
        del self._failing[incident.subject][failure.subject, failure.partition]
        return not self._failing[incident.subject]

    def end_ack(self, incident: Incident) -> bool:
        """Whether it had one."""
        self._acks_ended.append(incident.subject)
        return self.silences.drop_ack(incident.subject)

    def resolve(self, incident: Incident, content: str, result_path: str) -> None:
        del self.incidents[incident.subject]
        self._resolutions.append(resolution.Resolution(incident, content, result_path))

    def routes(self, incident: Incident, finding: Finding) -> list[Route]:
        channels = list(finding.channels)
        if incident.escalated_at and finding.escalation:
            channels += self._directory.escalation_channels(finding.escalation)
        return self._directory.routes(dict.fromkeys(channels), finding.recipients)

    def alarm(
        self,
        incident: Incident,
        failure: Failure,
        finding: Finding,
        routes: Sequence[Route],
        content: str,
    ) -> None:
        facts = Facts(
            partition=finding.partition,
            value=finding.value,
            alarms_when=finding.alarms_when,
            blocked=failure.blocked,
        )
        with_rows = finding.message_with_rows
        notice = Notice(
            kind="alarm",
            name=incident.name,
            target=incident.target,
            source=incident.source,
            content=content,
            content_with_rows=with_rows and content.replace(finding.message, with_rows, 1),
            facts=facts,
            date=finding.date,
            subject_url=public_url(incident.subject_path),
            result_url=public_url(finding.result_path),
            owners=list(finding.owners),
            event_time=self.now.astimezone(self.project.zone),
        )
        hours, is_forced = finding.policy.hours, finding.blocks is not None
        self._notifications += [
            Notification(route, notice, incident, hours, is_forced) for route in routes
        ]
        if reached := [str(route) for route in routes if not route.problem]:
            self.write(
                incident, Entry.Kind.ALERTED, _("To {routes}.").format(routes=", ".join(reached))
            )

    def write(self, incident: Incident, kind: Entry.Kind, text: str) -> None:
        self._entries.append(Entry(incident=incident, at=self.now, kind=kind, text=text))
