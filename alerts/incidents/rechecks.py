"""Asking for what failed to be run again. Its result arrives as an ordinary finding."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, QuerySet
from django.dispatch import Signal, receiver

from alerts.delivery import outbox
from alerts.incidents import silences
from alerts.locking import locked
from alerts.models import Failure, Incident
from projects.jobs.jobs import ticked
from projects.models import Project

# For a rule with more failing partitions, the rounds take turns.
PARTITIONS_PER_ROUND = 24

# Sent with `rechecks` and `now`, in the transaction that sets their incidents' next re-check.
# A receiver returns the pages of the runs that it started.
wanted = Signal()


@dataclass(frozen=True)
class Recheck:
    subject: str
    date: str


@receiver(ticked)
def start_due(now: datetime, **signal: Any) -> None:
    due = Incident.objects.open().filter(recheck_at__lte=now)
    for project in Project.objects.filter(pk__in=due.values("project")):
        with locked(project):
            in_force = silences.InForce(project, now)
            down = set(
                project.incidents.open().filter(is_down=True).values_list("subject", flat=True)
            )
            failures: list[Failure] = []
            for incident in due.filter(project=project):
                incident.recheck_at = _put_off(incident, in_force, down, now) or incident.recheck_at
                if incident.recheck_at and incident.recheck_at <= now:
                    following = _following(incident, incident.recheck_at, now)
                    if incident.is_outage:
                        failures += _probe(incident, following, in_force)
                    else:
                        failures += _round(incident, following)
                incident.save(update_fields=["recheck_at", "owes_alarm"])
            failures.sort(key=lambda failure: failure.date, reverse=True)
            rechecks = list(dict.fromkeys(Recheck(each.subject, each.date) for each in failures))
            wanted.send(None, rechecks=rechecks, now=now)


def start_now(incident: Incident, now: datetime) -> list[str]:
    """One round out of turn, whatever the ACK, silences and hours. Returns its runs' pages."""
    most = 1 if incident.is_down else PARTITIONS_PER_ROUND
    failures = incident.failing.order_by("checked_at", "pk")[:most]
    rechecks = [Recheck(each.subject, each.date) for each in failures]
    answers = wanted.send(None, rechecks=rechecks, now=now)
    return [path for _receiver, paths in answers for path in paths or ()]


def make_up_for(incident: Incident, route: str, at: datetime) -> None:
    """An alarm did not reach the route. What it missed is run again, and sent if it still fails."""
    if incident.resolved_at:
        return
    if incident.is_outage:  # Its probes go on anyway.
        Incident.objects.filter(pk=incident.pk).update(owes_alarm=True)
        return
    missed = incident.failing.exclude(found_at=None)
    arrived = outbox.alarms_not_lost(incident).filter(route=route)
    if last := arrived.aggregate(last=Max("created_at"))["last"]:
        missed = missed.filter(found_at__gt=last)
    if missed.update(is_undelivered=True):
        schedule(incident, missed, at)


def schedule(incident: Incident, failures: QuerySet[Failure], at: datetime) -> None:
    """Have these checked once more, even if their re-checks are over."""
    failures.filter(recheck_until=None).update(recheck_until=at)
    Incident.objects.filter(pk=incident.pk).update(recheck_at=at)


def _put_off(
    incident: Incident, in_force: silences.InForce, down: set[str], now: datetime
) -> datetime | None:
    if incident.is_outage:  # What it kept from being checked waits for no ACK or silence.
        return None
    if silence := in_force.over(incident.scopes):
        return silence.ends_at
    if down.intersection(incident.scopes):
        return now + incident.policy.interval
    opens = incident.policy.next_open(now)
    return opens if opens > now else None


def _following(incident: Incident, due_at: datetime, now: datetime) -> datetime:
    """The interval is fixed, so a late tick does not shift it. Missed rounds are not made up."""
    interval = incident.policy.interval
    return due_at + interval if due_at + interval > now else now + interval


def _round(incident: Incident, following: datetime) -> list[Failure]:
    """A failure's re-checks end only with a round, so one that was put off still gets its last."""
    repeating = incident.failing.exclude(recheck_until=None)
    failures = list(repeating.order_by("checked_at", "pk")[:PARTITIONS_PER_ROUND])
    last = repeating.filter(pk__in=[each.pk for each in failures], recheck_until__lte=following)
    last.update(recheck_until=None)
    incident.owes_alarm |= incident.policy.repeats and bool(failures)
    incident.recheck_at = following if repeating.exists() else None
    return failures


def _probe(incident: Incident, following: datetime, in_force: silences.InForce) -> list[Failure]:
    """One rule is enough to learn that a source is back, unless an alarm is not yet sent."""
    failures = incident.failing.order_by("checked_at", "pk")
    will_notify = incident.owes_alarm and not in_force.over(incident.scopes)
    incident.recheck_at, incident.owes_alarm = following, incident.owes_alarm and not will_notify
    return list(failures if will_notify or not incident.is_down else failures[:1])
