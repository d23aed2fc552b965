"""Incidents in the order to fix them, with those that have one cause together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, Min

from alerts.incidents.silences import InForce
from alerts.models import Incident
from alerts.triage.folding import Folding
from projects.models import Project

# A larger group links to the rest of its incidents.
MEMBERS_SHOWN = 20
MOST_URGENT_FIRST = ("rank", "-id")


@dataclass(frozen=True)
class Group:
    """One line of a list: a source that is down, or a table's incidents for one period.

    A table's line also holds the incidents of that period on the tables downstream of it.
    """

    # Each has the most urgent first.
    own: list[Incident]
    folded: Sequence[Incident] = ()
    # The ids of the rest.
    hidden: Sequence[int] = ()
    # Of all that are folded, shown or not.
    folded_count: int = 0

    @property
    def first(self) -> Incident:
        return self.own[0]

    @property
    def shown(self) -> list[Incident]:
        return [*self.own, *self.folded]

    @property
    def most_urgent(self) -> Incident:
        return min(self.shown, key=lambda each: vars(each)["rank"])

    @property
    def count(self) -> int:
        return len(self.shown) + len(self.hidden)

    @property
    def own_count(self) -> int:
        return self.count - self.folded_count

    @property
    def owners(self) -> list[str]:
        return sorted({str(each.owner) for each in self.shown if each.owner})


def causes(rows: Any, folding: Folding) -> list[list[str]]:
    """For each line, its cause and then those folded under it. The rows come from `ranked`.

    A line stands where its most urgent incident would.
    """
    ranked = rows.values("cause").annotate(first=Min("rank"), newest=Max("id"))
    found = dict.fromkeys(each["cause"] for each in ranked.order_by("first", "-newest"))
    lines: dict[str, list[str]] = {}
    for cause in found:
        head = folding.heads.get(cause, cause)
        head = head if head in found else cause  # A filter may have left it out.
        lines.setdefault(head, [head]).extend([cause] if cause != head else [])
    return list(lines.values())


def groups(rows: Any, chosen: Sequence[list[str]]) -> list[Group]:
    """A group for each of the chosen `causes`, in their order."""
    lines: list[tuple[list[int], list[int]]] = [([], []) for _each in chosen]
    ids = {
        cause: own if cause == line[0] else folded
        for line, (own, folded) in zip(chosen, lines, strict=True)
        for cause in line
    }
    members = rows.filter(cause__in=list(ids)).order_by(*MOST_URGENT_FIRST)
    for cause, pk in members.values_list("cause", "pk"):
        ids[cause].append(pk)
    found = rows.in_bulk([pk for line in lines for some in line for pk in some[:MEMBERS_SHOWN]])

    def shown(some: list[int]) -> list[Incident]:
        """An incident may have been resolved between the queries."""
        return [found[pk] for pk in some[:MEMBERS_SHOWN] if pk in found]

    return [
        Group(shown(own), shown(folded), own[MEMBERS_SHOWN:] + folded[MEMBERS_SHOWN:], len(folded))
        for own, folded in lines
        if shown(own)
    ]


def mark(listed: Sequence[Group], folding: Folding, project: Project, now: datetime) -> None:
    """Give each incident its `silence`, and each that is not folded its `upstream`."""
    in_force = InForce(project, now)
    for group in listed:
        for incident in group.shown:
            vars(incident)["silence"] = in_force.over(incident.scopes)
    folding.mark([incident for group in listed for incident in group.own])
