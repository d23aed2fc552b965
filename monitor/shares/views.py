from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from monitor.objects.views import find_object
from monitor.shares import sharing
from monitor.shares.forms import ShareForm
from projects.models import Role
from projects.people.access import ProjectRequest, SignedInRequest, project_action, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import page_of


@project_view(Role.ADMIN)
def manage(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored, form, link = find_object(request, pk), ShareForm(posted(request)), ""
    if form.is_valid():
        with errors_onto(form):
            _, link = sharing.share(monitored, **form.cleaned_data)
            form = ShareForm()
    shares = monitored.shares.select_related("user")
    context = {"object": monitored, "form": form, "link": link, "shares": shares}
    return render(request, "monitor/shares.html", context)


@project_action(Role.ADMIN)
def end(request: ProjectRequest, pk: int, share_pk: int) -> HttpResponse:
    get_object_or_404(find_object(request, pk).shares, pk=share_pk).delete()
    return redirect("shares", request.project.name, pk)


def shared_list(request: SignedInRequest) -> HttpResponse:
    rows = request.user.shares.select_related("object__project")
    return render(request, "monitor/shared_list.html", {"page": page_of(request, rows)})


def shared(request: SignedInRequest, pk: int) -> HttpResponse:
    given = get_object_or_404(request.user.shares.select_related("object__project"), pk=pk)
    context = {"object": given.object, "page": page_of(request, sharing.shared_results(given))}
    with timezone.override(request.user.zone_or(given.object.project.zone)):
        return render(request, "monitor/shared.html", context)
