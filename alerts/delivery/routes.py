"""Who gets a message: from channels and recipients to the places where it is delivered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from django.utils.translation import gettext as _

from alerts.incidents.policies import Escalation
from alerts.models import Channel
from projects.models import Project, User


@dataclass(frozen=True)
class Route:
    channel: Channel
    recipient: str = ""
    user: User | None = None
    # Why nothing can be sent this way. It goes into the channel's log.
    problem: str = ""
    # The ids of the other channels that reach this number, for when this one fails.
    fallbacks: Sequence[int] = ()

    @property
    def key(self) -> str:
        """A person has one for email and one for SMS, whichever channel names them."""
        return self.recipient.lower() or f"channel {self.channel.pk} {self.problem}".strip()

    def __str__(self) -> str:
        if not self.recipient:
            return str(self.channel)
        return _("{user} by {channel}").format(
            user=self.user or self.recipient, channel=self.channel.label
        )


class Directory:
    """A project's people and channels, read once."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def people(self) -> dict[str, User]:
        return {user.username: user for user in self.project.people()}

    @cached_property
    def channels(self) -> dict[int, Channel]:
        return self.project.channels.in_bulk()

    @cached_property
    def _to_members(self) -> Channel:
        return Channel.to_members(self.project)

    def routes(
        self, channels: Iterable[Channel], recipients: Sequence[str], emails: Sequence[str] = ()
    ) -> list[Route]:
        """Recipients always get an email, and an SMS if there is a channel for that."""
        found = self._by_key([*([self._to_members] if recipients else []), *channels], recipients)
        for address in emails:
            found.setdefault(address.lower(), Route(self._to_members, address))
        return list(found.values())

    def escalation_channels(self, escalation: Escalation) -> list[Channel]:
        return [each for each in self.channels.values() if each.name in escalation.channels]

    def escalation_routes(self, escalation: Escalation) -> list[Route]:
        """The recipients have had their email."""
        channels = self.escalation_channels(escalation)
        return list(self._by_key(channels, escalation.recipients).values())

    def _by_key(self, channels: Iterable[Channel], recipients: Sequence[str]) -> dict[str, Route]:
        found: dict[str, Route] = {}
        for channel in channels:
            for route in self.routes_of(channel, recipients):
                first = found.setdefault(route.key, route)
                if first is not route:
                    found[route.key] = merged([first, route])
        return found

    def routes_of(self, channel: Channel, recipients: Sequence[str]) -> Iterator[Route]:
        reaches = channel.transport_class.reaches
        if reaches is None:
            yield Route(channel)
            return
        if reaches == "phone" or channel.is_built_in:
            yield from (
                to_member(channel, name, self.people.get(name), reaches) for name in recipients
            )
        yield from (Route(channel, address) for address in channel.addresses)
        if not (recipients or channel.addresses):
            yield Route(channel, problem=_("There is no recipient to send it to."))


def merged(routes: Sequence[Route]) -> Route:
    """The first of several with one key. All email goes through one server, so has no fallback."""
    first = routes[0]
    if len(routes) == 1 or first.channel.transport_class.reaches != "phone":
        return first
    ids = dict.fromkeys(pk for each in routes for pk in [each.channel.pk, *each.fallbacks])
    return replace(first, fallbacks=list(ids)[1:])


def to_member(channel: Channel, name: str, member: User | None, field: str) -> Route:
    if member is None:
        return Route(channel, problem=_("{name} is not a member of the project.").format(name=name))
    address = getattr(member, field)
    unset = _("{name} has set no email.") if field == "email" else _("{name} has set no phone.")
    return Route(channel, address, member, "" if address else unset.format(name=name))
