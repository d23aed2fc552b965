from typing import Self

import pydantic
from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.channels.kinds import ALL_KINDS, MEMBERS
from alerts.channels.kinds.base import Transport
from projects.models import Project
from projects.store.encryption import seal, unseal
from projects.store.references import SecretReferenceError, resolve


class ChannelQuerySet(models.QuerySet["Channel"]):
    def nameable(self) -> Self:
        """Those that a rule can pick."""
        return self.exclude(kind=MEMBERS)


class Channel(models.Model):
    MEMBERS_NAME = gettext_noop("Email to members")

    project = models.ForeignKey(Project, models.CASCADE, related_name="channels")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20)
    sealed_settings = models.TextField()
    # The settings that name a variable or a file, each with what it names.
    references = models.JSONField(default=dict, blank=True)
    # Both follow from the settings, and are kept apart so that only sending opens a secret.
    destination = models.TextField()
    addresses = models.JSONField(default=list)

    # Since when every attempt has failed, and why the last one did.
    troubled_since = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    # The trouble has lasted, or has cost a message.
    is_failing = models.BooleanField(default=False)
    reported_at = models.DateTimeField(null=True)
    # From the receiver's Retry-After.
    paused_until = models.DateTimeField(null=True)
    # When its latest attempts ended, in ISO form, if its provider has a rate limit.
    attempt_times = models.JSONField(default=list)

    objects = ChannelQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("project", "name", name="one_channel_per_name")]

    def __str__(self) -> str:
        return _(self.name) if self.is_built_in else self.name

    def get_absolute_url(self) -> str:
        return self.project.url_of("channel", self.pk)

    @classmethod
    def to_members(cls, project: Project) -> "Channel":
        """It carries, and logs, the email to rules' recipients."""
        destination = ALL_KINDS[MEMBERS]().destination
        made = {"name": cls.MEMBERS_NAME, "destination": destination, "sealed_settings": seal({})}
        return cls.objects.get_or_create(project=project, kind=MEMBERS, defaults=made)[0]

    @property
    def is_built_in(self) -> bool:
        return self.kind == MEMBERS

    @property
    def transport_class(self) -> type[Transport]:
        return ALL_KINDS[self.kind]

    @property
    def label(self) -> str:
        return _(self.transport_class.label)

    @property
    def obstacle(self) -> str:
        return self.transport_class.obstacle()

    @property
    def goes_to(self) -> str:
        """Its destination. That of the built-in one is a phrase, in the reader's language."""
        return self.transport().destination if self.is_built_in else self.destination

    @property
    def has_challenge(self) -> bool:
        return self.transport_class.has_challenge

    @property
    def tracks_incidents(self) -> bool:
        return self.transport_class.tracks_incidents

    def transport(self) -> Transport:
        """Raises WrongKeyError or SecretReferenceError if a secret cannot be had."""
        settings = {} if self.is_built_in else unseal(self.sealed_settings)
        secrets = {name: resolve(reference) for name, reference in self.references.items()}
        try:
            return self.transport_class.model_validate(settings | secrets)
        except pydantic.ValidationError:
            if not secrets:
                raise
            problem = _("The secret's variable or file holds a value that this channel cannot use.")
            raise SecretReferenceError(problem) from None
