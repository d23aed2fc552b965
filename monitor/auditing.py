"""What the audit log says of sources, objects and channels. Rules and tasks log themselves."""

from contextlib import suppress
from operator import attrgetter

from alerts.models import Channel
from monitor.models import (
    DataExport,
    Grant,
    MonitoredObject,
    Partition,
    ProjectTemplate,
    SchemaComparison,
    Share,
    Source,
    Upload,
)
from projects.audit.audit import Secret, State, fields, watch
from projects.store.encryption import WrongKeyError, unseal

_LIMITS = fields(
    "kind",
    "location",
    "timeout_seconds",
    "max_runs",
    "functions",
    "allowed_parameters",
    "references",
)


def _opened(sealed: str) -> Secret:
    """Sealing the same secret again gives other text, which is no change."""
    with suppress(WrongKeyError):
        return Secret(unseal(sealed))
    return Secret(None)


def _channel(row: Channel) -> State:
    shown = fields("name", "kind", "destination", "references")
    return shown(row) | {"settings": _opened(row.sealed_settings)}


def watch_models() -> None:
    of_object = attrgetter("object.project")
    watch(Source, "source", lambda row: _LIMITS(row) | {"url": _opened(row.sealed_url)})
    watch(
        Partition, "partition", lambda row: {"object": str(row.object), **row.definition}, of_object
    )
    watch(Share, "share", lambda row: {"user": str(row.user)}, of_object, lambda row: row.object)
    watch(
        Grant,
        "grant",
        lambda row: {"schemas": row.schemas or "all", "writable": row.writable},
        along_with=(Source,),
    )
    watch(MonitoredObject, "object", lambda row: {"name": row.name, **row.spec})
    watch(DataExport, "export", lambda row: {"object": str(row.object), **row.destination})
    watch(
        Upload, "upload", lambda row: {"bytes": row.size_bytes, "at": row.uploaded_at.isoformat()}
    )
    watch(SchemaComparison, "comparison", fields("ignore", "keys"))
    watch(ProjectTemplate, "template", lambda row: row.spec)
    watch(Channel, "channel", _channel)
