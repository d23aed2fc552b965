"""Who is notified: a rule's channels and recipients, within its alert hours."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Min
from django.db.models.fields.json import KT
from django.utils.translation import gettext as _

from alerts.channels.kinds import MEMBERS
from alerts.delivery.routes import to_member
from alerts.incidents import incidents
from alerts.incidents.incidents import Audience, Event, Source
from alerts.incidents.policies import Escalation, Hours
from alerts.models import Channel
from checks.base.errors import suggestion
from checks.rules.hours import parse_hours
from checks.rules.model import Inherited
from monitor.models.rules import Rule, RuleQuerySet
from projects.models import Project


def channel_ids(project: Project, names: Iterable[str], key: str = "notify") -> dict[str, int]:
    known = dict(project.channels.nameable().values_list("name", "id"))
    for name in names:
        if name not in known:
            problem = _("{project} has no channel '{name}'.{hint}").format(
                project=project, name=name, hint=suggestion(name, known)
            )
            raise ValidationError({key: problem})
    return known


def require_channels(project: Project, settings: Collection[Inherited]) -> None:
    for key in ("notify", "escalate_to"):
        if names := {name for each in settings for name in getattr(each, key)}:
            channel_ids(project, sorted(names), key)


def require_members(project: Project, usernames: Iterable[str]) -> None:
    known = set(project.people().values_list("username", flat=True))
    if strangers := sorted(set(usernames) - known):
        problem = _("'{name}' is not a member of {project}.{hint}").format(
            name=strangers[0], project=project, hint=suggestion(strangers[0], known)
        )
        raise ValidationError({"recipients": problem})


def announce(
    project: Project,
    rules: RuleQuerySet,
    now: datetime,
    others: Iterable[Channel] = (),
    **news: Any,
) -> None:
    """Notify these rules' audiences and the other channels. `news` has an Event's fields."""
    found = list(rules.whole())
    owners = list(dict.fromkeys(name for rule in found for name in rule.owners))
    audiences = [_audience(rule) for rule in found]
    event = Event(channels=list(others), owners=owners, audiences=audiences, **news)
    incidents.announce(project, event, now)


def unreached(project: Project, rules: Iterable[Rule]) -> list[tuple[Rule, str]]:
    """The rules that name channels or recipients and can reach none of them, each with why."""
    people = {user.username: user for user in project.people()}
    members = Channel(kind=MEMBERS)
    found = []
    for rule in rules:
        problems = [channel.obstacle for channel in rule.channels.all()] + [
            to_member(members, name, people.get(name), "email").problem or members.obstacle
            for name in rule.recipients
        ]
        if problems and all(problems):
            found.append((rule, " ".join(dict.fromkeys(problems))))
    return found


def all_unreached(project: Project) -> list[tuple[Rule, str]]:
    """The same for a project. One rule stands for all that have its recipients and channels."""
    working = [each for each in project.channels.all() if not each.obstacle]
    rules = Rule.objects.filter(object__project=project, suspended=False)
    doubtful = rules.exclude(channels__in=working).order_by()
    audiences = doubtful.values("channels", people=KT("definition__recipients"))
    firsts = [each["first"] for each in audiences.annotate(first=Min("pk"))]
    return unreached(project, Rule.objects.whole().filter(pk__in=firsts))


def source_named(name: str) -> Source:
    return Source(f"source:{name}", name)


def sources_of(rule: Rule) -> list[Source]:
    names = [rule.object.source, rule.definition.get("against", {}).get("source")]
    return [source_named(name) for name in dict.fromkeys(filter(None, names))]


def hours_of(rule: Rule) -> Hours | None:
    if not (text := rule.definition.get("alert_hours")):
        return None
    start, end, zone = parse_hours(text)
    return Hours(start=start, end=end, zone=zone or rule.object.project.timezone)


def escalation_of(rule: Rule) -> Escalation | None:
    if not (channels := rule.definition.get("escalate_to")):
        return None
    usual = Inherited.model_fields["escalate_after_minutes"].default
    return Escalation(
        channels=channels,
        minutes=rule.definition.get("escalate_after_minutes", usual),
        recipients=rule.recipients,
        hours=hours_of(rule),
    )


def _audience(rule: Rule) -> Audience:
    return Audience(
        channels=list(rule.channels.all()),
        recipients=rule.recipients,
        hours=hours_of(rule),
        scopes=[rule.subject, rule.object.subject, *(each.subject for each in sources_of(rule))],
    )
