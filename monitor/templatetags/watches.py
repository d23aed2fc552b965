"""Findings, as parts that a page takes in with one tag."""

from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils.translation import gettext as _

from monitor.models import WatchFinding

register = template.Library()


_SHOWN = 5


@register.inclusion_tag("monitor/watch/parts/overview.html", takes_context=True)
def watch_findings(context: template.Context) -> dict[str, Any]:
    found = WatchFinding.objects.of(context["project"]).unanswered()
    frame = {key: context[key] for key in ("project", "can")}
    return frame | {"findings": found.defer("chart")[:_SHOWN], "count": found.count()}


@register.filter
def finding_chart(finding: WatchFinding) -> dict[str, Any] | None:
    """What `chart.js` draws. The last point is the one that was found."""
    if not (chart := finding.chart) or not (periods := chart["periods"]):
        return None

    def edge(bound: Any) -> list[float | None]:
        return bound if isinstance(bound, list) else [bound] * len(periods)

    return {
        "label": _("Value"),
        "unit": chart.get("unit", ""),
        "periods": periods,
        "times": [datetime.fromisoformat(each).replace(tzinfo=UTC).timestamp() for each in periods],
        "values": chart["values"],
        "lows": edge(chart.get("low")),
        "highs": edge(chart.get("high")),
        "fails": [each == periods[-1] for each in periods],
        "limits": [],
    }
