"""Someone who uses a real `weir serve`, through its console, its API and the command line."""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import psycopg
import requests

from benchmarks.features import inputs
from benchmarks.processes import cpu_seconds, longest_lock
from benchmarks.race import Cost
from benchmarks.workspace import Workspace
from tests.support.forms import shown
from tests.support.receivers import listening
from tests.support.servers import eventually
from tests.support.sites import BIN, Site

_PATIENCE_SECONDS = 900
_PROBE_EVERY_SECONDS = 0.02
_REFUSAL = 'class="alert alert-danger" role="status"'


class User:
    """Whatever fails ends the benchmark, so no refusal is timed as if it were the work."""

    def __init__(self, workspace: Workspace, size: inputs.Size) -> None:
        enter = self.enter = workspace.cleanup.enter_context
        self.workspace, self.size, self._serving = workspace, size, ExitStack()
        self.folder = Path(enter(tempfile.TemporaryDirectory()))
        self.warehouse = inputs.make_warehouse(workspace, size)
        inputs.write_files(self.folder, size)
        self.site, self._store_file = Site(self.folder), self.folder / "home/weir.sqlite3"
        enter(self._serving)
        self.restart()
        self.receiver = enter(listening())
        self._browser = self.site.first_admin()
        self.site.set_up(self.warehouse)
        self.store = enter(closing(sqlite3.connect(self._store_file, timeout=60)))
        self._job_tables = self.column(
            "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND c.name = 'dispatch_at'"
        )

    def restart(self, **settings: str) -> None:
        self._serving.close()
        self.site.environment |= settings
        self._pid = self._serving.enter_context(self.site.serving()).pid

    def in_warehouse(self, *statements: str) -> None:
        with psycopg.connect(self.warehouse, autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def weir(self, line: str, exits: int = 0, **settings: str) -> None:
        """In the line, SOURCE stands for the warehouse."""
        self._run([BIN / "weir", *line.replace("SOURCE", self.warehouse).split()], exits, settings)

    def python(self, code: str) -> None:
        self._run([sys.executable, "-c", code.replace("SOURCE", self.warehouse)], 0, {})

    def api(self, method: str, path: str, file: str = "", **body: Any) -> requests.Response:
        start = "" if path.startswith("/") else "/projects/shop/"
        return _accepted(
            requests.request(
                method,
                f"{self.site.url}/api/v1{start}{path}",
                json=body or None,
                files=self._files(file),
                headers={"Authorization": f"Bearer {self.site.environment['WEIR_TOKEN']}"},
                timeout=_PATIENCE_SECONDS,
            )
        )

    def job(self, path: str, **body: Any) -> None:
        started = self.api("post", path, **body).json()
        self.wait()
        if problem := self.api("get", f"{path}{started['id']}/").json().get("problem"):
            raise SystemExit(f"{path} failed: {problem}")

    def page(self, path: str) -> requests.Response:
        return _accepted(self._browser.get(self._page_url(path)))

    def post(self, path: str, file: str = "", status: int = 302, **form: Any) -> requests.Response:
        """A form that is accepted leads to another page, which is fetched too."""
        form["csrfmiddlewaretoken"] = self._browser.cookies["weir_csrf"]
        answer = self._browser.post(self._page_url(path), form, files=self._files(file))
        if [*answer.history, answer][0].status_code != status or _REFUSAL in answer.text:
            raise SystemExit(f"{path} answered {answer.status_code}: {answer.text[-3000:]}")
        return _accepted(answer)

    def submit(self, path: str, **changes: Any) -> None:
        self.post(path, **shown(self.page(path)) | changes)

    def import_(self, file: str, table: str = "") -> None:
        plan = self.post("rules/import/", file, 200, source="default", table=table)
        approved = re.findall(r'name="approved" value="(\w+)"', plan.text)
        self.post("rules/import/", **shown(plan) | {"file": "", "approved": approved})

    def add_webhook(self) -> None:
        self.api("post", "channels/", name="desk", kind="webhook", url=self.receiver.url)

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.store.execute(sql)]

    def newest(self, rows: str) -> int:
        return int(self.column(f"SELECT max(id) FROM {rows}")[0])

    def object_id(self, table: str) -> int:
        return self.newest(f"monitor_monitoredobject WHERE full_name = 'public.{table}'")

    def wait(self) -> None:
        """Until the workers have done all that is due, or was started."""
        busy = " UNION ALL ".join(
            f"SELECT 1 FROM {table} WHERE dispatch_at IS NOT NULL "
            "AND (state = 'running' OR due_at < datetime('now', '+2 seconds'))"
            for table in self._job_tables
        )
        eventually(lambda: not self.column(f"{busy} LIMIT 1"), _PATIENCE_SECONDS, 0.02)

    def wait_for(self, rows: str, count: int) -> None:
        counting = f"SELECT count(*) FROM {rows}"
        eventually(lambda: self.column(counting)[0] >= count, _PATIENCE_SECONDS, 0.1)

    def cost(self, use: Callable[["User"], object]) -> Cost:
        ended, cpu_before, started_at = threading.Event(), self._cpu_seconds(), time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            locked = pool.submit(longest_lock, self._store_file, ended.is_set, _PROBE_EVERY_SECONDS)
            try:
                use(self)
                self.wait()
                seconds = time.monotonic() - started_at
            finally:
                ended.set()
        return Cost(seconds, self._cpu_seconds() - cpu_before, locked.result())

    def _page_url(self, path: str) -> str:
        return urljoin(f"{self.site.url}/p/shop/", path)

    def _cpu_seconds(self) -> float:
        commands = os.times()
        return cpu_seconds(self._pid) + commands.children_user + commands.children_system

    def _files(self, name: str) -> dict[str, tuple[str, bytes]] | None:
        return {"file": (name, (self.folder / name).read_bytes())} if name else None

    def _run(self, command: list[Any], exits: int, settings: dict[str, str]) -> None:
        environment = self.site.environment | settings
        ended = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True)
        if ended.returncode != exits:
            said = (ended.stdout[-1000:] + ended.stderr).decode()
            raise SystemExit(f"{command[1]} exited with {ended.returncode}: {said}")


def _accepted(answer: requests.Response) -> requests.Response:
    if not answer.ok:
        raise SystemExit(f"{answer.url} answered {answer.status_code}: {answer.text[:1000]}")
    return answer
