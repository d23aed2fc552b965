"""The recipe for dbt in docs/gates.md, as it is printed, with real dbt and a real `weir serve`."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import psycopg

from benchmarks.dbt_project import QUIET, DbtProject
from benchmarks.workspace import Workspace
from tests.support.sites import BIN, Site

_DOCS = Path(__file__).parents[2] / "docs/gates.md"
_FILES = {
    "dbt_project.yml": "{name: gated, profile: shop}",
    "seeds/raw_people.csv": "id\n1\n",
    "models/orders.sql": "{{ config(materialized='table') }} select * from {{ ref('raw_orders') }}",
    "models/people.sql": "select * from {{ ref('raw_people') }}",
    "models/report.sql": "select id from {{ ref('orders') }} join {{ ref('people') }} using (id)",
}
# The rows of the seed, the recipe's exit code, and whether the report is built.
_ROUNDS = [("1\n1\n", 1, False), ("1\n2\n", 0, True)]


def faults(workspace: Workspace, url: str) -> list[str]:
    section = _DOCS.read_text().partition("### dbt\n")[2]
    settings, commands = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:2]
    settings += "    columns: [{name: id, data_tests: [unique, not_null]}]\n"
    folder, found = Path(workspace.cleanup.enter_context(tempfile.TemporaryDirectory())), []
    for name, text in (_FILES | {"models/schema.yml": settings}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    project, site = DbtProject.of(workspace, folder, url), Site(folder)
    with site.serving(), psycopg.connect(url, autocommit=True) as connection:
        site.set_up(url)
        path = os.pathsep.join(map(str, [project.program.parent, BIN, os.environ["PATH"]]))
        environment = site.environment | QUIET | {"PATH": path}
        for rows, *expected in _ROUNDS:
            (folder / "seeds/raw_orders.csv").write_text(f"id\n{rows}")
            done = subprocess.run(
                ["sh", "-c", commands],
                cwd=folder,
                env=environment,
                capture_output=True,
                check=False,
            )
            built = connection.execute(
                "SELECT 1 FROM pg_views WHERE viewname = 'report'"
            ).fetchall()
            said = (done.stdout + done.stderr).decode()
            if [done.returncode, bool(built)] != expected or ("Blocked" in said) == bool(built):
                found.append(f"With {rows!r} it exited with {done.returncode}: {said[-2000:]}")
    return found
