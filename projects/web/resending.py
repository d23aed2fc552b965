"""A form that is sent twice, by a reload or a second click, is carried out once."""

import json

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from projects.web.languages import Handler

_SESSION_KEY = "sent_forms"
_REMEMBERED = 20
_TOKEN = "csrfmiddlewaretoken"


def carry_out_once(get_response: Handler) -> Handler:
    """A form that was carried out redirects. Sent again unchanged, it only goes there again."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (key := _key(request)):
            return get_response(request)
        sent = request.session.get(_SESSION_KEY, [])
        if location := dict(sent).get(key):
            messages.info(request, _("This form was sent before, so nothing was done twice."))
            return HttpResponseRedirect(location)
        response = get_response(request)
        if isinstance(response, HttpResponseRedirect) and request.user.is_authenticated:
            request.session[_SESSION_KEY] = [*sent, [key, response.url]][-_REMEMBERED:]
        return response

    return middleware


def _key(request: HttpRequest) -> str:
    """Django masks its CSRF token anew for each page, so the token tells one page from another."""
    if request.method != "POST" or request.path.startswith("/api/"):
        return ""
    if not (request.user.is_authenticated and _TOKEN in request.POST):
        return ""
    # htmx sends the newest token in the form, and the page's own in this header.
    page = request.headers.get("Weir-Page", "")
    files = [(file.name, file.size) for _name, some in request.FILES.lists() for file in some]
    sent = json.dumps([request.get_full_path(), page, list(request.POST.lists()), files])
    return salted_hmac(__name__, sent, algorithm="sha256").hexdigest()[:32]
