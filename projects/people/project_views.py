"""Choosing, creating and setting up a project, and its members."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from projects.models import GroupRole, Membership, Project, Role
from projects.people import accounts
from projects.people.access import (
    ProjectRequest,
    SignedInRequest,
    current_project,
    project_action,
    project_view,
    site_admin_view,
)
from projects.people.forms import GroupRoleForm, MemberForm, ProjectForm, ProjectSettingsForm
from projects.web.forms import errors_onto, posted
from projects.web.new_secrets import new_secret, show_secret
from projects.web.pages import confirm, form_page, outcome_shown
from projects.web.stale_forms import is_current


def home(request: SignedInRequest) -> HttpResponse:
    if project := current_project(request, list(request.user.visible_projects())):
        return redirect(project)
    if request.user.is_superuser:
        return redirect("project-new")
    return redirect("shared-list")


@site_admin_view
def create(request: SignedInRequest) -> HttpResponse:
    form = ProjectForm(posted(request), initial={"language": get_language()})
    if form.is_valid():
        project = form.save()
        # The first project has nothing to show until it has a source.
        return redirect(project if Project.objects.count() > 1 else "source-new")
    intro = _("A project holds a team's monitored tables, rules and alerts.")
    return form_page(request, form, _("New project"), intro=intro, submit=_("Create project"))


@project_view(Role.ADMIN)
def settings(request: ProjectRequest) -> HttpResponse:
    form = ProjectSettingsForm(posted(request), instance=request.project)
    form.fields["name"].disabled = True
    if is_current(request, f"project:{request.project.pk}") and form.is_valid():
        form.save()
        messages.success(request, _("The settings are saved."))
        return redirect("project-settings", request.project.name)
    return form_page(request, form, _("Project settings"))


@project_view(to_post=Role.ADMIN)
def members(request: ProjectRequest) -> HttpResponse:
    form = MemberForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            membership, link = accounts.add_member(request.project, **form.cleaned_data)
            messages.success(request, _("{user} is now a member.").format(user=membership.user))
            return show_secret(request, request.project.url_of("members"), link)
    rows = request.project.human_memberships()
    context = {
        "form": form,
        "link": new_secret(request),
        "memberships": rows,
        "group_roles": request.project.group_roles.all(),
        "roles": Role.choices,
    }
    return render(request, "projects/members.html", context)


def _role_given(request: ProjectRequest, pk: int, to_group: bool) -> Membership | GroupRole:
    if to_group:
        return get_object_or_404(request.project.group_roles, pk=pk)
    return get_object_or_404(request.project.human_memberships(), pk=pk)


@project_action(Role.ADMIN)
def change_role(request: ProjectRequest, pk: int, to_group: bool = False) -> HttpResponse:
    given = _role_given(request, pk, to_group)
    with outcome_shown(request, _("The role of {user} is changed.").format(user=given)):
        accounts.change_role(given, request.POST.get("role", ""))
    return redirect("members", request.project.name)


@project_view(Role.ADMIN)
def remove_role(request: ProjectRequest, pk: int, to_group: bool = False) -> HttpResponse:
    given = _role_given(request, pk, to_group)
    if isinstance(given, GroupRole):
        is_own = given in request.user.group_roles()
        consequence = _("Its people lose this role at once, in the console and in the API.")
    else:
        is_own = given.user == request.user
        consequence = _("They will no longer see this project.")
        if given.user.uses_sso:
            consequence = _("They will keep only the role that a group gives them, if any.")
    return confirm(
        request,
        lambda: accounts.remove_role(given),
        title=_("Remove {name}").format(name=given),
        consequence=consequence,
        done=_("{user} is removed.").format(user=given),
        back=request.project.url_of("members"),
        then=reverse("home") if is_own else "",
    )


@project_view(Role.ADMIN)
def add_group(request: ProjectRequest) -> HttpResponse:
    form, back = GroupRoleForm(posted(request)), request.project.url_of("members")
    if form.is_valid():
        with errors_onto(form):
            accounts.give_group_role(request.project, **form.cleaned_data)
            return redirect(back)
    intro = _("Everyone in the group gets the role when they sign in, with no invitation.")
    title = _("Give a group a role")
    return form_page(request, form, title, intro=intro, submit=_("Add"), back=back)
