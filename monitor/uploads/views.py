from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.uploads import uploads
from monitor.uploads.forms import UploadForm
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, page_of


@project_view(Role.EDITOR)
def upload_list(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_onto(form):
            monitored, notes, sheets = uploads.upload_file(
                request.project, now=timezone.now(), **form.cleaned_data
            )
            if sheets and not monitored.sheet:
                return redirect("object-sheets", request.project.name, monitored.pk)
            for note in [] if sheets else notes[:5]:
                messages.warning(
                    request,
                    _("{note} You can paste this under Settings, in File format.").format(
                        note=note
                    ),
                )
            return redirect(monitored)
    context = {"form": form, "page": page_of(request, request.project.uploads.all())}
    return render(request, "monitor/uploads.html", context)


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=pk)
    return confirm(
        request,
        lambda: uploads.delete_upload(upload),
        title=_("Delete {name}").format(name=upload),
        consequence=_("Rules on it are kept, but end in errors until it is uploaded again."),
        done=_("The file is deleted."),
        back=request.project.url_of("uploads"),
    )
