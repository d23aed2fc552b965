"""A subject's own failures: keeping its incident, and choosing the alarms worth sending."""

from dataclasses import replace
from datetime import datetime

from django.utils.translation import gettext as _

from alerts.delivery import outbox
from alerts.incidents.findings import Finding
from alerts.incidents.policies import midnight
from alerts.incidents.updates import IncidentUpdates
from alerts.models import Entry, Failure, Incident

_OTHERS_NAMED = 3


def note_failure(updates: IncidentUpdates, finding: Finding) -> None:
    incident = updates.incident(finding.subject, finding)
    has_repeated, repeats = incident.policy.repeats, finding.policy.repeats
    _describe(incident, finding)
    failure = updates.failure(incident, finding, finding.partition or _("The whole table"))
    if failure.message != finding.message:
        updates.write(incident, Entry.Kind.FAILED, finding.summary)
    # What failed before its period had ended may only have been waiting for its load.
    is_new = finding.severity > failure.severity or (failure.is_early and not finding.is_early)
    is_new |= finding.is_worse
    # A whole table has no new partitions, but a later period's failure is repeated anew.
    is_later = finding.date > failure.date and failure.recheck_until is None
    updates.update(failure, finding)
    incident.summarise(updates.failing(incident))
    if updates.quietly:
        # The silence may stop the caller's summary too.
        if is_new and not finding.is_early and (silence := updates.silences.over(finding.scopes)):
            _recheck_at(incident, failure, silence.ends_at)
        return
    if is_new:
        _note_worse(updates, incident, failure, finding)
    if not repeats:
        failure.recheck_until = None
    elif is_new or is_later or not has_repeated:
        _begin_repeats(updates, incident, failure, finding)
    # An alarm that names this failure too takes the place of one that waits for its hours.
    is_held = finding.policy.next_open(updates.now) > updates.now
    replaces = is_new and is_held and incident.pk in updates.with_held_alarm
    is_due = incident.owes_alarm if repeats else _is_due_once(updates, incident, failure, finding)
    if finding.blocks or replaces or is_due:
        _alarm(updates, incident, failure, finding)


def note_pass(updates: IncidentUpdates, finding: Finding) -> None:
    if incident := updates.incidents.get(finding.subject):
        # These can never pass: an error that had no period, or rows that are now chosen otherwise.
        for each in updates.failing(incident):
            if bool(each.partition) != bool(finding.partition):
                _pass(updates, replace(finding, partition=each.partition))
    _pass(updates, finding)


def _pass(updates: IncidentUpdates, finding: Finding) -> None:
    if not (failure := updates.find(finding.subject, finding)):
        return
    if "" < failure.date <= finding.keeps_failures_until:
        return
    incident = updates.incidents[finding.subject]
    if updates.end(incident, failure, Failure.Ending.PASSED):
        updates.resolve(
            incident,
            _("It no longer fails. {summary}").format(summary=finding.summary),
            finding.result_path,
        )
    else:
        updates.write(incident, Entry.Kind.PASSED, finding.summary)
        incident.summarise(updates.failing(incident))


def _describe(incident: Incident, finding: Finding) -> None:
    incident.name, incident.target, incident.scopes = finding.name, finding.target, finding.scopes
    incident.subject_path, incident.source = finding.subject_path, finding.source
    incident.is_strong, incident.escalation = finding.is_strong, finding.escalation
    incident.stored_policy = finding.policy.model_dump(mode="json")
    incident.subject_owners = list(finding.owners)


def _note_worse(
    updates: IncidentUpdates, incident: Incident, failure: Failure, finding: Finding
) -> None:
    """A failure that is worse than the one last sent ignores the interval, and ends the ACK."""
    failure.severity, failure.is_early = finding.severity, finding.is_early
    failure.found_at, failure.is_announced = updates.now, False
    if finding.severity > incident.severity:
        incident.severity, incident.alerted_at = finding.severity, None
        if updates.end_ack(incident):
            updates.write(incident, Entry.Kind.NOTE, _("The ACK ended, as the failure got worse."))
            incident.recheck_at = incident.recheck_at and updates.now + finding.policy.interval


def _is_due_once(
    updates: IncidentUpdates, incident: Incident, failure: Failure, finding: Finding
) -> bool:
    """A failure that has had no alarm of its own gets one, unless one went out that day."""
    day = midnight(finding.policy.next_open(updates.now), updates.project.zone)
    is_first_today = incident.alerted_at is None or incident.alerted_at < day
    return failure.is_undelivered or (is_first_today and not failure.is_announced)


def _begin_repeats(
    updates: IncidentUpdates, incident: Incident, failure: Failure, finding: Finding
) -> None:
    """The failure is sent at once, unless an alarm went out within the interval."""
    policy = finding.policy
    opens, last = policy.next_open(updates.now), incident.alerted_at
    incident.owes_alarm |= last is None or last + policy.interval <= opens
    first, end = opens + policy.interval, policy.rechecks_end(opens, updates.project.zone)
    if first < end or not incident.owes_alarm:
        failure.recheck_until, incident.recheck_at = end, incident.recheck_at or first


def _alarm(
    updates: IncidentUpdates, incident: Incident, failure: Failure, finding: Finding
) -> None:
    if not finding.blocks:
        silence = updates.silences.over(finding.scopes)
        if until := silence.ends_at if silence else updates.held_until(incident):
            _recheck_at(incident, failure, until)
            return
    others = [each.label for each in updates.failing(incident) if each is not failure]
    content = " ".join(filter(None, [finding.summary, failure.consequence, _also_failing(others)]))
    routes = updates.routes(incident, finding)
    if failure.is_undelivered and not (finding.policy.repeats or finding.blocks):
        since = outbox.alarms_not_lost(incident).filter(created_at__gte=failure.found_at)
        notified = set(since.values_list("route", flat=True))
        routes = [route for route in routes if route.key not in notified]
    updates.alarm(incident, failure, finding, routes, content)
    incident.await_ack(updates.now)
    if not failure.is_announced:
        incident.severity = finding.severity
    failure.is_announced, failure.is_undelivered = True, False
    incident.owes_alarm, incident.alerted_at = False, finding.policy.next_open(updates.now)


def _recheck_at(incident: Incident, failure: Failure, at: datetime) -> None:
    failure.recheck_until, incident.recheck_at = failure.recheck_until or at, at


def _also_failing(partitions: list[str]) -> str:
    named, more = sorted(partitions)[-_OTHERS_NAMED:], len(partitions) - _OTHERS_NAMED
    if more > 0:
        return _("Also failing: {partitions} and {more} more.").format(
            partitions="; ".join(named), more=more
        )
    return _("Also failing: {partitions}.").format(partitions="; ".join(named)) if named else ""
