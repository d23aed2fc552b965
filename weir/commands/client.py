"""Calling a Weir server's API, for the commands that run elsewhere."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from checks.base.errors import InputError, raised_as
from weir_gate.client import Client, WeirError

_ANSWER_SECONDS = 600


def request(method: str, project: str, path: str, **sent: Any) -> tuple[int, dict[str, Any]]:
    """The status and JSON of the answer. Raises InputError for one in the API's error format."""
    with raised_as(InputError, WeirError):
        return Client(project).request(method, path, _ANSWER_SECONDS, **sent)


def get(project: str, path: str, **query: Any) -> dict[str, Any]:
    return request("GET", project, path, params=query)[1]


def listed(project: str, path: str, **query: Any) -> Iterator[dict[str, Any]]:
    """The rows of all pages."""
    for page in count(1):
        answer = get(project, path, page=page, **query)
        yield from answer["results"]
        if not answer["next"]:
            return
