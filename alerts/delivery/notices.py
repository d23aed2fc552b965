"""What a message says, whichever channel carries it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel

Kind = Literal["alarm", "ack", "recovery", "dismissal", "notice", "test"]

KIND_NAMES = {
    "alarm": gettext_lazy("alarm"),
    "ack": gettext_lazy("acknowledgement"),
    "recovery": gettext_lazy("recovery"),
    "dismissal": gettext_lazy("dismissal"),
    "notice": gettext_lazy("notice"),
    "test": gettext_lazy("test"),
}
_SEVERAL = {
    "alarm": gettext_lazy("{count} alarms on {where}"),
    "recovery": gettext_lazy("{count} recoveries on {where}"),
    "dismissal": gettext_lazy("{count} dismissals on {where}"),
    "notice": gettext_lazy("{count} notices on {where}"),
    "test": gettext_lazy("{count} tests on {where}"),
}


class Facts(BaseModel, frozen=True):
    """An alarm's content in a few words each, for a channel that has no room for sentences."""

    partition: str
    value: str
    alarms_when: str
    # The task and date that it blocks, if any.
    blocked: str


class Notice(BaseModel, frozen=True):
    """What a message says about one incident or event."""

    kind: Kind
    name: str
    target: str
    # The target's source, where its name alone does not tell it from another.
    source: str = ""
    content: str
    # Only for sending: those who read the delivery log may not be data viewers.
    content_with_rows: str = ""
    facts: Facts | None = None
    # The page of the thing that is watched, and of the result that this is about.
    subject_url: str
    result_url: str
    owners: list[str] = []
    # In the project's zone.
    event_time: datetime
    # The business time that it is about, in ISO form, if it has one.
    date: str = ""
    # These two are set as it is sent. Whether it follows the alarm on a table upstream of its own,
    # or else the table upstream that fails too, which the message has no alarm for.
    is_folded: bool = False
    upstream: str = ""

    def with_rows(self) -> "Notice":
        return self.model_copy(update={"content": self.content_with_rows or self.content})

    @property
    def time_label(self) -> str:
        return f"{self.event_time:%Y-%m-%d %H:%M %z}"

    @property
    def place(self) -> str:
        return with_source(self.target, self.source)

    @property
    def title(self) -> str:
        words = _("{name} on {target} (downstream)") if self.is_folded else _("{name} on {target}")
        return one_line(words.format(name=self.name, target=self.place))


@dataclass(frozen=True, kw_only=True)
class TrackedIncident:
    """An incident, for a receiver that keeps its own record of it."""

    id: int
    # Unlike the id, it is not also that of an incident on another site.
    key: str
    url: str
    priority: str


@dataclass(frozen=True, kw_only=True)
class Message:
    """Notices of one kind, on their way to one recipient."""

    # The same for every retry.
    id: str
    project: str
    notices: Sequence[Notice]
    # An email address or a phone number. Empty for a channel that has only its URL.
    recipient: str
    # The project's incidents.
    inbox_url: str
    # Empty if there is nothing that this recipient may acknowledge.
    ack_url: str
    # What follows /m/ in a short link to what the message is about.
    code: str = ""
    # Only for a channel that tracks incidents.
    incident: TrackedIncident | None = None

    @property
    def kind(self) -> Kind:
        return self.notices[0].kind

    @property
    def headline(self) -> str:
        leading = [notice for notice in self.notices if not notice.is_folded]
        summary = self._summary(leading)
        if folded := len(self.notices) - len(leading):
            summary = _("{alarms}, and {count} more downstream").format(
                alarms=summary, count=folded
            )
        elif leading[0].upstream and len({notice.upstream for notice in leading}) == 1:
            words = _("{alarms}, downstream of {table}")
            summary = words.format(alarms=summary, table=leading[0].upstream)
        return one_line(f"[{self.project}] {summary}")

    def _summary(self, notices: Sequence[Notice]) -> str:
        if len(notices) == 1:
            kind = KIND_NAMES[self.kind].capitalize()
            return _("{kind}: {title}").format(kind=kind, title=notices[0].title)
        targets = list(dict.fromkeys(notice.place for notice in notices))
        where = targets[0] if len(targets) == 1 else _("{count} objects").format(count=len(targets))
        return _SEVERAL[self.kind].format(count=len(notices), where=where)

    def as_text(self, max_bytes: int) -> str:
        """As many notices as fit. Links are never cut."""
        head = shortened(self.headline, max_bytes // 5)
        ack = _("Acknowledge: {url}").format(url=self.ack_url) if self.ack_url else ""
        room = max_bytes - _size(head, ack, self.rest(0))
        parts: list[str] = []
        for notice in self.notices:
            words = self.words(notice)
            if not parts:
                words = shortened(words, room - _size(notice.result_url) - 2)
            part = f"{words}\n{notice.result_url}"
            if (room := room - _size(part)) < 0 and parts:
                break
            parts.append(part)
        return "\n\n".join(filter(None, [head, *parts, self.rest(len(parts)), ack]))

    def words(self, notice: Notice) -> str:
        """A lone notice's title is in the headline already."""
        return f"{notice.title}: {notice.content}" if len(self.notices) > 1 else notice.content

    def rest(self, shown: int) -> str:
        left = len(self.notices) - shown
        return _("And {more} more: {url}").format(more=left, url=self.inbox_url) if left > 0 else ""

    def last_links(self, shown: int) -> list[tuple[str, str]]:
        """Each with its label: to the notices that are not shown, and to acknowledge."""
        more = len(self.notices) - shown
        rest = [(_("And {more} more").format(more=more), self.inbox_url)] if more else []
        return rest + ([(_("Acknowledge"), self.ack_url)] if self.ack_url else [])


def with_source(target: str, source: str) -> str:
    return f"{target} ({source})" if source else target


def one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def shortened(text: str, max_bytes: int) -> str:
    if len(text.encode()) <= max_bytes:
        return text
    return text.encode()[: max(max_bytes - 3, 0)].decode(errors="ignore") + "..."


def _size(*paragraphs: str) -> int:
    return sum(len(each.encode()) + 2 for each in paragraphs)
