"""The way back in: a link from the server's command line, which needs no password or provider."""

from datetime import timedelta

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_noop

from projects.models import User
from projects.people import accounts
from projects.sign_in import sessions

_LIFETIME = timedelta(minutes=15)


def issue_link(user: User) -> str:
    accounts.note(gettext_noop("made a sign-in link for"), user)
    return accounts.public_url(reverse("recover", args=[sessions.ticket_for(user, "recovery")]))


@login_not_required
@transaction.atomic
def recover(request: HttpRequest, key: str) -> HttpResponse:
    """It takes a POST, so that a chat's preview of the link does not use it up."""
    user = sessions.holder_of(key, "recovery", _LIFETIME)
    if user is None:
        return render(request, "projects/link_used.html", status=404)
    if request.method != "POST":
        return render(request, "projects/sign_in/recover.html", {"holder": user})
    sessions.sign_in_without_password(request, user)
    return redirect("home")
