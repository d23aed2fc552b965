"""Asking for a code after the password, and the page on which users manage how they sign in."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from textwrap import wrap

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from projects.audit import audit
from projects.models import User
from projects.people.access import SignedInRequest
from projects.sign_in import second_factors, sessions
from projects.sign_in.forms import CodeForm, NewFactorForm
from projects.store.encryption import WrongKeyError, seal, unseal
from projects.web.forms import errors_onto, posted
from projects.web.new_secrets import new_secret, show_secret
from projects.web.pages import form_page

_WAITING, _NEW_SECRET = "waiting_for_code", "new_totp_secret"
_TIME_FOR_CODE = timedelta(minutes=10)


def after_password(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    """Every sign-in by a password, or by a link that sets one, goes through here."""
    if not user.has_second_factor:
        login(request, user, sessions.PASSWORD_BACKEND)
        return redirect(destination)
    audit.expect_nothing()
    request.session.cycle_key()
    request.session[_WAITING] = [sessions.ticket_for(user, "code"), destination]
    return redirect("sign-in-code")


@login_not_required
def ask_for_code(request: HttpRequest) -> HttpResponse:
    ticket, destination = request.session.get(_WAITING, ["", ""])
    user = sessions.holder_of(ticket, "code", _TIME_FOR_CODE)
    if user is None:
        messages.info(request, _("Enter your password again."))
        return redirect("login")
    form = CodeForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            second_factors.verify(user, form.cleaned_data["code"], timezone.now())
            del request.session[_WAITING]
            login(request, user, sessions.PASSWORD_BACKEND)
            return redirect(destination)
    return render(request, "projects/sign_in/code.html", {"form": form})


def security(request: SignedInRequest) -> HttpResponse:
    return render(request, "projects/sign_in/security.html", {"codes": new_secret(request)})


def add(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if user.has_second_factor or not user.has_password:
        return redirect("security")
    secret, form = _secret_on_offer(request), NewFactorForm(posted(request), request)
    if form.is_valid():
        with errors_onto(form):
            codes = second_factors.add(user, secret, form.cleaned_data["code"], timezone.now())
            del request.session[_NEW_SECRET]
            update_session_auth_hash(request, user)
            return show_secret(request, reverse("security"), "\n".join(codes))
    context = {
        "form": form,
        "key": " ".join(wrap(secret, 4)),
        "qr_code": second_factors.qr_code(user, secret),
    }
    return render(request, "projects/sign_in/new_factor.html", context)


def remove(request: SignedInRequest) -> HttpResponse:
    def act() -> HttpResponse:
        second_factors.remove(request.user)
        update_session_auth_hash(request, request.user)
        messages.success(request, _("The second factor is removed."))
        return redirect("security")

    intro = _("The password alone will then be enough to sign in.")
    return _with_code(request, act, _("Remove the second factor"), intro)


def renew_codes(request: SignedInRequest) -> HttpResponse:
    def act() -> HttpResponse:
        codes = second_factors.renew_recovery_codes(request.user)
        return show_secret(request, reverse("security"), "\n".join(codes))

    intro = _("Your old recovery codes will stop working.")
    return _with_code(request, act, _("Make new recovery codes"), intro)


def _with_code(
    request: SignedInRequest, act: Callable[[], HttpResponse], title: str, intro: str
) -> HttpResponse:
    if not request.user.has_second_factor:
        return redirect("security")
    form = CodeForm(posted(request))
    if form.is_valid():
        with errors_onto(form):
            second_factors.verify(request.user, form.cleaned_data["code"], timezone.now())
            return act()
    return form_page(request, form, title, intro=intro, submit=title, back=reverse("security"))


def _secret_on_offer(request: SignedInRequest) -> str:
    """The same until it is confirmed, so that a typing mistake needs no second scan."""
    with suppress(WrongKeyError):
        return str(unseal(request.session.get(_NEW_SECRET, "")))
    secret = second_factors.new_secret()
    request.session[_NEW_SECRET] = seal(secret)
    return secret
