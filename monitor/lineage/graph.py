"""A project's lineage in memory. A table is one node, however many objects monitor it."""

import time
from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, Literal

from django.db.models import Count, Max
from django.db.models.fields.json import KT

from alerts.delivery.notices import with_source
from checks.importers.imported import STANDS_FOR
from monitor.models import MonitoredObject, Run
from projects.models import Project

Kind = Literal["table", "query", "exposure"]

# For so long, `recent_graph` can miss that an object was renamed.
_KEPT_SECONDS = 10
_FEW_RUNS = 20


@dataclass(eq=False, slots=True)
class Node:
    kind: Kind
    source: str
    name: str
    # The ids of the objects that monitor it.
    objects: list[int] = field(default_factory=list)
    exposure: Mapping[str, str] | None = None
    parents: list["Node"] = field(default_factory=list, repr=False)
    children: list["Node"] = field(default_factory=list, repr=False)

    def __str__(self) -> str:
        return with_source(self.name, self.exposure["type"] if self.exposure else "")

    def link(self, parents: Sequence["Node"]) -> None:
        """Both dbt and a view's definition may tell of one link."""
        known = {self, *self.parents}
        for parent in dict.fromkeys(parents):
            if parent not in known:
                self.parents.append(parent)
                parent.children.append(self)

    @property
    def schema(self) -> str:
        """All that comes before a table's own name."""
        is_plain = self.kind == "table" and not {'"', "/"} & set(self.name)
        return self.name.rpartition(".")[0] if is_plain else ""

    @property
    def short_name(self) -> str:
        return self.name.removeprefix(f"{self.schema}.")


def steps_from(
    starts: Iterable[Node], way: Literal["parents", "children"], but: Collection[Node] = ()
) -> dict[Node, int]:
    """All that lies that way, nearest first. A start is among them only if one leads to it."""
    found: dict[Node, int] = {}
    waiting = deque((start, 0) for start in starts)
    while waiting:
        node, steps = waiting.popleft()
        for each in getattr(node, way):
            if each not in found and each not in but:
                found[each] = steps + 1
                waiting.append((each, steps + 1))
    return found


class Graph:
    """It is what `alerts.triage.lineage.Lineage` asks for."""

    def __init__(self, project: Project) -> None:
        self.project = project
        # dbt and the warehouse can spell one name in different letter cases.
        self._tables: dict[tuple[str, str], Node] = {}
        self._by_subject: dict[str, Node] = {}
        fields = "source", "name", "parents", "query", "exposure"
        if rows := list(project.lineage_nodes.order_by("pk").values_list(*fields)):
            self._add(rows)

    def _add(self, rows: Sequence[tuple[Any, ...]]) -> None:
        objects = self.project.monitored.annotate(table=KT(f"definition__labels__{STANDS_FOR}"))
        fields = "pk", "source", "name", "full_name", "table"
        described = list(objects.order_by("pk").values_list(*fields))
        stand_ins = {pk for pk, *_names, table in described if table}
        queries: dict[int, Node] = {}
        for source, name, parents, query, exposure in rows:
            if query in stand_ins:
                continue
            if query:
                node = queries[query] = Node("query", source, name)
            elif exposure:
                node = Node("exposure", source, exposure["name"], exposure=exposure)
            else:
                node = self._table(source, name)
            node.link([self._table(source, each) for each in parents])
        for pk, source, name, full_name, table in described:
            key = source, str(table or full_name or name).casefold()
            if found := queries.get(pk) or self._tables.get(key):
                found.name = found.name if table else full_name or name
                found.objects.append(pk)
                self._by_subject[MonitoredObject.subject_of(pk)] = found

    def _table(self, source: str, name: str) -> Node:
        if (key := (source, name.casefold())) not in self._tables:
            self._tables[key] = Node("table", source, name)
        return self._tables[key]

    def __bool__(self) -> bool:
        return bool(self._by_subject)

    def node(self, subject: str) -> Node | None:
        return self._by_subject.get(subject)

    def upstream(self, node: Node) -> dict[Node, int]:
        return steps_from([node], "parents", but={node})

    def downstream(self, node: Node) -> dict[Node, int]:
        return steps_from([node], "children", but={node})

    def linked(self, nodes: Collection[Node]) -> set[Node]:
        """All that is upstream or downstream of any of them."""
        return {*steps_from(nodes, "parents"), *steps_from(nodes, "children")}

    def subjects_above(self, nodes: Collection[Node]) -> set[str]:
        """Of the objects that monitor them, or anything upstream."""
        above = {*nodes, *steps_from(nodes, "parents")}
        return {MonitoredObject.subject_of(pk) for node in above for pk in node.objects}

    def furthest_upstream(self, failing: Sequence[Node]) -> dict[Node, Node]:
        """For each node below one of these, the one with none of the others above it.

        Of several such, it is the first.
        """
        below = steps_from(failing, "children")
        roots: dict[Node, Node] = {}
        # Only in a circle does one that is below another become a root.
        for root in sorted(failing, key=below.__contains__):
            if root not in roots:
                roots[root] = root
                roots |= dict.fromkeys(steps_from([root], "children", but=roots), root)
        return {node: root for node, root in roots.items() if node is not root}

    def affected(self, node: Node) -> list[str]:
        """The names of the exposures downstream, and then of the tables."""
        below = self.downstream(node)
        return [str(each) for kind in ("exposure", "table") for each in below if each.kind == kind]

    def being_checked(self) -> Iterator[Node]:
        """Those with a run that has yet to end, and may alert.

        A few come first, since among thousands of runs the caller soon finds one that it awaits.
        """
        runs = self.project.runs.filter(dispatch_at__isnull=False, range=None)
        ids = runs.exclude(trigger=Run.Trigger.TRIAL).order_by().values_list("object", flat=True)
        subjects = map(MonitoredObject.subject_of, chain(ids[:_FEW_RUNS], ids.distinct()))
        return filter(None, map(self.node, subjects))


def recent_graph(project: Project) -> Graph:
    """For alarms, of which one late table can make thousands in a minute."""
    nodes = project.lineage_nodes.aggregate(Count("pk"), Max("pk"))
    if not nodes["pk__count"]:
        return Graph(project)
    objects = project.monitored.aggregate(Count("pk"), Max("pk"))
    version = *nodes.values(), *objects.values(), time.monotonic() // _KEPT_SECONDS
    return kept_graph(project, version)


@lru_cache(maxsize=8)
def kept_graph(project: Project, version: Hashable) -> Graph:
    return Graph(project)
