"""`weir apply` with a manifest of 5,000 models and 20,000 tests, on a real `weir serve`."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.processes import cpu_seconds
from benchmarks.race import Limit
from benchmarks.workspace import Workspace
from tests.support.sites import BIN, Site

_COLUMNS = ["id", "parent_id", "status", *(f"column_{number}" for number in range(27))]


def measure(workspace: Workspace) -> list[Limit]:
    url, models = f"{workspace.server}/postgres", workspace.sized(5_000)
    with psycopg.connect(url, autocommit=True) as connection:
        for number in range(models):
            connection.execute(f"CREATE TABLE m{number} (id int, parent_id int, status char(4))")
    folder = Path(workspace.cleanup.enter_context(tempfile.TemporaryDirectory()))
    (file := folder / "manifest.json").write_text(manifest(models))
    site, size = Site(folder), f"{file.stat().st_size / 1e6:.0f} MB"
    server = workspace.cleanup.enter_context(site.serving())
    site.set_up(url)
    start, used = time.perf_counter(), cpu_seconds(server.pid)
    command = [str(BIN / "weir"), "apply", str(file), "--project", "shop"]
    done = subprocess.run(
        command, env=site.environment, capture_output=True, text=True, check=False
    )
    if done.returncode or done.stderr:
        raise SystemExit(done.stderr[-2000:])
    return [
        Limit(f"weir apply, {size}", time.perf_counter() - start, 60),
        Limit("the server's processor time for it", cpu_seconds(server.pid) - used, 60),
    ]


def manifest(models: int) -> str:
    """Each model has 30 described columns and four tests, with the bulk that dbt writes."""
    nodes = {}
    for number in range(models):
        name, parent = f"m{number}", f"m{number // 2}"
        sql = f"select {', '.join(f'coalesce(one.{c}, two.{c}) as {c}' for c in _COLUMNS)} from one"
        described = {"description": "What the column holds. " * 3, "meta": {}, "constraints": []}
        columns = {each: {"name": each, "tags": [], **described} for each in _COLUMNS}
        model = _node("model", name, sql, [parent]) | {"columns": columns}
        nodes[model["unique_id"]] = model
        tests: dict[str, dict[str, Any]] = {
            "not_null": {"column_name": "id"},
            "unique": {"column_name": "id"},
            "accepted_values": {"column_name": "status", "values": ["paid", "sent"]},
            "relationships": {"column_name": "parent_id", "to": f"ref('{parent}')", "field": "id"},
        }
        for kind, arguments in tests.items():
            test = _node("test", f"{kind}_{name}", sql[:600], [name, parent])
            test["test_metadata"] = {"name": kind, "kwargs": arguments, "namespace": None}
            nodes[test["unique_id"]] = test | {"attached_node": model["unique_id"]}
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": version, "project_name": "shop", "adapter_type": "postgres"}
    return json.dumps({"metadata": metadata, "nodes": nodes})


def _node(kind: str, name: str, sql: str, parents: list[str]) -> dict[str, Any]:
    unset = dict.fromkeys(f"a_setting_that_is_unset_{number}" for number in range(25))
    return {
        "unique_id": f"{kind}.shop.{name}",
        "resource_type": kind,
        "name": name,
        "fqn": ["shop", "marts", name],
        "database": "postgres",
        "schema": "public",
        "relation_name": f'"postgres"."public"."{name}"',
        "config": {"enabled": True, "severity": "ERROR", **unset},
        "depends_on": {"nodes": [f"model.shop.{each}" for each in parents], "macros": []},
        "raw_code": sql,
        "compiled_code": sql,
    }
