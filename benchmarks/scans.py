"""Mixed rules on one table: Weir against Soda 3, Soda 4 and Great Expectations."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from benchmarks.datasets import Dataset
from benchmarks.race import WEIR, Contender, Outcome, Run, race, timed
from benchmarks.runners.protocol import Values
from benchmarks.workloads import Rule, rule_file
from benchmarks.workspace import Workspace

# A short run is noisier, and cheap to repeat.
_SHORT_RUN_FACTOR = 5


@dataclass(frozen=True)
class Peer:
    label: str
    runner: str
    installs: tuple[str, ...]
    reads_duckdb: bool = True
    # The name of its environment, if that is not the runner's. With no installs, it is Weir's.
    environment: str = ""
    # Soda 3 counts the keys that repeat, and the other peers all the rows of those.
    counts_surplus: bool = False
    # Other rules whose values it gives otherwise.
    differs_in: tuple[str, ...] = ()


PEERS = [
    Peer(
        "Soda 3",
        "soda3",
        # It pins an older DuckDB, which is slower and cannot read the same file.
        ("soda-core-postgres==3.5.6 soda-core-duckdb==3.5.6 setuptools", "--no-deps duckdb==2.0.1"),
    ),
    Peer(
        "Soda 4",
        "soda4",
        ("soda-postgres==4.28.0 soda-duckdb==4.28.0 duckdb==2.0.1",),
        counts_surplus=True,
    ),
    Peer("Great Expectations", "gx", ("great_expectations[postgresql]==1.25.0",), False),
]


def on_postgresql(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    field = Field(workspace, workspace.postgresql(dataset), dataset, rules)
    return race(field.workers(), workspace.rounds)


def on_duckdb(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    field = Field(workspace, workspace.duckdb(dataset), dataset, rules)
    return race(field.workers(), workspace.rounds)


def in_warm_worker(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    field = Field(workspace, workspace.postgresql(dataset), dataset, rules)
    return race(field.workers(), workspace.rounds * _SHORT_RUN_FACTOR, warm_up=True)


def as_whole_process(dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    field = Field(workspace, workspace.postgresql(dataset), dataset, rules)
    return race(field.processes(), workspace.rounds * _SHORT_RUN_FACTOR, warm_up=True)


class Field:
    """The contenders for one table and its rules."""

    def __init__(
        self,
        workspace: Workspace,
        url: str,
        data: Dataset,
        rules: list[Rule],
        peers: list[Peer] = PEERS,
        table: str = "",
    ) -> None:
        self.workspace, self.url = workspace, url
        self.file = workspace.folder("rules") / f"{data.name}_{len(rules)}.json"
        self.file.write_text(rule_file(table or data.table, rules))
        self.environment = _without_telemetry(workspace.folder("home"))
        self.peers = [peer for peer in peers if peer.reads_duckdb or not url.startswith("duckdb")]
        self.duplicates = [rule["name"] for rule in rules if rule["template"] == "duplicates"]

    def workers(self) -> dict[str, Contender]:
        """Processes that stay up, so that a run's time holds no imports."""
        ours = {WEIR: self._worker(self._command(sys.executable, "weir"), [])}
        return ours | {p.label: self._worker(self._peer(p), self._differs(p)) for p in self.peers}

    def processes(self) -> dict[str, Contender]:
        """A new process for each run. Weir's is the real command; the peers' skip theirs."""
        command = [sys.executable, "-m", "weir", "check", str(self.file), "--json"]

        def check() -> Values:
            results = json.loads(self._output([*command, "--source", self.url]))["results"]
            return {result["rule"]: result["value"] for result in results}

        def once(peer: Peer) -> Contender:
            runner = self._peer(peer)
            return Contender(
                lambda: timed(lambda: json.loads(self._output(runner).splitlines()[-1])["values"]),
                self._differs(peer),
            )

        return {WEIR: Contender(lambda: timed(check))} | {p.label: once(p) for p in self.peers}

    def _differs(self, peer: Peer) -> list[str]:
        return [*peer.differs_in, *([] if peer.counts_surplus else self.duplicates)]

    def _peer(self, peer: Peer) -> list[str]:
        name = peer.environment or peer.runner
        python = self.workspace.python(name, *peer.installs) if peer.installs else sys.executable
        return self._command(str(python), peer.runner)

    def _command(self, python: str, runner: str) -> list[str]:
        return [python, "-m", f"benchmarks.runners.{runner}", self.url, str(self.file)]

    def _output(self, command: list[str]) -> bytes:
        return subprocess.run(command, input=b"\n", stdout=PIPE, env=self.environment).stdout

    def _worker(self, command: list[str], differs_in: list[str]) -> Contender:
        process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=self.environment)
        self.workspace.cleanup.enter_context(process)

        def answer() -> bytes:
            if not (process.stdout and (line := process.stdout.readline())):
                raise SystemExit(f"{command[2]} stopped.")
            return line

        def run() -> Run:
            assert process.stdin
            process.stdin.write(b"\n")
            process.stdin.flush()
            return Run(**json.loads(answer()))

        answer()  # It says when it is ready, so that its imports slow nobody's run.
        return Contender(run, differs_in)


def _without_telemetry(home: Path) -> dict[str, str]:
    """Soda 3 reads its switch from the home folder as it is imported."""
    (home / ".soda").mkdir(exist_ok=True)
    (home / ".soda/config.yml").write_text("send_anonymous_usage_stats: false\nuser_cookie_id: x\n")
    switches = {"SODA_CORE_TELEMETRY_ENABLED": "false", "GX_ANALYTICS_ENABLED": "false"}
    # pip has compiled the peers, so Weir's checkout may keep its bytecode too.
    return {**os.environ, **switches, "HOME": str(home), "PYTHONDONTWRITEBYTECODE": ""}
