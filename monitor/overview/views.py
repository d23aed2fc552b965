"""The front page, and the lists of objects and rules. A list's filters are in its URL."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from alerts.triage import grouping
from alerts.triage.folding import Folding
from checks.judge.results import Status
from monitor.alerting import audience
from monitor.models import Rule, TaskInstance
from monitor.overview.listing import (
    ObjectFilter,
    RuleFilter,
    still_blocked,
    with_counts,
    with_periods,
)
from monitor.scores import scoring
from projects.people.access import ProjectRequest, project_view
from projects.web.pages import page_of

_SHOWN = 8
_WARNINGS_SHOWN = 3


@project_view()
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    rules = Rule.objects.filter(object__project=project, suspended=False)
    counts = dict(rules.order_by().values_list("status").annotate(Count("pk")))
    judged = sum(n for status, n in counts.items() if status not in ("", Status.LEARNING))
    now = timezone.now()
    incidents = project.incidents.open().as_of(now).ranked(now)
    folding = Folding(project)
    causes = grouping.causes(incidents, folding)
    groups = grouping.groups(incidents, causes[:_SHOWN])
    grouping.mark(groups, folding, project, now)
    # The line for a source that is down speaks for its rules.
    down = [each.target for each in project.incidents.open().filter(is_down=True)]
    errors = rules.filter(status=Status.ERROR).exclude(object__source__in=down)
    instances = TaskInstance.objects.filter(task__project=project).listed()
    runs = project.runs.select_related("object").defer("statements", "object__columns")
    context = {
        "has_source": project.grants.exists(),
        "objects": project.monitored.count(),
        "first_object": project.monitored.first(),
        "rules": sum(counts.values()),
        "score": 100 * counts.get(Status.PASS, 0) / judged if judged else None,
        "incident_count": project.incidents.open().count(),
        "groups": groups,
        "listed_incidents": sum(group.count for group in groups),
        "blocked": _first(still_blocked(instances, now)),
        "errors": _first(errors.listed()),
        "failing_channels": project.channels.filter(is_failing=True),
        "unreached": audience.all_unreached(project)[:_WARNINGS_SHOWN],
        "unguarded": _first(project.monitored.filter(rules=None)),
        "runs": with_periods(runs)[:_SHOWN],
    }
    return render(request, "monitor/overview.html", context)


def _first(rows: QuerySet[Any]) -> Page[Any]:
    return Paginator(rows, _SHOWN).page(1)


@project_view()
def object_list(request: ProjectRequest) -> HttpResponse:
    monitored = request.project.monitored.defer("columns")
    listing = ObjectFilter(request.GET, with_counts(monitored))
    page = page_of(request, listing.qs)
    lines = scoring.score_lines(page, timezone.localdate())
    context = {
        "page": page,
        "rows": [(each, lines.get(each.pk, [])) for each in page],
        "filters": listing.form,
        "sources": request.project.grants.values_list("name", flat=True),
        "has_any": monitored.exists(),
    }
    return render(request, "monitor/objects.html", context)


@project_view()
def rule_list(request: ProjectRequest) -> HttpResponse:
    rules = Rule.objects.filter(object__project=request.project)
    listing = RuleFilter(request.GET, rules.listed())
    context = {
        "page": page_of(request, listing.qs),
        "filters": listing.form,
        "has_any": rules.exists(),
    }
    return render(request, "monitor/rules.html", context)
