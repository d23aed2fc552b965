from typing import Any

from django import template

from alerts.models import Incident
from monitor.lineage.graph import Graph
from monitor.lineage.statuses import surroundings
from projects.web.pages import page_of

register = template.Library()

_LISTED = 10


@register.inclusion_tag("monitor/parts/affected.html", takes_context=True)
def affected_by(context: template.Context, incident: Incident, graph: Graph) -> dict[str, Any]:
    request, around = context["request"], surroundings(graph, incident.within)
    return {
        "request": request,
        "project": context["project"],
        "own": around and around.own,
        "page": page_of(request, around.affected if around else [], _LISTED, "affected"),
    }
