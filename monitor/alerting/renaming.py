"""Rules and watches hold `escalate_to` as names, which follow a channel's rename or deletion."""

from alerts.incidents.policies import renamed
from monitor.models import Rule, Watch
from projects.models import Project
from projects.store import bulk


def follow_channel(project: Project, old: str, new: str | None) -> None:
    """Call it in a transaction."""
    for rows in Watch.objects.filter(project=project), Rule.objects.filter(object__project=project):
        escalating = rows.filter(definition__has_key="escalate_to").only("definition")
        found = escalating.select_for_update(of=["self"]).order_by("pk")
        changed = [row for row in found if old in row.definition["escalate_to"]]
        for row in changed:
            if names := renamed(row.definition.pop("escalate_to"), old, new):
                row.definition["escalate_to"] = names
        bulk.save(changed, only=["definition"])
