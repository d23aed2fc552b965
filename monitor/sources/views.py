"""Sources and their grants, for site admins."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from monitor.models import Grant, Source
from monitor.sources import sources
from monitor.sources.forms import FirstGrantForm, GrantForm, SourceForm
from projects.models import Project
from projects.people.access import SignedInRequest, current_project, site_admin_view
from projects.web.forms import errors_onto, posted, problems_of
from projects.web.pages import confirm, form_page, problem_shown
from projects.web.stale_forms import is_current

_SOURCES = Source.objects.filter(uploads_of=None)


@site_admin_view
def source_list(request: SignedInRequest) -> HttpResponse:
    rows = _SOURCES.prefetch_related("grants__project")
    return render(request, "monitor/sources.html", {"sources": rows})


@site_admin_view
def source(request: SignedInRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(_SOURCES, pk=pk)
    context = {"source": source, "grants": source.grants.select_related("project")}
    return render(request, "monitor/source.html", context)


@site_admin_view
def create(request: SignedInRequest) -> HttpResponse:
    project = current_project(request, list(Project.objects.all()))
    form = SourceForm(posted(request), Source())
    grants = FirstGrantForm(posted(request), initial={"projects": [project] if project else []})
    if form.is_valid() and grants.is_valid():
        projects, schemas = list(grants.cleaned_data["projects"]), grants.cleaned_data["schemas"]
        with errors_onto(form):
            sources.verify(form.instance, may_be_down=False)
            sources.save_source(form.instance, projects, schemas or None)
            messages.success(request, _("{source} is connected.").format(source=form.instance))
            if warning := form.instance.self_test_warning:
                messages.warning(request, warning)
            if project and project in projects:
                return redirect(project.url_of("watch-new", source=form.instance.name))
            return redirect(form.instance)
    context = {"form": form, "grants": grants, "title": _("Connect a source")}
    return render(request, "monitor/source_form.html", context)


@site_admin_view
def edit(request: SignedInRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(_SOURCES, pk=pk)
    form = SourceForm(posted(request), source)
    if is_current(request, f"source:{pk}") and form.is_valid():
        with errors_onto(form):
            if problem := sources.verify(source, may_be_down=True):
                warning = _("It is saved, but cannot be reached. {problem}")
                messages.warning(request, warning.format(problem=problem))
            source.save()
            return redirect(source)
    context = {"form": form, "source": source, "title": _("Edit {name}").format(name=source)}
    return render(request, "monitor/source_form.html", context)


@require_POST
@site_admin_view
def try_connection(request: SignedInRequest, pk: int | None = None) -> HttpResponse:
    """Try what the form holds or, given no form, what is stored."""
    source = get_object_or_404(_SOURCES, pk=pk) if pk else Source()
    with problem_shown() as context:
        if "kind" in request.POST:
            _fill(source, request)
        context |= {"schemas": sources.reach(source), "source": source}
        if "kind" not in request.POST:
            found = {name: getattr(source, name) for name in sources.FOUND}
            Source.objects.filter(pk=source.pk).update(**found)
    return render(request, "monitor/parts/connection.html", context)


def _fill(source: Source, request: SignedInRequest) -> None:
    form = SourceForm(request.POST, source)
    form.fields["name"].required = False
    if not form.is_valid():
        raise ValidationError(problems_of(form))


@site_admin_view
def delete(request: SignedInRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(_SOURCES, pk=pk)
    return confirm(
        request,
        source.delete,
        title=_("Delete {name}").format(name=source),
        consequence=_("Rules on it are kept, but end in errors until another takes its name."),
        done=_("The source is deleted."),
        back=source.get_absolute_url(),
        then=reverse("sources"),
    )


@site_admin_view
def grant(request: SignedInRequest, pk: int, grant_pk: int | None = None) -> HttpResponse:
    source, initial = get_object_or_404(_SOURCES, pk=pk), {}
    if grant_pk:
        given = get_object_or_404(source.grants, pk=grant_pk)
        initial = model_to_dict(given) | {"all_schemas": not given.schemas}
    form = GrantForm(posted(request), source, initial)
    form.fields["project"].disabled = bool(grant_pk)
    if is_current(request, f"grant:{grant_pk}") and form.is_valid():
        with errors_onto(form):
            entered = form.cleaned_data
            schemas = entered["schemas"] or None
            sources.grant(source, entered["project"], schemas, writable=entered["writable"])
            return redirect(source)
    intro = _("The project's tables, SQL and browsing can reach only the schemas chosen here.")
    title = _("Grant {source}").format(source=source)
    return form_page(request, form, title, intro=intro, back=source.get_absolute_url())


@site_admin_view
def revoke(request: SignedInRequest, pk: int, grant_pk: int) -> HttpResponse:
    given = get_object_or_404(Grant, pk=grant_pk, source=pk, source__uploads_of=None)
    return confirm(
        request,
        given.delete,
        title=_("Revoke {source} from {project}").format(source=given, project=given.project),
        consequence=_("The project's rules on it are kept, but end in errors."),
        done=_("The grant is revoked."),
        back=given.source.get_absolute_url(),
    )
