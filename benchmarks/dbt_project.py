"""A dbt project on PostgreSQL, run by the real dbt with its telemetry and version check off."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.workspace import Workspace

_INSTALL = "dbt-core==1.11.* dbt-postgres==1.11.0"
QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "0", "DBT_VERSION_CHECK": "0"}


@dataclass(frozen=True)
class DbtProject:
    program: Path
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, folder: Path, url: str) -> "DbtProject":
        """Its profile is called `shop`, and its models go into the schema `marts`."""
        at = urlsplit(url)
        login = {"host": at.hostname, "port": at.port, "user": at.username, "pass": at.password}
        output = {"type": "postgres", "dbname": at.path[1:], "schema": "marts", **login}
        profile = {"shop": {"target": "only", "outputs": {"only": output}}}
        (folder / "profiles.yml").write_text(json.dumps(profile))
        return cls(workspace.python("dbt", _INSTALL).with_name("dbt"), folder)

    @property
    def manifest(self) -> Path:
        return self.folder / "target/manifest.json"

    def run(self, *arguments: str) -> None:
        """A test that fails is no fault of the command."""
        done = subprocess.run(
            [self.program, *arguments],
            cwd=self.folder,
            env=os.environ | QUIET,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode > 1 or (done.returncode and arguments[0] not in ("test", "source")):
            raise SystemExit(done.stdout[-4000:] + done.stderr)

    def results(self, artifact: str = "run_results") -> dict[str, dict[str, Any]]:
        """Those of the last command, by the node's id."""
        written = json.loads((self.folder / f"target/{artifact}.json").read_text())
        return {result["unique_id"]: result for result in written["results"]}
