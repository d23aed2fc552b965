"""Pages for schema comparisons, a comparison's differing rows, and exports of rows."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from checks.judge.results import Status
from monitor.comparisons import data_exports, differences, kept_files, schema_comparisons
from monitor.comparisons.forms import ExportForm, SchemasForm
from monitor.jobs import cancelling
from monitor.models import DataExport, KeptFile, SchemaComparison
from monitor.objects.views import find_object
from projects.models import Role
from projects.people.access import ProjectRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import PAGE_SIZE, confirm, download, outcome_shown, page_of


def _find(request: ProjectRequest, pk: int) -> SchemaComparison:
    return get_object_or_404(SchemaComparison, pk=pk, project=request.project)


@project_view(to_post=Role.EDITOR)
def comparison_list(request: ProjectRequest) -> HttpResponse:
    project, form = request.project, SchemasForm(posted(request), request.project)
    if form.is_valid():
        with errors_onto(form):
            asked, now = form.cleaned_data, timezone.now()
            return redirect(schema_comparisons.request(project, asked, request.user, now))
    page = page_of(request, project.schemacomparisons.defer("outcome", "summary"))
    return render(request, "monitor/comparisons.html", {"form": form, "page": page})


@project_view()
def comparison_page(request: ProjectRequest, pk: int) -> HttpResponse:
    job = _find(request, pk)
    results = job.outcome["results"] if job.outcome else []
    files = dict(job.files.values_list("table", "pk"))
    tables = [each | {"file": files.get(each["table"])} for each in results]
    tables.sort(key=lambda each: each["status"] == Status.PASS)
    return render(request, "monitor/comparison.html", {"job": job, "tables": tables})


@project_view()
def report(request: ProjectRequest, pk: int, suffix: str) -> HttpResponse:
    job = _find(request, pk)
    if not (job.outcome and suffix in schema_comparisons.REPORTS):
        raise Http404(_("There is no such summary."))
    return download(schema_comparisons.report(job, suffix), f"comparison-{pk}.{suffix}")


@project_action(Role.EDITOR)
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    job = _find(request, pk)
    with outcome_shown(request, _("The comparison is cancelled.")):
        cancelling.cancel(job, timezone.now())
    return redirect(job)


def _find_file(request: ProjectRequest, pk: int) -> KeptFile:
    return get_object_or_404(kept_files.whole_files(), pk=pk, project=request.project)


@project_view(Role.DATA_VIEWER)
def side_by_side(request: ProjectRequest, pk: int) -> Any:
    kept = _find_file(request, pk)
    filters = {name: request.GET.get(name, "").replace("\0", "") for name in ("outcome", "column")}
    with outcome_shown(request, ""), differences.reader(kept) as read:
        page = page_of(request, range(read(**filters, limit=0).total))
        found = read(**filters, offset=(page.number - 1) * PAGE_SIZE, limit=PAGE_SIZE)
        context = {"kept": kept, "result": kept.result, "found": found, "page": page}
        return render(request, "monitor/differences.html", context | filters)
    return redirect(kept.result or kept.comparison or kept.project)


@project_view(Role.DATA_VIEWER)
def differences_csv(request: ProjectRequest, pk: int) -> Any:
    kept = _find_file(request, pk)
    with outcome_shown(request, ""):
        return differences.as_csv(kept)
    return redirect(kept.result or kept.comparison or kept.project)


@project_view(Role.DATA_VIEWER)
def download_file(request: ProjectRequest, pk: int) -> Any:
    return kept_files.as_download(_find_file(request, pk))


@project_view(Role.DATA_VIEWER, to_post=Role.EDITOR)
def export_list(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored = find_object(request, pk)
    form = ExportForm(posted(request), monitored)
    if form.is_valid():
        with errors_onto(form):
            rows = {key: form.cleaned_data[key] for key in ("partition", "date")}
            job = data_exports.request(
                monitored, form.destination(), request.user, timezone.now(), **rows
            )
            return redirect(job)
    jobs = monitored.data_exports.select_related("started_by").prefetch_related("files")
    page = page_of(request, jobs)
    is_busy = not all(job.is_done for job in page)
    context = {"form": form, "object": monitored, "page": page, "is_busy": is_busy}
    return render(request, "monitor/data_exports.html", context)


@project_action(Role.EDITOR)
def cancel_export(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(DataExport, pk=pk, project=request.project)
    with outcome_shown(request, _("The export is cancelled.")):
        cancelling.cancel(job, timezone.now())
    return redirect(job)


@project_view(Role.EDITOR)
def delete_export(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(DataExport, pk=pk, project=request.project)
    return confirm(
        request,
        job.delete,
        title=_("Delete {name}").format(name=job),
        consequence=_("It can no longer be downloaded."),
        done=_("The export is deleted."),
        back=job.get_absolute_url(),
    )
