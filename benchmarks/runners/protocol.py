"""How a runner is driven. It needs only the standard library, which every environment has."""

import json
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Job:
    url: str
    # A Weir rule file with one object.
    file: Path
    table: str
    rules: list[dict[str, Any]]

    @property
    def duckdb_path(self) -> str | None:
        return self.url.removeprefix("duckdb:///") if self.url.startswith("duckdb:") else None

    @property
    def is_on_trino(self) -> bool:
        return self.url.startswith("trino:")

    def trino_login(self, user_key: str) -> dict[str, Any]:
        login = self.login(user_key)
        del login["password"]
        catalog, schema = login.pop("database").split("/")
        return login | {"catalog": catalog, "schema": schema, "http_scheme": "http"}

    def login(self, user_key: str) -> dict[str, Any]:
        url = urlsplit(self.url)
        place = {"host": url.hostname, "port": url.port, "database": url.path[1:]}
        return {**place, user_key: url.username, "password": url.password}


def serve(prepare: Callable[[Job], Callable[[], Values]]) -> None:
    """Say "ready". Then run once for each line of input, and answer with a line of JSON.

    `prepare` translates the rules and is not timed. What it returns reads that translation,
    connects and checks, and gives each rule's value by name.
    """
    url, file = sys.argv[1], Path(sys.argv[2])
    (checked,) = json.loads(file.read_text())["objects"]
    run = prepare(Job(url, file, checked["table"], checked["rules"]))
    answers, sys.stdout = sys.stdout, sys.stderr
    print("ready", file=answers, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        values = run()
        answer = {"seconds": time.perf_counter() - start, "values": values}
        print(json.dumps(answer, default=float), file=answers, flush=True)
