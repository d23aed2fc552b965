"""The nodes around an object, each with how its rules stand."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext_lazy

from monitor.lineage.graph import Graph, Node
from monitor.models import MonitoredObject
from monitor.overview.listing import with_counts
from projects.models import Project

# Each with its badge and label. A table that several objects monitor has the first that fits.
STATUSES = {
    "failing": ("alarm", gettext_lazy("Failing")),
    "unreadable": ("error", gettext_lazy("Cannot be read")),
    "passing": ("pass", gettext_lazy("None failing")),
    "not_run": (None, gettext_lazy("Not run")),
    "no_rules": (None, gettext_lazy("No rules")),
    "not_monitored": (None, gettext_lazy("Not monitored")),
}
_WORST_FIRST = list(STATUSES)


@dataclass(frozen=True, eq=False)
class Related:
    node: Node
    # How many steps away it is.
    distance: int
    # None for an exposure.
    status: str | None
    object: int | None
    # Its object's page, or an exposure's own address.
    url: str

    @property
    def badge(self) -> tuple[Any, Any]:
        return STATUSES[self.status or "not_monitored"]

    @property
    def is_in_trouble(self) -> bool:
        return self.status in ("failing", "unreadable")


@dataclass(frozen=True)
class Surroundings:
    own: Related
    # Each has the nearest first.
    upstream: list[Related]
    downstream: list[Related]

    @property
    def affected(self) -> list[Related]:
        """What is downstream: the exposures, then what fails too, and then the rest."""
        return sorted(self.downstream, key=lambda e: (bool(e.status), not e.is_in_trouble))


def surroundings(graph: Graph, subject: str) -> Surroundings | None:
    """None if nothing is known to feed the object, or to be fed by it."""
    if not (node := graph.node(subject)):
        return None
    above, below = graph.upstream(node), graph.downstream(node)
    statuses = _statuses(graph.project, [pk for n in (node, *above, *below) for pk in n.objects])
    objects_url = graph.project.url_of("objects")

    def related(node: Node, distance: int) -> Related:
        if node.exposure:
            return Related(node, distance, None, None, node.exposure["url"])
        known = [pk for pk in node.objects if pk in statuses]
        if not (pk := min(known, key=lambda each: _WORST_FIRST.index(statuses[each]), default=0)):
            return Related(node, distance, "not_monitored", None, "")
        return Related(node, distance, statuses[pk], pk, f"{objects_url}{pk}/")

    def listed(distances: Mapping[Node, int]) -> list[Related]:
        return [
            related(n, distances[n])
            for n in sorted(distances, key=lambda n: (distances[n], n.name))
        ]

    return Surroundings(related(node, 0), listed(above), listed(below))


def _statuses(project: Project, ids: list[int]) -> dict[int, str]:
    objects: Any = with_counts(MonitoredObject.objects.filter(project=project, pk__in=ids))
    rows = objects.order_by().values_list("pk", "failing", "problem", "judged", "rule_count")
    return {
        pk: next(status for status, fits in zip(STATUSES, [*facts, True], strict=False) if fits)
        for pk, *facts in rows
    }
