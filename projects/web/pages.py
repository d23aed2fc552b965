"""Pieces that pages of every app share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.exceptions import TooManyFieldsSent, ValidationError
from django.core.paginator import Page
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme

from checks.base.errors import CheckError
from projects.web.paging import QuickPaginator
from projects.web.validation import refusing

PAGE_SIZE = 50
MOST_IDS = 30_000

_TEXT_TYPES = {
    "csv": "text/csv",
    "txt": "text/plain",
    "md": "text/markdown",
    "yaml": "application/yaml",
}


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE, key: str = "page") -> Page[Any]:
    """Where a page has several lists, each has a `key` of its own in the URL."""
    paginator = QuickPaginator(rows, size)
    paginator.key = key
    return paginator.get_page(request.GET.get(key, 1))


def form_page(request: HttpRequest, form: BaseForm, title: str, **context: Any) -> HttpResponse:
    """A page that is only a form. The context may give its `intro`, `submit` and `back`."""
    return render(request, "form_page.html", {"form": form, "title": title, **context})


def ids_in(data: QueryDict, key: str) -> list[int]:
    """A value may hold several, with commas between. What could be no row's id is left out."""
    given = ",".join(data.getlist(key)).split(",")
    if len(given) > MOST_IDS:
        raise TooManyFieldsSent
    return [int(each) for each in given if each.isdecimal() and len(each) < 19]


def came_from(request: HttpRequest, otherwise: str) -> str:
    """The page that the URL's `next` names, if it is one of this site's."""
    path = request.GET.get("next", "")
    is_ours = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return path if is_ours else otherwise


def download(text: str, name: str) -> HttpResponse:
    """A spreadsheet needs the byte-order mark to read a CSV file as UTF-8."""
    suffix = name.rpartition(".")[2]
    response = HttpResponse(
        text.encode("utf-8-sig" if suffix == "csv" else "utf-8"),
        content_type=f"{_TEXT_TYPES[suffix]}; charset=utf-8",
    )
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


@contextmanager
def outcome_shown(request: HttpRequest, done: str) -> Iterator[None]:
    """Say on the next page that the block worked, or why it was refused."""
    with problem_shown() as context:
        yield
        messages.success(request, done)
    if "problem" in context:
        messages.error(request, context["problem"])


@contextmanager
def problem_shown() -> Iterator[dict[str, Any]]:
    """A context for the block to fill. A refusal, or a CheckError, becomes its `problem`."""
    context: dict[str, Any] = {}
    try:
        with refusing(CheckError):
            yield context
    except ValidationError as error:
        context["problem"] = " ".join(error.messages)


def confirm(
    request: HttpRequest,
    action: Callable[[], object],
    *,
    title: str,
    consequence: str,
    done: str,
    back: str,
    then: str = "",
) -> HttpResponse:
    """Ask before something that cannot be undone; on POST, do it."""
    if request.method != "POST":
        context = {"title": title, "consequence": consequence, "back": back}
        return render(request, "confirm.html", context)
    with outcome_shown(request, done):
        action()
        return redirect(then or back)
    return redirect(back)
