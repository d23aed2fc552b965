"""What the alerts need to know of which table feeds which, and how they ask for it."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, cast

from django.dispatch import Signal

from projects.models import Project

# Sent with `project` and `may_be_kept`. Its one receiver returns that project's Lineage.
wanted = Signal()


class Lineage(Protocol):
    """It is false if it has no node for any subject. What a node is, only it knows."""

    def node(self, subject: str) -> Hashable | None: ...

    def linked(self, nodes: Collection[Any]) -> Collection[Hashable]: ...

    def subjects_above(self, nodes: Collection[Any]) -> Collection[str]: ...

    def furthest_upstream(self, failing: Sequence[Any]) -> Mapping[Any, Hashable]: ...

    def affected(self, node: Any) -> Sequence[str]: ...

    def being_checked(self) -> Iterable[Hashable]: ...


def lineage_of(project: Project, *, may_be_kept: bool) -> Lineage:
    """One that was kept from an earlier call can be some seconds old."""
    return cast("Lineage", wanted.send(None, project=project, may_be_kept=may_be_kept)[0][1])
