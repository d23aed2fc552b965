"""When, and how often, a failure is sent."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel


class Hours(BaseModel, frozen=True):
    """The start is included and the end is not. An end before the start is on the next day."""

    start: time
    end: time
    zone: str

    def next_open(self, now: datetime) -> datetime:
        """Now, if it is within the hours."""
        local = now.astimezone(ZoneInfo(self.zone))
        has_begun, has_ended = local.time() >= self.start, local.time() >= self.end
        if (has_begun and not has_ended) if self.start < self.end else (has_begun or not has_ended):
            return now
        days = (local.date(), local.date() + timedelta(days=1))
        starts = (
            datetime.combine(day, self.start.replace(fold=fold), local.tzinfo).astimezone(UTC)
            for day in days
            for fold in (0, 1)
        )
        return next(start for start in starts if start >= now)


class Policy(BaseModel, frozen=True):
    repeats: bool = False
    interval: timedelta = timedelta(minutes=10)
    # Whether the subject has a new period every hour, or more often.
    is_hourly: bool = False
    hours: Hours | None = None

    @property
    def minutes(self) -> int:
        return self.interval // timedelta(minutes=1)

    def next_open(self, now: datetime) -> datetime:
        return self.hours.next_open(now) if self.hours else now

    def rechecks_end(self, first_alert: datetime, zone: ZoneInfo) -> datetime:
        start = first_alert.astimezone(zone) if self.is_hourly else midnight(first_alert, zone)
        return (start + timedelta(days=1)).astimezone(UTC)


class Escalation(BaseModel, frozen=True):
    """Whom to alert once an alarm has had no ACK for `minutes`."""

    # By name.
    channels: list[str]
    minutes: int
    # The members whom an SMS channel among them reaches.
    recipients: list[str] = []
    hours: Hours | None = None

    def next_open(self, now: datetime) -> datetime:
        return self.hours.next_open(now) if self.hours else now

    def joined(self, other: "Escalation | None") -> "Escalation":
        """One that stands for both. Where they differ, early is better than late."""
        if other is None:
            return self
        return Escalation(
            channels=sorted({*self.channels, *other.channels}),
            minutes=min(self.minutes, other.minutes),
            recipients=sorted({*self.recipients, *other.recipients}),
            hours=self.hours if self.hours == other.hours else None,
        )

    def with_renamed(self, old: str, new: str | None) -> "Escalation | None":
        channels = renamed(self.channels, old, new)
        return self.model_copy(update={"channels": channels}) if channels else None


def renamed(names: Iterable[str], old: str, new: str | None) -> list[str]:
    return sorted(filter(None, (new if name == old else name for name in names)))


def midnight(now: datetime, zone: ZoneInfo) -> datetime:
    """The start of the calendar day."""
    return datetime.combine(now.astimezone(zone).date(), time(), zone)
