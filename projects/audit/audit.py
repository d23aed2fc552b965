"""The audit log.

A watched model's changes are logged key by key, and other actions are given to `note`. A request
that changes the store and does neither is logged by its path, so nothing is left out by mistake.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import Model, signals
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_noop

from projects.models import AuditEntry, Project, User
from projects.store.writes import after_each_write
from projects.web.languages import Handler, use_language

Row = TypeVar("Row", bound=Model)
State = dict[str, Any]

# These have a log of their own, or change nothing that was set up.
_UNLOGGED_URLS = {
    "tasks-gate",
    "forgot-password",
    "object-inspect",
    "objects-inspect",
    "source-test",
    "sources-test",
}
UNNAMED = gettext_noop("made a change at")


@dataclass(frozen=True)
class Secret:
    """A value of which the log says only that it changed."""

    value: Any = field(repr=False)


@dataclass
class _RequestLog:
    request: HttpRequest
    has_written: bool = False
    is_logged: bool = False
    # The ids of entries from before anyone was signed in.
    unsigned: list[int] = field(default_factory=list)

    def note_write(self) -> None:
        self.has_written = True


_current: ContextVar[_RequestLog | None] = ContextVar("request_log", default=None)


def differences(old: State, new: State) -> dict[str, list[Any]]:
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    return {key: [_shown(old.get(key)), _shown(new.get(key))] for key in changed}


def _shown(value: Any) -> Any:
    return "(secret)" if isinstance(value, Secret) else value


def change(project: Project | None, subject: str, name: str, old: State, new: State) -> AuditEntry:
    """An entry to `record`. A thing has an empty state before it is made and once it is deleted."""
    verb = "created" if not old else "changed" if new else "deleted"
    return AuditEntry(
        project=project,
        action=f"{verb} {subject.partition(':')[0]}",
        subject=subject,
        name=name,
        differences=differences(old, new),
    )


def record(entries: Iterable[AuditEntry]) -> None:
    """Log them in the name of the current request's user. No entries means it changed nothing."""
    current, entries = _current.get(), list(entries)
    actor = _username(current.request) if current else ""
    for entry in entries:
        entry.at, entry.actor = timezone.now(), entry.actor or actor
    AuditEntry.objects.bulk_create(entries)
    if current:
        current.is_logged = True
        current.unsigned += [entry.pk for entry in entries if not entry.actor]


def note(
    action: str, project: Project, name: object, subject: str = "", by: str = "", **details: Any
) -> None:
    record([of_action(action, project, name, subject, by, **details)])


def of_action(
    action: str, project: Project, name: object, subject: str = "", by: str = "", **details: Any
) -> AuditEntry:
    """An entry to `record`. `action` is marked with `gettext_noop`, and reads on into `name`."""
    entry = AuditEntry(project=project, actor=by[:150], action=action, subject=subject)
    entry.name, entry.differences = _named(name, project), differences({}, details)
    return entry


def expect_nothing() -> None:
    """The current request's writes change nothing, or are undone."""
    if current := _current.get():
        current.is_logged = True


def watch(
    model: type[Row],
    kind: str,
    state: Callable[[Row], State],
    project: Callable[[Row], Project | None] = lambda row: getattr(row, "project", None),
    name: Callable[[Row], object] = lambda row: row,
    along_with: tuple[type[Model], ...] = (),
) -> None:
    """A row with no project goes into the site's log.

    What is deleted with something else is not logged again, unless that is `along_with`.
    """

    def log(row: Row, old: State, new: State) -> None:
        if old == new:
            expect_nothing()
            return
        where = project(row)
        record([change(where, f"{kind}:{row.pk}", _named(name(row), where), old, new)])

    def before(instance: Row, **sent: Any) -> None:
        stored = instance.pk and model._default_manager.filter(pk=instance.pk).first()
        vars(instance)["_audited"] = state(stored) if stored else {}

    def after(instance: Row, **sent: Any) -> None:
        log(instance, vars(instance).pop("_audited"), state(instance))

    def deleting(instance: Row, origin: Any, **sent: Any) -> None:
        if getattr(origin, "model", type(origin)) in (model, *along_with):
            log(instance, state(instance), {})

    signals.pre_save.connect(before, model, weak=False)
    signals.post_save.connect(after, model, weak=False)
    signals.pre_delete.connect(deleting, model, weak=False)


def fields(*names: str) -> Callable[[Model], State]:
    return lambda row: {name: getattr(row, name) for name in names}


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD"):
            return get_response(request)
        current = _RequestLog(request)
        token = _current.set(current)
        try:
            with after_each_write(current.note_write):
                response = get_response(request)
            if current.has_written and not current.is_logged and response.status_code < 400:
                _log_by_path(request)
            if current.unsigned and (username := _username(request)):
                AuditEntry.objects.filter(pk__in=current.unsigned).update(actor=username)
        finally:
            _current.reset(token)
        return response

    return middleware


def _log_by_path(request: HttpRequest) -> None:
    match = request.resolver_match
    if match is None or not match.url_name or match.url_name in _UNLOGGED_URLS:
        return
    project = Project.objects.filter(name=match.kwargs.get("project")).first()
    # Outside a project, a path can be a signed link.
    name = request.path if project else match.route
    record([AuditEntry(project=project, action=UNNAMED, name=name)])


def note_sign_in(user: User, **sent: Any) -> None:
    record([AuditEntry(actor=user.username, action=gettext_noop("signed in"))])


def _username(request: HttpRequest) -> str:
    return getattr(getattr(request, "user", None), "username", "")


def _named(thing: object, project: Project | None) -> str:
    with use_language(project.language if project else settings.LANGUAGE_CODE):
        return str(thing)
