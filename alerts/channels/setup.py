"""Saving channels, and trying them out."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.channels.errors import DeliveryError
from alerts.channels.kinds import KINDS
from alerts.channels.kinds.base import Transport
from alerts.delivery import outbox
from alerts.delivery.notices import Notice
from alerts.delivery.outbox import Notification
from alerts.delivery.routes import Directory
from alerts.incidents import escalations
from alerts.locking import locked
from alerts.models import Channel, Delivery
from projects.audit import audit
from projects.models import Project, User
from projects.people.accounts import public_url
from projects.store.encryption import WrongKeyError, seal, unseal
from projects.store.references import SecretReferenceError, resolve
from projects.web.languages import use_language
from projects.web.validation import refusing, validated

# A stored secret is for the place that it was entered for.
_PLACE = "base_url"

# Sent with `project`, `old` and `new`, in the transaction that renames a channel. One that is
# deleted has None for its new name.
renamed = Signal()


def save_channel(
    channel: Channel, changes: dict[str, Any], now: datetime, *, by_site_admin: bool = False
) -> dict[str, str]:
    """Settings that are not given stay, and null unsets one. Changed ones are verified first.

    It gives the secrets that are new, which are never shown again.
    """
    refuse_built_in(channel)
    if channel.kind not in KINDS:
        raise ValidationError({"kind": _("Use one of {kinds}.").format(kinds=", ".join(KINDS))})
    others = channel.project.channels.exclude(pk=channel.pk)
    if channel.name == Channel.MEMBERS_NAME or others.filter(name=channel.name).exists():
        raise ValidationError({"name": _("Another channel has this name.")})
    before = stored_settings(channel)
    merged = {key: value for key, value in (before | changes).items() if value is not None}
    unchanged = before.keys() - changes.keys()
    references = {name: text for name, text in channel.references.items() if name in unchanged}
    references |= KINDS[channel.kind].references_in(changes)
    if not (by_site_admin or references.items() <= channel.references.items()):
        raise ValidationError(_("Only a site admin can make a secret name a variable or a file."))
    transport = validated(KINDS[channel.kind], merged | _secrets_named(references))
    settings = transport.model_dump(mode="json") | references
    # Any other setting may decide where the secret is sent.
    if references and settings != before and not by_site_admin:
        raise ValidationError(
            _("Only a site admin can change a channel whose secret names a variable or a file.")
        )
    kept = [name for name in transport.secret_names() if name not in changes]
    if kept and before.get(_PLACE, settings.get(_PLACE)) != settings.get(_PLACE):
        problem = _("Enter it again, as the base URL has changed.")
        raise ValidationError(dict.fromkeys(kept, problem))
    if settings != before:
        _verify(channel, transport, now)
        channel.paused_until = None
    channel.sealed_settings, channel.references = seal(settings), references
    with use_language(channel.project.language):
        channel.destination, channel.addresses = transport.destination, list(transport.addresses)
    with transaction.atomic():
        former = Channel.objects.filter(pk=channel.pk).values_list("name", flat=True).first()
        if former not in (None, channel.name):
            _rename(channel.project, str(former), channel.name)
        channel.save()
    outbox.hurry(channel.deliveries.all(), now)
    return {key: new for key, new in transport.shown_once().items() if new != before.get(key)}


def verify(channel: Channel, now: datetime) -> None:
    if not channel.has_challenge:
        raise ValidationError(_("This kind of channel has no challenge. Send a test instead."))
    with refusing(WrongKeyError, SecretReferenceError):
        _verify(channel, channel.transport(), now)


def delete_channel(channel: Channel) -> None:
    refuse_built_in(channel)
    with transaction.atomic():
        _rename(channel.project, channel.name, None)
        with locked(channel.project):
            channel.delete()


def refuse_built_in(channel: Channel) -> None:
    if channel.is_built_in:
        raise ValidationError(_("This channel is built in, and cannot be changed or deleted."))


def stored_settings(channel: Channel) -> dict[str, Any]:
    """Empty under a wrong key, so that the settings can be entered again."""
    try:
        return dict(unseal(channel.sealed_settings))
    except WrongKeyError:
        return {}


def send_test(channel: Channel, user: User, now: datetime) -> Sequence[Delivery]:
    """A channel to people that has no addresses of its own writes to the user."""
    recipients = [] if channel.addresses else [user.username]
    routes = list(Directory(channel.project).routes_of(channel, recipients))
    if problem := routes[0].problem:
        raise ValidationError(_("The test would go to you, but {problem}").format(problem=problem))
    with locked(channel.project):
        audit.note(
            gettext_noop("sent a test to"), channel.project, channel, f"channel:{channel.pk}"
        )
        link = public_url(channel.get_absolute_url())
        notice = Notice(
            kind="test",
            name=_("test message"),
            target=str(channel),
            content=_("This channel works."),
            subject_url=link,
            result_url=link,
            event_time=now.astimezone(channel.project.zone),
        )
        return outbox.queue([Notification(route, notice) for route in routes], now)


def _rename(project: Project, old: str, new: str | None) -> None:
    renamed.send(None, project=project, old=old, new=new)
    with locked(project):
        escalations.rename_channel(project, old, new)


def _secrets_named(references: dict[str, str]) -> dict[str, str]:
    secrets = {}
    for name, reference in references.items():
        with refusing(SecretReferenceError, on=name):
            secrets[name] = resolve(reference)
    return secrets


def _verify(channel: Channel, transport: Transport, now: datetime) -> None:
    with refusing(DeliveryError, on="url"):
        transport.verify(now.astimezone(channel.project.zone))
