"""A timed use of Weir, and short ways to write one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.features.inputs import LAST_DAY
from benchmarks.features.user import User

Use = Callable[[User], object]

HERE, SERVER = "--source SOURCE", "--project shop"


@dataclass(frozen=True)
class Feature:
    work: str
    # The field of `Size` that it grows with.
    grows_with: str
    interface: str
    use: Use
    # Not timed.
    prepare: Use = lambda user: None


def command(work: str, grows_with: str, line: str, exits: int = 0) -> Feature:
    return Feature(work, grows_with, "command", lambda u: u.weir(filled(u, line), exits))


def python(work: str, grows_with: str, code: str) -> Feature:
    return Feature(work, grows_with, "Python", lambda u: u.python(code))


def page(work: str, grows_with: str, path: str) -> Feature:
    return Feature(work, grows_with, "console", lambda u: u.page(filled(u, path)))


def form(work: str, grows_with: str, path: str, **fields: Any) -> Feature:
    return Feature(work, grows_with, "console", lambda u: u.post(filled(u, path), **fields))


def call(work: str, grows_with: str, request: str, **body: Any) -> Feature:
    """The request is a method and a path."""
    method, path = request.split()
    return Feature(work, grows_with, "API", lambda u: u.api(method, filled(u, path), **body))


def filled(user: User, text: str) -> str:
    """{sensors} is that object's id, and {run} the newest run's."""

    class Names(dict[str, object]):
        def __missing__(self, name: str) -> int:
            is_table = name in ("sensors", "trips", "m0")
            return user.object_id(name) if is_table else user.newest(f"monitor_{name}")

    return text.format_map(Names(first=user.size.first_day, last=LAST_DAY, days=user.size.days))
