"""Incidents in the order to fix them, with those that have one cause together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, Min, QuerySet

from alerts.incidents.silences import InForce
from alerts.models import Incident
from projects.models import Project

# A larger group links to the rest of its incidents.
MEMBERS_SHOWN = 20
MOST_URGENT_FIRST = ("rank", "-id")


@dataclass(frozen=True)
class Group:
    """One line of a list: a source that is down, or a table's incidents for one period."""

    # The most urgent first.
    shown: list[Incident]
    # The ids of the rest.
    hidden: Sequence[int] = ()

    @property
    def first(self) -> Incident:
        return self.shown[0]

    @property
    def count(self) -> int:
        return len(self.shown) + len(self.hidden)

    @property
    def owners(self) -> list[str]:
        return sorted({str(each.owner) for each in self.shown if each.owner})


def causes(rows: Any) -> QuerySet[Any]:
    """The distinct causes of rows that come from `ranked`, the most urgent first."""
    found: QuerySet[Any] = rows.values("cause").annotate(first=Min("rank"), newest=Max("id"))
    return found.order_by("first", "-newest")


def groups(rows: Any, chosen: Sequence[dict[str, Any]]) -> list[Group]:
    """A group for each of the chosen `causes`, in their order."""
    ids: dict[str, list[int]] = {each["cause"]: [] for each in chosen}
    members = rows.filter(cause__in=list(ids)).order_by(*MOST_URGENT_FIRST)
    for cause, pk in members.values_list("cause", "pk"):
        ids[cause].append(pk)
    found = rows.in_bulk([pk for some in ids.values() for pk in some[:MEMBERS_SHOWN]])
    # An incident may have been resolved between the queries.
    return [
        Group(shown, some[MEMBERS_SHOWN:])
        for some in ids.values()
        if (shown := [found[pk] for pk in some if pk in found])
    ]


def mark_silenced(listed: Sequence[Group], project: Project, now: datetime) -> None:
    """Give each incident its `silence`, if one is in force."""
    in_force = InForce(project, now)
    for group in listed:
        for incident in group.shown:
            vars(incident)["silence"] = in_force.over(incident.scopes)
