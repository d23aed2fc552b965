"""Showing a secret that was just made, on a page that can be reloaded for a few minutes.

It travels sealed, in a cookie for that one page, so the store never holds a token's secret.
"""

from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import get_random_string

from projects.store.encryption import WrongKeyError, seal, unseal

_SHOWN_SECONDS = 600


def show_secret(request: HttpRequest, path: str, secret: str) -> HttpResponse:
    """Go to the page, which calls `new_secret`. An empty secret is not shown."""
    if not secret:
        return HttpResponseRedirect(path)
    name = get_random_string(8)
    response = HttpResponseRedirect(f"{path}?new={name}")
    until = timezone.now().timestamp() + _SHOWN_SECONDS
    response.set_cookie(
        _cookie(path),
        seal([secret, name, request.session.session_key, until]),
        max_age=_SHOWN_SECONDS,
        path=path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    return response


def new_secret(request: HttpRequest) -> str:
    """Empty unless this session has just come from `show_secret`."""
    if (
        "new" in request.GET
        and (sealed := request.COOKIES.get(_cookie(request.path), "")).isascii()
    ):
        with suppress(WrongKeyError):
            secret, *made_for, until = unseal(sealed)
            is_for_this = made_for == [request.GET["new"], request.session.session_key]
            return str(secret) if is_for_this and timezone.now().timestamp() < until else ""
    return ""


def _cookie(path: str) -> str:
    """A page is also sent the cookies of the pages above it, so each depth has its own name."""
    return f"weir_new_secret_{path.count('/')}"
