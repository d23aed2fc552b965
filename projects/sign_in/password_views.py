"""The first admin, and passwords."""

from typing import Any, cast

from django.conf import settings
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils import timezone
from django.utils.translation import gettext_lazy

from projects.models import User
from projects.people import accounts
from projects.people.forms import FirstAdminForm, ForgottenForm, shorten_help
from projects.sign_in.second_factor_views import after_password
from projects.sign_in.sessions import PASSWORD_BACKEND
from projects.sign_in.sso_views import start_connecting
from projects.web.forms import posted


@login_not_required
@transaction.atomic
def setup(request: HttpRequest, key: str) -> HttpResponse:
    if not accounts.is_setup_key(key):
        return render(request, "projects/link_used.html", status=404)
    # `weir token --create-admin` may have made this admin already, without a password.
    username = request.POST.get("username", "").replace("\0", "")
    admin = User.objects.filter(username=username, is_superuser=True).first()
    form = FirstAdminForm(posted(request), instance=admin or User(is_superuser=True))
    if form.is_valid():
        login(request, form.save(), PASSWORD_BACKEND)
        return redirect("home")
    return render(request, "projects/setup.html", {"form": form})


class SignIn(views.LoginView):
    template_name = "projects/sign_in.html"
    extra_context = {"needs_setup": accounts.needs_setup}

    def post(self, request: HttpRequest, *arguments: Any, **path: Any) -> HttpResponse:
        if not settings.WEIR_PASSWORDS:
            return redirect("login")
        return super().post(request, *arguments, **path)

    def form_valid(self, form: Any) -> HttpResponse:
        return after_password(self.request, form.get_user(), self.get_success_url())


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not anyone has the address."""
    if not settings.WEIR_PASSWORDS:
        return redirect("login")
    form = ForgottenForm(posted(request))
    if form.is_valid():
        for user in User.objects.filter(email__iexact=form.cleaned_data["email"]):
            accounts.email_password_link(user, timezone.now())
    context = {"form": form, "is_sent": form.is_valid(), "can_send": bool(settings.EMAIL_HOST)}
    return render(request, "projects/forgot_password.html", context)


class SetPassword(views.PasswordResetConfirmView):
    """With single sign-on, the link's holder can connect the account instead."""

    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if user and user.takes_password_links else None

    @property
    def holder(self) -> User:
        return cast("User", self.user)

    @property
    def can_connect(self) -> bool:
        """Connecting removes the second factor, so a mailbox must not be enough for it."""
        is_guarded = settings.WEIR_PASSWORDS and self.holder.has_second_factor
        return bool(settings.WEIR_OIDC_ISSUER) and not is_guarded

    def post(self, request: HttpRequest, *arguments: Any, **path: Any) -> HttpResponse:
        if self.can_connect and ("sso" in request.POST or not settings.WEIR_PASSWORDS):
            return start_connecting(request, self.holder)
        return super().post(request, *arguments, **path)

    def form_valid(self, form: Any) -> HttpResponse:
        super().form_valid(form)
        return after_password(self.request, self.holder, reverse("home"))

    def get_template_names(self) -> list[str]:
        return ["projects/set_password.html" if self.validlink else "projects/link_used.html"]

    def get_form(self, form_class: Any = None) -> Any:
        return shorten_help(super().get_form(form_class), "new_password1", "new_password2")


class ChangePassword(SuccessMessageMixin[Any], views.PasswordChangeView):
    template_name = "form_page.html"
    success_url = reverse_lazy("home")
    success_message = gettext_lazy("Your password is changed.")

    def dispatch(self, request: HttpRequest, *arguments: Any, **path: Any) -> Any:
        if not cast("User", request.user).has_password:
            return redirect("security")
        return super().dispatch(request, *arguments, **path)

    def get_form(self, form_class: Any = None) -> Any:
        return shorten_help(super().get_form(form_class), "new_password1", "new_password2")
