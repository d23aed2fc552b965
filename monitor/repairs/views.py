from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import ngettext

from monitor.objects.views import find_object
from monitor.repairs import damage, repairs
from monitor.repairs.forms import RepairForm
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import problem_shown


@project_view(Role.EDITOR)
def repair(request: ProjectRequest, pk: int) -> HttpResponse:
    monitored, now = find_object(request, pk), timezone.now()
    lost, tables = damage.lost_columns(monitored), damage.likely_tables(monitored)
    form = RepairForm(posted(request), monitored, lost, tables)
    if request.POST.get("action") == "preview":
        with problem_shown() as context:
            context["plan"] = repairs.plan(monitored, *form.choice(), now)
        return render(request, "monitor/parts/repair_preview.html", context)
    if form.is_valid():
        with errors_onto(form):
            plan = repairs.plan(monitored, *form.choice(), now)
            repairs.carry_out(plan, now)
            said = ngettext(
                "Moved {count:,} rule, with its history.",
                "Moved {count:,} rules, with their history.",
                len(plan.moves),
            )
            messages.success(request, said.format(count=len(plan.moves)))
            return redirect(monitored)
    return render(request, "monitor/repair.html", {"form": form, "object": monitored})
