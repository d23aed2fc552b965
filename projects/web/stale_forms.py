"""A form that was left open must not undo, unseen, what has been changed since."""

from dataclasses import dataclass

from django.http import HttpRequest

from projects.models import AuditEntry
from projects.web.pages import ids_in

_CHANGES_SHOWN = 10


@dataclass(frozen=True)
class Version:
    """What `forms/version.html` shows. The audit log tells when and how a thing has changed."""

    # The id of the newest change.
    number: int
    # Those that came after the form was drawn.
    missed: list[AuditEntry]


def is_current(request: HttpRequest, subject: str) -> bool:
    """Whether the subject is as the form found it. Call it for a GET too, to mark the form.

    If it is not, the form shows what has changed, and can then be sent again.
    """
    entries = AuditEntry.objects.filter(subject=subject, action__startswith="changed ")
    changes = list(entries[:_CHANGES_SHOWN])
    seen = ids_in(request.POST, "version")
    missed = [each for each in changes if seen and each.pk > seen[0]]
    vars(request)["version"] = Version(changes[0].pk if changes else 0, missed)
    return not missed
