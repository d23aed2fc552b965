"""Calling a Weir server's API, for the commands that run elsewhere."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from checks.base.errors import InputError
from weir_gate.client import Client, WeirError

_ANSWER_SECONDS = 600


def post(project: str, path: str, body: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """The status and JSON of the answer. Raises InputError for one in the API's error format."""
    return _request("POST", project, path, json=body)


def upload(
    project: str, path: str, fields: dict[str, Any], content: bytes
) -> tuple[int, dict[str, Any]]:
    """As `post`, with a file that may be too large for JSON."""
    return _request("POST", project, path, data=fields, files={"upload": content})


def get(project: str, path: str, **query: Any) -> dict[str, Any]:
    return _request("GET", project, path, params=query)[1]


def listed(project: str, path: str, **query: Any) -> Iterator[dict[str, Any]]:
    """The rows of all pages."""
    for page in count(1):
        answer = get(project, path, page=page, **query)
        yield from answer["results"]
        if not answer["next"]:
            return


def _request(method: str, project: str, path: str, **sent: Any) -> tuple[int, dict[str, Any]]:
    try:
        return Client(project).request(method, path, _ANSWER_SECONDS, **sent)
    except WeirError as error:
        raise InputError(str(error)) from None
