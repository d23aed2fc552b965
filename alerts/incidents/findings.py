"""What the rest of Weir reports to the alerts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from django.utils.translation import gettext as _

from alerts.incidents.policies import Escalation, Hours, Policy
from alerts.models import Channel, Severity


@dataclass(frozen=True)
class Block:
    """A task that may not go on for a business date."""

    task: str
    date: str
    is_new: bool = True

    def __str__(self) -> str:
        return _("the task {task} for {date}").format(task=self.task, date=self.date)


@dataclass(frozen=True)
class Source:
    subject: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """How one subject did on one partition."""

    subject: str
    # Subjects that hold this one, such as its table. Its sources do too.
    within: Sequence[str] = ()
    sources: Sequence[Source] = ()
    name: str
    target: str
    # The target's source, where its name alone does not tell it from another.
    source: str = ""
    is_strong: bool = False
    # Empty for a whole table.
    partition: str
    # The business time, in ISO form. A re-check asks for it, to read the same rows.
    date: str = ""
    is_recheck: bool = False
    # Whether the partition's period had yet to end.
    is_early: bool = False
    # NONE for a pass.
    severity: Severity
    message: str
    # Sent in its place if the project allows the contents of rows in alerts, and never shown.
    message_with_rows: str = ""
    # Whether it fails in a way that it did not before, which is sent as a new failure is.
    is_worse: bool = False
    # For a pass: a failure of this date or an earlier one goes on, as what it found is still so.
    keeps_failures_until: str = ""
    # What was measured, and against what, in a few words each.
    value: str = ""
    alarms_when: str = ""
    subject_path: str
    result_path: str
    owners: Sequence[str]
    channels: Sequence[Channel]
    # Members, by username.
    recipients: Sequence[str] = ()
    policy: Policy = field(default_factory=Policy)
    escalation: Escalation | None = None
    block: Block | None = None
    # The source that could not be reached, if that is why it fails.
    down: Source | None = None

    @property
    def fails(self) -> bool:
        return self.severity != Severity.NONE

    @property
    def blocks(self) -> Block | None:
        """What this failure has newly blocked. That is always announced."""
        return self.block if self.block and self.block.is_new else None

    @property
    def scopes(self) -> list[str]:
        return [self.subject, *self.within, *(source.subject for source in self.sources)]

    @property
    def summary(self) -> str:
        return ": ".join(filter(None, [self.partition, self.message]))


@dataclass(frozen=True, kw_only=True)
class Audience:
    """Who is notified about one subject, and when."""

    channels: Sequence[Channel]
    recipients: Sequence[str]
    hours: Hours | None
    # The subject and all that it lies within.
    scopes: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something other than a rule's result. It is sent once, and opens no incident."""

    kind: Literal["alarm", "notice"]
    # They read as "NAME on TARGET", such as "gate not called" on "load_orders".
    name: str
    target: str
    content: str
    # As a finding's `message_with_rows`.
    content_with_rows: str = ""
    # The page that says more.
    path: str
    owners: Sequence[str] = ()
    channels: Sequence[Channel] = ()
    # Members, by username.
    recipients: Sequence[str] = ()
    # Addresses that need not be members'.
    emails: Sequence[str] = ()
    # Of the subjects that it is about. Each is notified within its own alert hours.
    audiences: Sequence[Audience] = ()
    # If so, a silenced subject's audience is left out. If all are silenced, nothing is sent.
    can_be_silenced: bool = False
