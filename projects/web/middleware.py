from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _

from projects.api.errors import error_body
from projects.web.languages import Handler

MAX_FILE_REQUEST_BYTES = 201 * 2**20


def refuse_bad_requests(get_response: Handler) -> Handler:
    """Refuse a host that is not ours, too large a body, and NUL, which PostgreSQL cannot look up.

    Django's CommonMiddleware would check the host too, but it redirects, and a scheduler that calls
    the API can take a redirect for success. A probe may name any host: its answer holds no link.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info not in settings.PROBE_PATHS:
            request.get_host()
        if "%00" in request.get_full_path():
            return _refusal(request, 400, "invalid", _("A URL cannot hold NUL."))
        has_files = request.content_type == "multipart/form-data"
        limit = MAX_FILE_REQUEST_BYTES if has_files else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        length = request.headers.get("Content-Length", "")
        # Under gunicorn, Django would read such a body as empty.
        if not length and "Transfer-Encoding" in request.headers:
            return _refusal(request, 411, "invalid", _("Send the body with a Content-Length."))
        if length.isdecimal() and int(length[:20]) > limit:
            problem = _("A request can hold {limit} MB.").format(limit=limit // 2**20)
            return _refusal(request, 413, "too_large", problem)
        return get_response(request)

    return middleware


def _refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(code, message, {}), status=status)
    return HttpResponse(message, content_type="text/plain", status=status)


def answer_browsers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # Back must not show a page after its reader has signed out.
        if not request.path.startswith("/api/") and request.path_info not in settings.PROBE_PATHS:
            add_never_cache_headers(response)
        if "HX-Request" in request.headers:
            return _for_htmx(request, response)
        # A sign-in that interrupted a form ends at the form's address.
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED and not response.content:
            response.content = render_to_string("405.html")
        return response

    return middleware


def _for_htmx(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """A refusal is a sentence, shown on the page that asked, so that no typing is lost."""
    if response.status_code == HTTPStatus.FORBIDDEN:
        reason = _("This was not allowed. Your role or your session has changed.")
        return _refusal(request, 403, "forbidden", reason)
    if response.status_code != HTTPStatus.FOUND:
        return response
    if response["Location"].startswith(reverse(settings.LOGIN_URL)):
        advice = _("You have been signed out. Sign in again in another tab, then go on here.")
        return _refusal(request, 401, "not_signed_in", advice)
    # htmx would follow it unseen, and put the next page into a part of this one.
    response.status_code, response["HX-Redirect"] = HTTPStatus.OK, response["Location"]
    del response["Location"]
    return response
