from typing import Any

from django import template

from monitor.models import MonitoredObject
from monitor.repairs import damage

register = template.Library()


@register.inclusion_tag("monitor/parts/damage.html", takes_context=True)
def damage_of(context: template.Context, monitored: MonitoredObject) -> dict[str, Any]:
    """Says what the object's rules need and its table lacks, and offers to repair them."""
    return {
        "project": context["project"],
        "can": context["can"],
        "object": monitored,
        "is_unreadable": damage.may_have_moved(monitored),
        "lost": damage.lost_columns(monitored),
    }
