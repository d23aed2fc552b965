"""Where each box and line of an object's lineage stands. Data flows from left to right."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from monitor.lineage.graph import Node
from monitor.lineage.statuses import Related, Surroundings

# On each side. The lists below the drawing have the rest.
MOST_DRAWN = 24
BOX_WIDTH, BOX_HEIGHT = 168, 80
_COLUMN_GAP, _ROW_GAP, _MARGIN = 40, 12, 8

# A box, or the place where a line from that box passes through a column.
_Slot = Hashable


@dataclass(frozen=True)
class Box:
    shows: Related
    x: int
    y: int


@dataclass(frozen=True)
class Line:
    path: str
    # Whether it leaves a table that fails.
    is_bad: bool


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: list[Box]
    lines: list[Line]
    left_out: int


def draw(around: Surroundings) -> Drawing:
    above = _chosen(around.upstream, "children")
    taken = {each.node for each in above}
    below = _chosen([each for each in around.downstream if each.node not in taken], "parents")
    shown = {each.node: each for each in [*above, around.own, *below]}
    own = around.own.node
    steps_up = _steps(own, [each.node for each in above], "parents")
    column = {node: -steps for node, steps in steps_up.items()}
    column |= _steps(own, [each.node for each in below], "children")
    routes = [
        [parent, *((parent, at) for at in range(column[parent] + 1, column[node])), node]
        for node in shown
        for parent in node.parents
        if parent in shown and column[parent] < column[node]
    ]
    places = _places(column, routes)
    return Drawing(
        width=max(x for x, _y in places.values()) + BOX_WIDTH + _MARGIN,
        height=max(y + _height(slot) // 2 for slot, (_x, y) in places.items()) + _MARGIN,
        boxes=[Box(shown[n], places[n][0], places[n][1] - BOX_HEIGHT // 2) for n in shown],
        lines=[Line(_path([places[s] for s in r]), shown[r[0]].is_in_trouble) for r in routes],  # type: ignore[index]
        left_out=len({each.node for each in [*around.upstream, *around.downstream]} - set(shown)),
    )


def _chosen(side: Sequence[Related], inward: str) -> list[Related]:
    """What is in trouble comes first, then exposures, then the nearest. Each brings its way in."""
    by_node, chosen = {each.node: each for each in side}, dict[Node, Related]()
    for each in sorted(side, key=lambda each: (not each.is_in_trouble, bool(each.status))):
        way: list[Related] = []
        step: Related | None = each
        while step and step.node not in chosen and len(chosen) + len(way) <= MOST_DRAWN:
            way.append(step)
            linked = (by_node[n] for n in getattr(step.node, inward) if n in by_node)
            nearer = [other for other in linked if other.distance < step.distance]
            step = max(nearer, key=lambda other: other.node in chosen, default=None)
        if len(chosen) + len(way) <= MOST_DRAWN:
            chosen |= {step.node: step for step in way}
        if len(chosen) == MOST_DRAWN:
            break
    return [each for each in side if each.node in chosen]


def _steps(own: Node, side: Sequence[Node], outward: str) -> dict[Node, int]:
    """The length of the longest way to each, so that every line points right. A circle is cut."""
    within, seen, last_first = set(side), {own}, []

    def visit(node: Node) -> None:
        for each in getattr(node, outward):
            if each in within and each not in seen:
                seen.add(each)
                visit(each)
        last_first.append(node)

    visit(own)
    steps, done = dict.fromkeys(side, 1) | {own: 0}, set()
    for node in reversed(last_first):
        done.add(node)
        for each in within.intersection(getattr(node, outward)) - done:
            steps[each] = max(steps[each], steps[node] + 1)
    return steps


def _places(
    column_of: dict[Node, int], routes: Sequence[Sequence[_Slot]]
) -> dict[_Slot, tuple[int, int]]:
    """Each slot's left edge and middle. A slot stands level with those that lead to the middle."""
    at: dict[_Slot, int] = dict(column_of.items())
    inner: dict[_Slot, list[_Slot]] = defaultdict(list)
    for route in routes:
        at |= {slot: at[route[0]] + step for step, slot in enumerate(route)}
        for left, right in pairwise(route):
            outer, other = (right, left) if at[right] > 0 else (left, right)
            inner[outer].append(other)
    middles: dict[_Slot, float] = {}
    for column in sorted(set(at.values()), key=abs):
        slots = [slot for slot in at if at[slot] == column]
        wanted = {slot: fmean([middles[each] for each in inner[slot]] or [0]) for slot in slots}
        middles |= _stacked(sorted(slots, key=wanted.__getitem__))
    first, top = min(at.values()), min(y - _height(slot) / 2 for slot, y in middles.items())
    return {
        slot: (_MARGIN + (at[slot] - first) * (BOX_WIDTH + _COLUMN_GAP), _MARGIN + round(y - top))
        for slot, y in middles.items()
    }


def _stacked(slots: Sequence[_Slot]) -> dict[_Slot, float]:
    """Their middles, one below the other, around zero."""
    middles, y = {}, -(sum(_height(slot) + _ROW_GAP for slot in slots) - _ROW_GAP) / 2
    for slot in slots:
        middles[slot] = y + _height(slot) / 2
        y += _height(slot) + _ROW_GAP
    return middles


def _height(slot: _Slot) -> int:
    return BOX_HEIGHT if isinstance(slot, Node) else 0


def _path(places: Sequence[tuple[int, int]]) -> str:
    curves = [
        f"H{x0 + BOX_WIDTH}C{x1 - _COLUMN_GAP // 2} {y0} {x1 - _COLUMN_GAP // 2} {y1} {x1 - 6} {y1}"
        for (x0, y0), (x1, y1) in pairwise(places)
    ]
    return f"M{places[0][0] + BOX_WIDTH} {places[0][1]}{''.join(curves)}h5"
