"""Monitored objects and their partitions."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.insights import profiles
from monitor.models import MonitoredObject, Partition, Rule
from monitor.objects import inspection, objects, sheets
from monitor.objects.forms import ObjectForm, PartitionForm, SheetsForm, TablesForm
from monitor.overview.listing import RuleFilter
from monitor.runs import recent
from monitor.runs.forms import RunForm
from monitor.sources import browsing
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, form_page, outcome_shown, page_of, problem_shown
from projects.web.stale_forms import is_current

_TABLES_SHOWN = 500
_PERIODS_SHOWN = 21


def find_object(request: ProjectRequest, pk: int) -> MonitoredObject:
    return get_object_or_404(request.project.monitored, pk=pk)


def confirm_saved(request: ProjectRequest, unchecked: str, done: str) -> None:
    if unchecked:
        warning = _("It is saved, but could not be checked against the table. {reason}")
        messages.warning(request, warning.format(reason=unchecked))
    else:
        messages.success(request, done)


def to_suggestions(request: ProjectRequest, chosen: list[MonitoredObject]) -> HttpResponse:
    for monitored in chosen:
        profiles.request(monitored, timezone.now())
    return redirect(request.project.url_of("suggestions", object=[each.pk for each in chosen]))


def _to_added(request: ProjectRequest, added: list[MonitoredObject]) -> HttpResponse:
    if len(added) <= profiles.MAX_AT_ONCE:
        return to_suggestions(request, added)
    messages.success(request, _("{count} tables are now monitored.").format(count=len(added)))
    return redirect("objects", request.project.name)


@project_view()
def object_page(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    page = page_of(
        request, RuleFilter(request.GET, Rule.objects.filter(object=monitored).listed()).qs
    )
    context = {
        "object": monitored,
        "page": page,
        "grids": recent.grids(list(page), _PERIODS_SHOWN),
        "partitions": monitored.partitions.annotate(rule_count=Count("rules")).order_by("id"),
        "run_form": RunForm(),
    }
    return render(request, "monitor/object.html", context)


@project_view()
def scores(request: ProjectRequest, pk: int) -> HttpResponse:
    return render(request, "monitor/object_scores.html", {"object": find_object(request, pk)})


@project_view(Role.EDITOR)
def add_tables(request: ProjectRequest) -> HttpResponse:
    form = TablesForm(posted(request), request.project, {"source": request.GET.get("source")})
    if form.is_valid():
        with errors_onto(form):
            source = form.cleaned_data["source"]
            added = objects.add_tables(request.project, source, form.tables, timezone.now())
            first = added[0]
            if not added[1:] and not first.sheet and sheets.sheets_of(first, timezone.now()):
                return redirect("object-sheets", request.project.name, first.pk)
            return _to_added(request, added)
    context = {"form": form, "has_source": request.project.grants.exists()}
    return render(request, "monitor/add_tables.html", context)


@project_action(Role.EDITOR)
def browse(request: ProjectRequest) -> HttpResponse:
    """The list of tables to tick. It is a POST, as the ticks so far may be too many for a URL."""
    source, search = request.POST.get("source", ""), request.POST.get("search", "")[:200]
    is_same_source = request.POST.get("browsed") == source
    schema = request.POST.get("schema", "") if is_same_source else ""
    ticked = (
        request.POST.getlist("ticked") if is_same_source or "browsed" not in request.POST else []
    )
    with problem_shown() as context:
        catalogue = browsing.browse(request.project, source, schema, search)
        shown = catalogue.tables[:_TABLES_SHOWN]
        monitored = request.project.monitored.filter(source=source)
        context |= {
            "source": source,
            "catalogue": catalogue,
            "tables": list(dict.fromkeys([*(n for n in ticked if n not in shown), *shown])),
            "ticked": ticked,
            "more": len(catalogue.tables) - len(shown),
            "monitored": set(monitored.values_list("full_name", flat=True)),
        }
    return render(request, "monitor/parts/tables.html", context)


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    monitored = (
        find_object(request, pk) if pk else MonitoredObject(project=request.project, definition={})
    )
    title = _("Settings of {object}").format(object=monitored) if pk else _("Monitor a query")
    form = ObjectForm(posted(request), monitored)
    if is_current(request, monitored.subject) and form.is_valid():
        with errors_onto(form):
            monitored.name = form.cleaned_data.get("name", "")
            unchecked = objects.save_object(monitored, form.spec(), timezone.now())
            confirm_saved(request, unchecked, _("The object is saved."))
            return redirect(monitored)
    back = monitored.get_absolute_url() if pk else request.project.url_of("objects")
    context = {"form": form, "title": title, "back": back, "object": monitored}
    return render(request, "monitor/object_form.html", context)


@project_view(Role.EDITOR)
def choose_sheets(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored, names = find_object(request, pk), []
    with outcome_shown(request, ""):
        if not (names := sheets.sheets_of(monitored, timezone.now())):
            messages.info(request, _("It has no other sheet with data."))
    if not names:
        return redirect(monitored)
    form = SheetsForm(posted(request), names, sheets.by_sheet(monitored))
    if form.is_valid():
        with errors_onto(form):
            added = sheets.monitor_sheets(monitored, form.cleaned_data["sheets"], timezone.now())
            return _to_added(request, added)
    title = _("Sheets of {file}").format(file=monitored.definition["table"])
    intro = _("Each sheet that you tick becomes an object, with rules of its own.")
    words = {"intro": intro, "submit": _("Monitor them"), "back": monitored.get_absolute_url()}
    return form_page(request, form, title, asks_source=True, **words)


@project_action(Role.EDITOR)
def inspect(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    inspection.request(monitored, timezone.now())
    return redirect(monitored)


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    return confirm(
        request,
        lambda: objects.delete_object(monitored, timezone.now()),
        title=_("Stop monitoring {object}").format(object=monitored),
        consequence=_(
            "Its rules, runs and results will be deleted. The table itself is not touched."
        ),
        done=_("{object} is no longer monitored.").format(object=monitored),
        back=monitored.get_absolute_url(),
        then=request.project.url_of("objects"),
    )


@project_view(Role.EDITOR)
def edit_partition(
    request: ProjectRequest, pk: int, partition_pk: int | None = None
) -> HttpResponse:
    monitored = find_object(request, pk)
    partition = Partition(object=monitored)
    if partition_pk:
        partition = get_object_or_404(monitored.partitions, pk=partition_pk)
    form = PartitionForm(posted(request), partition)
    if is_current(request, f"partition:{partition.pk}") and form.is_valid():
        with errors_onto(form):
            unchecked = objects.save_partition(partition, form.spec(), timezone.now())
            confirm_saved(request, unchecked, _("The partition is saved."))
            return redirect(monitored)
    words = _("Edit a partition of {object}") if partition_pk else _("Add a partition of {object}")
    title, back = words.format(object=monitored), monitored.get_absolute_url()
    intro = _("A partition picks one period's rows. A change starts its rules' histories anew.")
    return form_page(request, form, title, intro=intro, back=back, asks_source=True)


@project_view(Role.EDITOR)
def delete_partition(request: ProjectRequest, pk: int, partition_pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    partition = get_object_or_404(monitored.partitions, pk=partition_pk)
    return confirm(
        request,
        lambda: objects.delete_partition(partition),
        title=_("Delete the partition {partition}").format(partition=partition),
        consequence=_("Rules will no longer be able to pick it."),
        done=_("The partition is deleted."),
        back=monitored.get_absolute_url(),
    )
