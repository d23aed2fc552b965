"""What the alerts need to know of which table feeds which, and how they ask for it."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, Protocol, cast

from django.dispatch import Signal

from projects.models import Project

# Sent with `project`. Its one receiver returns that project's Lineage.
wanted = Signal()


class Lineage(Protocol):
    """It is false if it has no node for any subject. What a node is, only it knows."""

    def node(self, subject: str) -> Hashable | None: ...

    def upstream(self, node: Any) -> Collection[Hashable]: ...

    def downstream(self, node: Any) -> Collection[Hashable]: ...

    def furthest_upstream(self, failing: Sequence[Any]) -> Mapping[Any, Hashable]: ...

    def affected(self, node: Any) -> Sequence[str]: ...

    @property
    def being_checked(self) -> Collection[Hashable]: ...


def lineage_of(project: Project) -> Lineage:
    return cast("Lineage", wanted.send(None, project=project)[0][1])
