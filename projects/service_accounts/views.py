from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from projects.models import Role
from projects.people import accounts
from projects.people.access import ProjectRequest, project_action, project_view
from projects.people.user_views import confirm_revoking, tokens_page
from projects.service_accounts import service_accounts
from projects.web.forms import errors_onto, posted
from projects.web.pages import confirm, outcome_shown


class ServiceAccountForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=50,
        help_text=gettext_lazy("What it is for, such as airflow."),
    )
    role = forms.ChoiceField(
        label=gettext_lazy("Role"),
        choices=Role.choices,
        initial=Role.EDITOR,
        help_text=gettext_lazy("Calling a gate takes an editor."),
    )


@project_view(Role.ADMIN)
def account_list(request: ProjectRequest) -> HttpResponse:
    form = ServiceAccountForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            service_accounts.create(request.project, **form.cleaned_data)
            return redirect("service-account", request.project.name, form.cleaned_data["name"])
    rows = service_accounts.of(request.project).prefetch_related("user__tokens")
    context = {"form": form, "accounts": rows, "roles": Role.choices}
    return render(request, "projects/service_accounts.html", context)


@project_view(Role.ADMIN)
def tokens(request: ProjectRequest, name: str) -> HttpResponse:
    return tokens_page(request, service_accounts.find(request.project, name).user)


@project_view(Role.ADMIN)
def revoke_token(request: ProjectRequest, name: str, token_id: int) -> HttpResponse:
    token = get_object_or_404(service_accounts.find(request.project, name).user.tokens, pk=token_id)
    back = request.project.url_of("service-account", name)
    return confirm_revoking(request, token, back)


@project_action(Role.ADMIN)
def change_role(request: ProjectRequest, name: str) -> HttpResponse:
    account = service_accounts.find(request.project, name)
    with outcome_shown(request, _("The role of {user} is changed.").format(user=account.user)):
        accounts.change_role(account, request.POST.get("role", ""))
    return redirect("service-accounts", request.project.name)


@project_view(Role.ADMIN)
def delete(request: ProjectRequest, name: str) -> HttpResponse:
    account = service_accounts.find(request.project, name)
    return confirm(
        request,
        lambda: service_accounts.delete(account),
        title=_("Delete {name}").format(name=account.user),
        consequence=_("Anything that uses one of its tokens will stop working."),
        done=_("The service account is deleted."),
        back=request.project.url_of("service-accounts"),
    )
