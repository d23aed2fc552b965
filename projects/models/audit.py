from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from projects.models.people import Project

_VERBS = {
    "created": gettext_lazy("Created {kind}"),
    "changed": gettext_lazy("Changed {kind}"),
    "deleted": gettext_lazy("Deleted {kind}"),
}
_KINDS = {
    "project": pgettext_lazy("audit", "project"),
    "member": pgettext_lazy("audit", "member"),
    "group role": pgettext_lazy("audit", "group role"),
    "user": pgettext_lazy("audit", "user"),
    "token": pgettext_lazy("audit", "token"),
    "source": pgettext_lazy("audit", "source"),
    "grant": pgettext_lazy("audit", "grant"),
    "object": pgettext_lazy("audit", "object"),
    "partition": pgettext_lazy("audit", "partition"),
    "share": pgettext_lazy("audit", "share"),
    "upload": pgettext_lazy("audit", "upload"),
    "export": pgettext_lazy("audit", "export"),
    "comparison": pgettext_lazy("audit", "comparison"),
    "secret key": pgettext_lazy("audit", "secret key"),
    "template": pgettext_lazy("audit", "template"),
    "task": pgettext_lazy("audit", "task"),
    "channel": pgettext_lazy("audit", "channel"),
    "rule": pgettext_lazy("audit", "rule"),
    "watch": pgettext_lazy("audit", "watch"),
}


class AuditQuerySet(models.QuerySet["AuditEntry"]):
    def matching(self, text: str) -> Self:
        """By a username, or by part of a name or of an action as the reader sees it."""
        actions = self.order_by().values_list("action", flat=True).distinct()
        meant = [each for each in actions if text.casefold() in _label(each).casefold()]
        return self.filter(Q(actor=text) | Q(name__icontains=text) | Q(action__in=meant))


class AuditEntry(models.Model):
    """One change. It holds names and not links, so that it outlives what it describes."""

    # Null for a change to the site.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="audit_entries")
    at = models.DateTimeField()
    # Empty when Weir itself or a command on the server made the change.
    actor = models.CharField(max_length=150, blank=True)
    action = models.CharField(max_length=100)
    # The kind of thing and its id, such as rule:12.
    subject = models.CharField(max_length=100, blank=True, db_index=True)
    name = models.TextField(blank=True)
    # The old and the new value of each key that changed.
    differences = models.JSONField(default=dict)

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "-id"])]

    @property
    def action_label(self) -> str:
        return _label(self.action)


def _label(action: str) -> str:
    verb, _space, kind = action.partition(" ")
    if verb in _VERBS:
        return _VERBS[verb].format(kind=_KINDS.get(kind, kind))
    return capfirst(_(action))
