from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.judge.results import Status
from monitor.after_run import results_export
from monitor.backfills import backfills
from monitor.mappings.mappings import read_rename
from monitor.models import MonitoredObject, Result, Rule, Run
from monitor.objects.views import find_object
from monitor.overview.listing import RunFilter, with_periods
from monitor.rules import rules
from monitor.rules.views import find_rule
from monitor.runs import normal_values, runs
from monitor.runs.forms import RunForm
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto
from projects.web.pages import form_page, outcome_shown, page_of

_WORST_FIRST = {status.value: rank for rank, status in enumerate(Status)}


@project_view()
def run_list(request: ProjectRequest) -> HttpResponse:
    rows = request.project.runs.select_related("object").defer("statements", "object__columns")
    return render(request, "monitor/runs.html", _listed(request, rows))


@project_view()
def object_runs(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    rows = request.project.runs.filter(object=monitored).defer("statements")
    context = {"object": monitored, **_listed(request, rows)}
    return render(request, "monitor/object_runs.html", context)


def _listed(request: ProjectRequest, rows: QuerySet[Run]) -> dict[str, Any]:
    listing = RunFilter(request.GET, rows)
    page: Any = page_of(request, listing.qs)
    # Or PostgreSQL would find the periods of all the runs on earlier pages too.
    page.object_list = with_periods(rows.filter(pk__in=page.object_list.values("pk")))
    return {"page": page, "filters": listing.form}


@project_view()
def run_page(request: ProjectRequest, pk: int) -> HttpResponse:
    rows = with_periods(request.project.runs.select_related("object", "started_by"))
    run = get_object_or_404(rows, pk=pk)
    results = sorted(
        run.results.prefetch_related("files"), key=lambda result: _WORST_FIRST[result.status]
    )
    # What it finds may explain the error, so the page waits for it.
    is_inspecting = run.verdict == Status.ERROR and run.object.is_being_inspected
    only_rule = len(run.rule_ids) == 1 and Rule.objects.filter(pk__in=run.rule_ids).first()
    context = {
        "run": run,
        "results": results,
        "only_rule": only_rule,
        "is_inspecting": is_inspecting,
    }
    return render(request, "monitor/run.html", context)


@project_action(Role.EDITOR)
def run_object(request: ProjectRequest, pk: int) -> HttpResponse:
    return _start(request, find_object(request, pk))


@project_action(Role.EDITOR)
def run_rule(request: ProjectRequest, pk: int) -> HttpResponse:
    rule = find_rule(request, pk)
    return _start(request, rule.object, rule)


def _start(
    request: ProjectRequest, monitored: MonitoredObject, rule: Rule | None = None
) -> HttpResponse:
    chosen, target = [rule] if rule else None, rule or monitored
    form, is_trial = RunForm(request.POST), request.POST.get("action") == "trial"
    if form.is_valid():
        with errors_onto(form):
            asked: Any = form.cleaned_data | {"is_trial": is_trial, "user": request.user}
            asked["rename"], until = read_rename(asked["rename"]), asked.pop("until")
            start = partial(backfills.start_backfill, until=until) if until else runs.start_run
            return redirect(start(monitored, chosen, timezone.now(), **asked))
    title = _("Run {name}").format(name=target)
    button = {"submit": _("Trial run"), "action": "trial"} if is_trial else {"submit": _("Run")}
    return form_page(request, form, title, back=target.get_absolute_url(), **button)


@project_action(Role.EDITOR)
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    with outcome_shown(request, ""):
        runs.cancel_run(run, timezone.now())
    return redirect(run)


@project_action(Role.EDITOR)
def accept_columns(request: ProjectRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Result, pk=pk, run__project=request.project)
    with outcome_shown(request, _("From its next run, the rule expects these columns.")):
        rules.accept_columns(result)
    return redirect(result)


@project_action(Role.EDITOR)
def mark_normal(request: ProjectRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Result, pk=pk, run__project=request.project)
    is_normal = "undo" not in request.POST
    if is_normal:
        done = _("The threshold learns from this value.")
    else:
        done = _("The threshold no longer learns from this value.")
    with outcome_shown(request, done):
        normal_values.mark_normal(result, request.user, timezone.now(), is_normal=is_normal)
    return redirect(result.rule or result)


@project_action(Role.EDITOR)
def retry_export(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    with outcome_shown(request, _("The export is being tried again.")):
        results_export.retry(run, timezone.now())
    return redirect(run)
