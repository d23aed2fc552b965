"""A real `weir serve` under many rules, many gates and no work at all."""

import json
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import requests

from benchmarks import processes
from benchmarks.race import Limit
from benchmarks.workspace import Workspace
from tests.support.servers import eventually
from tests.support.sites import Site

_PATIENCE_SECONDS = 3600
_IDLE_SECONDS = 10
_RULES = [
    {"template": "row_count"},
    {"template": "duplicates", "columns": ["id"]},
    *({"template": "nulls", "columns": [name]} for name in ("id", "a", "b", "c", "n")),
    {"template": "outliers", "column": "n", "min": 0},
    {"template": "outliers", "column": "a", "allowed": ["a"]},
    {"template": "field_metric", "column": "n", "function": "sum", "alarm": "value < 0"},
]


class _Server:
    """Its warehouse is a SQLite file of tables with 20 rows, on which every rule passes."""

    def __init__(self, workspace: Workspace, tables: int) -> None:
        enter = workspace.cleanup.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory()))
        self.site, started_at = Site(folder), time.monotonic()
        self.pid = enter(self.site.serving()).pid
        self.ready_seconds = time.monotonic() - started_at
        self.store = enter(closing(sqlite3.connect(folder / "home/weir.sqlite3", timeout=60)))
        self.warehouse = enter(closing(sqlite3.connect(folder / "shop.db")))
        rows = [(number, "a", "b", "c", number) for number in range(20)]
        with self.warehouse:
            for table in range(tables):
                self.warehouse.execute(
                    f"CREATE TABLE t{table} (id int, a text, b text, c text, n int)"
                )
                self.warehouse.executemany(f"INSERT INTO t{table} VALUES (?, ?, ?, ?, ?)", rows)
        self._tables = tables

    def add_rules(self, rules: list[dict[str, Any]], **keys: str) -> None:
        self.browser = self.site.first_admin()
        self.site.set_up(f"sqlite:///{self.site.folder}/shop.db")
        named = [rule | {"name": f"rule {number}"} for number, rule in enumerate(rules)]
        objects = [{"table": f"t{table}", "rules": named, **keys} for table in range(self._tables)]
        for start in range(0, len(objects), 500):
            self.site.api("post", "apply/", content=json.dumps({"objects": objects[start:][:500]}))
        self._wait_for(0, "monitor_inspection")

    def run_schedules(self) -> float:
        """Make every schedule due now. The seconds until the last result is stored."""
        runs, started_at = self._count("monitor_run") + self._tables, time.monotonic()
        with self.store:
            self.store.execute("UPDATE monitor_schedule SET due_at = datetime('now')")
        self._wait_for(runs, "monitor_run WHERE dispatch_at IS NULL")
        seconds = time.monotonic() - started_at
        if self._count("monitor_run WHERE verdict <> 'pass'"):
            raise SystemExit("A rule that should pass did not.")
        return seconds

    def pass_gate(self, attempt: int) -> float:
        started_at, body = time.monotonic(), {"date": "latest", "attempt": attempt}
        while (answer := self.site.request("post", "tasks/load/gate/", **body)).status_code == 503:
            time.sleep(int(answer.headers["Retry-After"]))
        if answer.status_code != 200:
            raise SystemExit(f"A gate that should open did not: {answer.text}")
        return time.monotonic() - started_at

    def _count(self, rows: str) -> int:
        return int(self.store.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def _wait_for(self, count: int, rows: str) -> None:
        eventually(lambda: self._count(rows) == count, _PATIENCE_SECONDS)


def many_rules(workspace: Workspace) -> list[Limit]:
    def seconds(tables: int) -> float:
        server = _Server(workspace, tables)
        server.add_rules(_RULES, schedule="0 0 1 1 *")
        return server.run_schedules()

    tables = workspace.sized(100) * 10
    few, many = seconds(tables // 10), seconds(tables)
    return [
        Limit(f"{tables * len(_RULES):,} rules on {tables:,} tables", many, 0.015 * tables),
        Limit("against a tenth of them", many / few, 12, "times"),
    ]


def many_gates(workspace: Workspace) -> list[Limit]:
    server, gates = _Server(workspace, 1), workspace.sized(200)
    server.add_rules(_RULES, task="load")
    first, *later = (server.pass_gate(attempt) for attempt in range(21))
    server.warehouse.execute("BEGIN EXCLUSIVE")  # Now no check can end.
    pages, ended = [], threading.Event()
    _page_seconds(server)
    with ThreadPoolExecutor(gates) as callers:
        calls = callers.map(server.pass_gate, range(100, 100 + gates))
        threading.Timer(15, ended.set).start()
        while not ended.wait(0.2):
            pages.append(_page_seconds(server))
        server.warehouse.commit()
        list(calls)
    return [
        Limit("a gate of 10 rules, median", median(later), 0.15),
        Limit("the first gate after a start", first, 1),
        Limit(f"a page as {gates} gates arrive and wait, median", median(pages), 0.3),
        Limit("the slowest of those pages", max(pages), 1),
    ]


def at_rest(workspace: Workspace) -> list[Limit]:
    servers = []
    for _ in range(workspace.rounds):
        servers.append(server := _Server(workspace, 1))
        eventually(lambda: requests.get(f"{servers[-1].site.url}/readyz", timeout=60).ok)
    server.add_rules(_RULES, task="load")
    server.pass_gate(0)  # Now it keeps a child process warm.
    time.sleep(_IDLE_SECONDS)
    cpu_seconds = processes.cpu_seconds(server.pid)
    time.sleep(_IDLE_SECONDS)
    percent = 100 * (processes.cpu_seconds(server.pid) - cpu_seconds) / _IDLE_SECONDS
    return [
        Limit("ready, from an empty home", median(each.ready_seconds for each in servers), 3),
        Limit("memory when idle, all processes", processes.megabytes(server.pid), 400, "MB"),
        Limit("the same, as a sum of RSS", processes.resident_megabytes(server.pid), 400, "MB"),
        Limit("CPU when idle", percent, 1, "%"),
    ]


def many_runs(workspace: Workspace) -> list[Limit]:
    server, runs = _Server(workspace, tables := workspace.sized(200)), 100 * tables
    server.add_rules(_RULES[:2], schedule="0 0 1 1 *")
    megabytes = []
    for _ in range(runs // tables):
        server.run_schedules()
        megabytes.append(processes.megabytes(server.pid))
    growth = median(megabytes[-10:]) - median(megabytes[10:20])
    return [
        Limit(f"memory at its highest, over {runs:,} runs", max(megabytes), 400, "MB"),
        Limit("growth from the second tenth of them to the last", growth, 10, "MB"),
    ]


def _page_seconds(server: _Server) -> float:
    page = server.browser.get(f"{server.site.url}/p/shop/rules/", timeout=60)
    if "rule 9" not in page.text:
        raise SystemExit(f"The list of rules answered {page.status_code}, without the rules.")
    return page.elapsed.total_seconds()
