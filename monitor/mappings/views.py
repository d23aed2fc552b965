"""The editor of an object's new names for its columns."""

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from monitor.mappings import mappings
from monitor.mappings.forms import MappingForm
from monitor.objects.objects import save_object
from monitor.objects.views import confirm_saved, find_object
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import problem_shown
from projects.web.stale_forms import is_current


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored, now = find_object(request, pk), timezone.now()
    form = MappingForm(posted(request), request.FILES or None, monitored)
    if request.POST.get("action") == "preview":
        with problem_shown() as context:
            if not form.is_valid():
                raise ValidationError(form.errors.as_data())
            context |= mappings.preview(monitored, form.rename(), now)
        return render(request, "monitor/parts/mapping_preview.html", context)
    if is_current(request, monitored.subject) and form.is_valid():
        with errors_onto(form):
            rename = form.rename()
            if form.upload:
                # A file that does not fit must not replace one that does.
                mappings.preview(monitored, rename, now)
                replace = form.cleaned_data["replace"]
                rename = mappings.upload(request.project, form.upload, now, replace=replace)
            unchecked = save_object(monitored, monitored.spec | {"rename": rename or None}, now)
            confirm_saved(request, unchecked, _("The new names are saved."))
            return redirect(monitored)
    return render(request, "monitor/mapping.html", {"form": form, "object": monitored})
