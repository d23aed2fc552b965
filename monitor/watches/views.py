"""Pages for watches, their tables and their findings."""

import json
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Max, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from checks.judge.results import Status
from checks.rules.table_patterns import pattern_of
from checks.rules.watches import Watch as DescribedWatch
from monitor.models import Watch, WatchedTable, WatchFinding
from monitor.models.watches import signal_label
from monitor.objects.views import confirm_saved
from monitor.rules import visibility
from monitor.runs import recent
from monitor.runs.forms import RunForm
from monitor.sources.browsing import browse
from monitor.watches import alerting, findings, watches
from monitor.watches.forms import CorrectionsForm, WatchForm
from monitor.watches.pruning import DAYS_SHOWN
from projects.models import Project, Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, form_page, outcome_shown, page_of, problem_shown
from projects.web.stale_forms import is_current
from projects.web.validation import validated

# Each has a chart.
_FINDINGS_SHOWN = 15
_EARLIER_SHOWN, _TABLES_PREVIEWED = 10, 12
_STATUSES = ["error", "alarm", "no_data", "learning", "pass"]


def _tables(project: Project) -> QuerySet[WatchedTable]:
    own = WatchedTable.objects.filter(rule__object__project=project)
    return own.select_related("rule__object__project", "watch").defer("rule__object__columns")


def _earlier(project: Project) -> QuerySet[WatchFinding]:
    start = timezone.localdate() - timedelta(DAYS_SHOWN + 1)
    past = WatchFinding.objects.of(project).exclude(is_current=True, state=WatchFinding.State.OPEN)
    return past.filter(period__gte=start).order_by("-period", "table__name", "rank")


def _frame(project: Project) -> dict[str, Any]:
    """What all the tabs show."""
    active = _tables(project).filter(rule__suspended=False).order_by()
    counts = dict(active.values_list("rule__status").annotate(Count("pk")))
    left, total = alerting.runs_under_way(project).count(), sum(counts.values())
    return {
        "watches": list(project.watches.prefetch_related("channels")),
        "counts": counts,
        "total": total,
        "is_busy": alerting.is_busy(project),
        "done": max(total - left, 0),
    }


@project_view()
def current(request: ProjectRequest) -> HttpResponse:
    project = request.project
    context = _frame(project) | _listed(request, WatchFinding.objects.of(project).unanswered())
    context["has_tables"] = context["watches"] or _tables(project).exists()
    past = _earlier(project)
    context |= {"earlier": past.defer("chart")[:_EARLIER_SHOWN], "earlier_count": past.count()}
    return render(request, "monitor/watch/current.html", context)


@project_view()
def earlier(request: ProjectRequest) -> HttpResponse:
    context = _frame(request.project) | _listed(request, _earlier(request.project))
    return render(request, "monitor/watch/earlier.html", context)


def _listed(request: ProjectRequest, found: QuerySet[WatchFinding]) -> dict[str, Any]:
    counts = found.order_by().values_list("signal").annotate(n=Count("pk")).order_by("-n", "signal")
    signals = [(name, signal_label(name), count) for name, count in counts]
    chosen = next((name for name, *_rest in signals if name == request.GET.get("signal")), "")
    page = page_of(request, found.filter(signal=chosen) if chosen else found, _FINDINGS_SHOWN)
    newest = found.aggregate(newest=Max("pk"))["newest"]
    return {"page": page, "signals": signals, "signal": chosen, "newest": newest}


@project_view()
def table_list(request: ProjectRequest) -> HttpResponse:
    found, status = _tables(request.project), request.GET.get("status", "")
    found = found.filter(name__icontains=request.GET.get("q", "").strip())
    if status in _STATUSES:
        found = found.filter(rule__status=status, rule__suspended=False)
    page = page_of(request, found.prefetch_related("rule__latest"))
    context = _frame(request.project) | {"page": page, "statuses": _STATUSES}
    return render(request, "monitor/watch/tables.html", context)


@project_view()
def watch_list(request: ProjectRequest) -> HttpResponse:
    counts = dict(request.project.watches.values_list("pk").annotate(Count("tables")))
    context = _frame(request.project)
    context["rows"] = [(watch, counts.get(watch.pk, 0)) for watch in context["watches"]]
    return render(request, "monitor/watch/watches.html", context)


def _find_watch(request: ProjectRequest, pk: int | None) -> Watch:
    if pk is None:
        return Watch(project=request.project)
    return get_object_or_404(request.project.watches, pk=pk)


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    watch = _find_watch(request, pk)
    form = WatchForm(posted(request), watch, request.GET.get("source", ""))
    if is_current(request, watch.subject) and form.is_valid():
        with errors_onto(form):
            unchecked = watches.save_watch(watch, form.spec(), request.user, timezone.now())
            confirm_saved(request, unchecked, _("The watch is saved."))
            return redirect("watch", request.project.name)
    context = {"form": form, "watch": watch, "has_source": request.project.grants.exists()}
    return render(request, "monitor/watch/form.html", context)


@project_action(Role.EDITOR)
def schemas(request: ProjectRequest) -> HttpResponse:
    """A box to tick for each of the source's schemas. A new watch starts with the only one."""
    source, names = request.POST.get("source", ""), []
    ticked = request.POST.getlist("schemas") if request.POST.get("ticked_in") == source else []
    with problem_shown() as context:
        names = browse(request.project, source).schemas
    offered = {pattern_of(name): name for name in names}
    if len(offered) == 1 and not request.POST.get("tables"):
        ticked = ticked or list(offered)
    offered |= {pattern: pattern for pattern in ticked if pattern not in offered}
    shown = {"offered": offered.items(), "ticked": ticked, "source": source}
    return render(request, "monitor/watch/parts/schemas.html", context | shown)


@project_action(Role.EDITOR)
def preview(request: ProjectRequest) -> HttpResponse:
    form = WatchForm(request.POST, Watch(project=request.project))
    form.is_valid()
    with problem_shown() as context:
        if (selection := form.selection())["tables"]:
            found = watches.matches(request.project, validated(DescribedWatch, selection))
            context |= {"found": found, "first": found.tables[:_TABLES_PREVIEWED]}
    return render(request, "monitor/watch/parts/preview.html", context)


@project_action(Role.EDITOR)
def run(request: ProjectRequest, pk: int) -> HttpResponse:
    watches.run_now(_find_watch(request, pk), request.user, timezone.now())
    return redirect("watch", request.project.name)


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    watch = _find_watch(request, pk)
    return confirm(
        request,
        lambda: watches.delete_watch(watch, timezone.now()),
        title=_("Stop watching {name}").format(name=watch),
        consequence=_("Its findings and corrections will be lost. Rules that you made are kept."),
        done=_("The watch is deleted."),
        back=request.project.url_of("watches"),
    )


@project_view()
def table_page(request: ProjectRequest, pk: int) -> HttpResponse:
    table = get_object_or_404(_tables(request.project), pk=pk)
    found = WatchFinding.objects.of(request.project).filter(table=table)
    days = _days(table)
    day = next((d for d in days if d["label"] == request.GET.get("day")), None)
    found = found.filter(period=day["label"]) if day else found
    ignored = visibility.spec(table.rule, request.role).get("ignore", [])
    context = {
        "table": table,
        "rule": table.rule,
        "days": days,
        "day": day,
        "page": page_of(request, found.order_by("-is_current", "-period", "rank"), _FINDINGS_SHOWN),
        "ignored": [
            each | {"label": signal_label(each.get("signal", "")), "json": json.dumps(each)}
            for each in ignored
        ],
        "is_busy": table.rule.object.runs.filter(dispatch_at__isnull=False).exists(),
        "run_form": RunForm(),
    }
    return render(request, "monitor/watch/table.html", context)


def _days(table: WatchedTable) -> list[dict[str, str]]:
    """The last periods, each with its status. One that was only replayed and is clear has none."""
    if table.period is None:
        return []
    delay = timedelta(table.chosen.get("delay_days") or 0)
    passed = (cell for cell in recent.cells(table.rule) if cell.status != Status.ALARM)
    statuses = {str(date.fromisoformat(cell.period[:10]) - delay): cell.status for cell in passed}
    found = table.findings.filter(state=WatchFinding.State.OPEN).values_list("period", flat=True)
    statuses |= {str(period): Status.ALARM.value for period in found}
    labels = (str(table.period - timedelta(age)) for age in range(DAYS_SHOWN, -1, -1))
    return [{"label": label, "status": statuses.get(label, "")} for label in labels]


@project_view(Role.EDITOR)
def correct(request: ProjectRequest, pk: int) -> HttpResponse:
    table = get_object_or_404(_tables(request.project), pk=pk)
    form = CorrectionsForm(posted(request), table)
    if is_current(request, table.rule.subject) and form.is_valid():
        with errors_onto(form):
            unchecked = watches.correct(table, form.corrections(), request.user, timezone.now())
            confirm_saved(request, unchecked, _("It is saved. Weir judges the last days again."))
            return redirect(table)
    title = _("Correct how {table} is watched").format(table=table)
    return form_page(request, form, title, back=table.get_absolute_url(), asks_source=True)


@project_action(Role.EDITOR)
def watch_again(request: ProjectRequest, pk: int) -> HttpResponse:
    table = get_object_or_404(_tables(request.project), pk=pk)
    for entry in table.corrections.get("ignore", []):
        if json.dumps(entry) == request.POST.get("entry"):
            findings.watch_again(table, entry, request.user, timezone.now())
            messages.success(request, _("Weir watches for it again from the next run on."))
    return redirect(table)


@project_view(Role.EDITOR)
def delete_table(request: ProjectRequest, pk: int) -> HttpResponse:
    table = get_object_or_404(_tables(request.project), pk=pk)
    return confirm(
        request,
        lambda: watches.delete_table(table, timezone.now()),
        title=_("Stop watching {name}").format(name=table),
        consequence=_("Its findings and corrections will be lost. Rules that you made are kept."),
        done=_("The table is no longer watched."),
        back=table.get_absolute_url(),
        then=request.project.url_of("watched-tables"),
    )


@project_action(Role.EDITOR)
def answer(request: ProjectRequest, pk: int) -> HttpResponse:
    """One of a finding's buttons. The answer is its card, as it is now."""
    finding = get_object_or_404(WatchFinding.objects.of(request.project), pk=pk)
    action, now = request.POST.get("action", ""), timezone.now()
    actions: dict[str, Callable[[], object]] = {
        "normal": lambda: findings.mark_normal([finding], request.user, now),
        "ignore": lambda: findings.ignore(finding, request.user, now),
        "reopen": lambda: findings.reopen(finding, request.user, now),
        "rule": lambda: findings.make_rule(finding, request.user, now),
    }
    with problem_shown() as context:
        if action not in actions:
            raise ValidationError(_("Choose one of the finding's buttons."))
        actions[action]()
    return render(request, "monitor/watch/parts/answers.html", context | {"finding": finding})


@project_action(Role.EDITOR)
def mark_all(request: ProjectRequest) -> HttpResponse:
    """For a holiday. What was found since the page was drawn is left out."""
    newest, found = (
        request.POST.get("newest", ""),
        WatchFinding.objects.of(request.project).unanswered().defer("chart"),
    )
    found = found.filter(pk__lte=int(newest) if newest.isdecimal() and len(newest) < 19 else 0)
    some = list(found.filter(signal=request.POST.get("signal", "")).select_related("table"))
    said = ngettext(
        "Marked {count:,} finding as normal.", "Marked {count:,} findings as normal.", len(some)
    )
    with outcome_shown(request, said.format(count=len(some))):
        findings.mark_normal(some, request.user, timezone.now())
    return redirect("watch", request.project.name)


@project_action(Role.DATA_VIEWER)
def rows(request: ProjectRequest, pk: int) -> HttpResponse:
    finding = get_object_or_404(WatchFinding.objects.of(request.project), pk=pk)
    with problem_shown() as context:
        context["lookup"] = findings.request_rows(finding, timezone.now())
    return render(request, "monitor/parts/lookup.html", context)
