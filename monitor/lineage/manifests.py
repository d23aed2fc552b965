"""The lineage in a dbt manifest, and what applying it would change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from checks.importers.dbt.manifest import Exposure, Manifest, Node
from checks.importers.dbt.project import DbtFile
from checks.importers.imported import ImportedFile
from checks.rules.model import DataObject
from monitor.models import LineageNode, MonitoredObject
from projects.audit import audit
from projects.models import Project
from projects.store import bulk
from projects.store.storable import storable

_NAMES_SHOWN = 10
_MAX_WORDS_LENGTH, _MAX_URL_LENGTH = 200, 2000


@dataclass(frozen=True)
class Update:
    """The nodes that take the place of those from the same dbt project."""

    # Their project, source and origin.
    place: dict[str, Any]
    nodes: Sequence[LineageNode]
    label: str
    is_new: bool
    differences: dict[str, list[Any]]

    def save(self) -> None:
        LineageNode.objects.filter(**self.place).delete()
        bulk.save(self.nodes)
        action = gettext_noop("imported the lineage of")
        audit.note(action, self.place["project"], self.place["origin"])


def update_from(
    project: Project,
    file: ImportedFile | None,
    matched: Iterable[tuple[DataObject, MonitoredObject]],
) -> Update | None:
    """None unless it is a manifest, and its lineage is not the one that is stored."""
    if not isinstance(file, DbtFile):
        return None
    place = {"project": project, "source": file.source, "origin": file.origin}
    new = storable(dict(_nodes(file.manifest, _own_database(matched))))
    stored = LineageNode.objects.filter(**place).values_list("name", "parents", "exposure")
    old = {name: [parents, exposure] for name, parents, exposure in stored}
    if not (changed := sorted(name for name in old | new if old.get(name) != new.get(name))):
        return None
    return Update(
        place,
        [LineageNode(name=n, parents=p, exposure=e, **place) for n, (p, e) in new.items()],
        _("the lineage of {name}").format(name=file.manifest.project),
        is_new=not old,
        differences=_differences(old, new, changed[:_NAMES_SHOWN]) if old else {},
    )


def _differences(old: dict[str, Any], new: dict[str, Any], names: list[str]) -> dict[str, Any]:
    def said(node: list[Any] | None) -> str | None:
        return ", ".join(filter(None, [*node[0], *(node[1] or {}).values()])) if node else None

    return {name: [said(old.get(name)), said(new.get(name))] for name in names}


def _own_database(matched: Iterable[tuple[DataObject, MonitoredObject]]) -> str:
    """How a manifest of several databases starts the names that the source knows without it."""
    for entry, monitored in matched:
        database, dot, rest = (entry.table or "").partition(".")
        if "." in rest and rest.casefold() == monitored.full_name.casefold():
            return database + dot
    return ""


def _nodes(manifest: Manifest, own_database: str) -> Iterator[tuple[str, list[Any]]]:
    """By name, the tables that each reads, and what is known of it if it is an exposure."""

    def name_of(node: Node) -> str:
        return (manifest.table(node) or "").removeprefix(own_database)

    for node in manifest.by_id.values():
        if node.has_table and node.config.enabled and (read := manifest.tables_read(node)):
            yield name_of(node), [sorted(set(map(name_of, read))), None]
    for exposure in manifest.exposures.values():
        if read := manifest.tables_read(exposure):
            yield exposure.unique_id, [sorted(set(map(name_of, read))), _described(exposure)]


def _described(exposure: Exposure) -> dict[str, str]:
    email, url = exposure.owner.email, (exposure.url or "").strip()
    owner = exposure.owner.name or (", ".join(email) if isinstance(email, list) else email)
    words = {"name": exposure.label or exposure.name, "type": exposure.type, "owner": owner or ""}
    is_link = url.lower().startswith(("http://", "https://")) and len(url) <= _MAX_URL_LENGTH
    return {key: text[:_MAX_WORDS_LENGTH] for key, text in words.items()} | {"url": url * is_link}
