"""Project templates."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from monitor.models import ProjectTemplate
from monitor.project_templates import project_templates
from monitor.project_templates.forms import ApplyTemplateForm, TemplateForm
from monitor.rules.views import find_rule
from projects.models import Role
from projects.people.access import ProjectRequest, project_view
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, form_page, ids_in, outcome_shown, page_of
from projects.web.stale_forms import is_current


@project_view()
def template_list(request: ProjectRequest) -> HttpResponse:
    page = page_of(request, request.project.templates.all())
    return render(request, "monitor/templates.html", {"page": page})


@project_view(Role.EDITOR)
def edit(request: ProjectRequest, pk: int | None = None) -> HttpResponse:
    template = ProjectTemplate(project=request.project, definition={})
    if pk:
        template = get_object_or_404(request.project.templates, pk=pk)
    initial = template.spec
    if request.method == "GET" and (chosen := ids_in(request.GET, "rule")):
        rule = find_rule(request, chosen[0])
        with outcome_shown(request, ""):
            initial = project_templates.spec_from(rule, rule.template_label) | {"name": rule.name}
            if "parameters" not in initial:
                initial["rule"]["name"] = rule.name
    form = TemplateForm(posted(request), initial=initial)
    if is_current(request, f"template:{pk}") and form.is_valid():
        with errors_onto(form):
            project_templates.save_template(template, form.spec())
            messages.success(request, _("The template is saved."))
            return redirect("template-apply", request.project.name, template.pk)
    title = _("Edit {name}").format(name=template) if pk else _("New template")
    return form_page(request, form, title, back=request.project.url_of("templates"))


@project_view(Role.EDITOR)
def apply(request: ProjectRequest, pk: int) -> HttpResponse:
    template = get_object_or_404(request.project.templates, pk=pk)
    form = ApplyTemplateForm(posted(request), template)
    if form.is_valid():
        with errors_onto(form):
            made = project_templates.apply(template, form.targets(), request.user, timezone.now())
            said = ngettext("Added {count:,} rule.", "Added {count:,} rules.", len(made))
            messages.success(request, said.format(count=len(made)))
            return redirect("rules", request.project.name)
    title, submit = _("Apply {template}").format(template=template), _("Add the rules")
    intro = _("Each rule takes the partition, trigger and channels of its object's newest one.")
    back = request.project.url_of("templates")
    return form_page(request, form, title, intro=intro, submit=submit, back=back, asks_source=True)


@project_view(Role.EDITOR)
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    template = get_object_or_404(request.project.templates, pk=pk)
    return confirm(
        request,
        template.delete,
        title=_("Delete {name}").format(name=template),
        consequence=_("The rules that were made from it stay."),
        done=_("The template is deleted."),
        back=request.project.url_of("templates"),
    )
