"""Scores, scope and results' details, as parts that a page takes in with one tag."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django import template
from django.utils import timezone

from checks.rules.actions import AfterRun
from checks.rules.model import Check
from monitor.insights import calendars
from monitor.models import MonitoredObject, Result, ResultsExport, Rule
from monitor.runs import watermarks
from monitor.scores import scoring
from projects.models import Project

register = template.Library()

_DAYS_DRAWN = 30


@dataclass(frozen=True)
class Bar:
    position: int
    date: date
    score: float

    @property
    def shortfall(self) -> str:
        """In percent of the height, and never too thin to see."""
        return f"{max(100 - self.score, 8) if self.score < 100 else 0:.1f}"


@register.inclusion_tag("monitor/parts/score_trend.html")
def score_trend(scored: Project | MonitoredObject) -> dict[str, Any]:
    days = scoring.trend(scored.days.all(), timezone.localdate(), _DAYS_DRAWN)
    names = scoring.in_order(name for day in days for name in day["dimensions"])
    lines: dict[str | None, list[Bar]] = {name: [] for name in (None, *names)}
    for day in days:
        position = _DAYS_DRAWN - 1 - (days[-1]["date"] - day["date"]).days
        for name, score in {None: day["score"], **day["dimensions"]}.items():
            lines[name].append(Bar(position, day["date"], score))
    return {"lines": list(lines.items()), "last": days and days[-1], "length": _DAYS_DRAWN}


@register.inclusion_tag("monitor/parts/score_grid.html")
def score_grid(monitored: MonitoredObject) -> dict[str, Any]:
    return {"grid": scoring.grid(monitored)}


@register.inclusion_tag("monitor/parts/scan_facts.html", takes_context=True)
def scan_facts(context: template.Context, monitored: MonitoredObject) -> dict[str, Any]:
    actions = AfterRun.model_validate(monitored.definition.get("after_run", {}))
    exports = ResultsExport.objects.filter(run__object=monitored).exclude(problem="")
    failed = exports.order_by("-pk").first() if actions.results_table else None
    shown = {"object": monitored, "scan": monitored.definition, "actions": actions}
    return {"project": context["project"], "failed": failed, **shown}


@register.inclusion_tag("monitor/parts/watermark.html")
def rule_watermark(rule: Rule, check: Check) -> dict[str, Any]:
    watermark = check.incremental and watermarks.watermark_of(rule, check)
    return {"step": check.incremental, "watermark": watermark and check.period.label(watermark)}


@register.inclusion_tag("monitor/parts/calendars.html")
def continuity_calendars(result: Result) -> dict[str, Any]:
    drawn = calendars.calendars(result.details)
    more = result.details.get("group_count", 0) - len(drawn)
    return {"calendars": drawn, "more": more, "is_open": result.fails}


@register.filter
def entries(mapping: dict[str, Any] | None) -> list[tuple[str, Any]]:
    """Unlike `.items`, it is not misled by a column of that name."""
    return list((mapping or {}).items())


@register.filter
def values_of(mapping: dict[str, Any], keys: list[str]) -> list[Any]:
    """In the order of the keys, which PostgreSQL does not keep in stored JSON."""
    return [mapping[key] for key in keys]
