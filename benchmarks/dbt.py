"""`weir check` on a project's manifest, against `dbt test --threads 4` on the project."""

import json
import shutil
import subprocess
import sys
from typing import Any

import psycopg

from benchmarks.dbt_project import DbtProject
from benchmarks.race import WEIR, Contender, Outcome, race, timed
from benchmarks.runners.protocol import Values
from benchmarks.workspace import Workspace

_MODELS, _ROWS = 8, 250_000
_CHOICES = {
    "status": ["placed", "paid", "sent", "returned"],
    "channel": ["web", "app", "shop"],
    "country": ["de", "fr", "nl", "es", "it", "pl"],
    "currency": ["EUR", "PLN"],
    "tier": ["gold", "silver", "bronze"],
}


def tests(workspace: Workspace) -> Outcome:
    url = f"{workspace.server}/postgres"
    project = build(workspace, url)

    def weir() -> Values:
        command = [sys.executable, "-m", "weir", "check", str(project.manifest), "--source", url]
        printed = subprocess.run([*command, "--json"], capture_output=True, check=False).stdout
        failures = {"pass": 0, "alarm": 1}
        return {
            each["rule"]: failures.get(each["status"]) for each in json.loads(printed)["results"]
        }

    def dbt() -> Values:
        project.run("test", "--threads", "4")
        failures = {"pass": 0, "fail": 1}
        results = project.results().items()
        return {node.split(".")[2]: failures.get(each["status"]) for node, each in results}

    contenders = {WEIR: Contender(lambda: timed(weir)), "dbt": Contender(lambda: timed(dbt))}
    return race(contenders, workspace.rounds, warm_up=True)


def build(workspace: Workspace, url: str) -> DbtProject:
    folder = workspace.folder("projects") / "dbt"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "models").mkdir(parents=True)
    flags = {"send_anonymous_usage_stats": False}
    settings = {"name": "shop", "profile": "shop", "models": {"+materialized": "table"}}
    (folder / "dbt_project.yml").write_text(json.dumps(settings | {"flags": flags}))
    for number in range(_MODELS):
        (folder / f"models/m{number}.sql").write_text(_model(number))
    models = [{"name": f"m{number}", "columns": _columns(number)} for number in range(_MODELS)]
    (folder / "models/schema.yml").write_text(json.dumps({"models": models}))
    project = DbtProject.of(workspace, folder, url)
    project.run("run")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")
    return project


def _model(number: int) -> str:
    """Every other model has a few rows that fail one test of each kind."""
    is_bad = f"n % 50000 = 7 and {number} % 2 = 1"
    choices = (
        f"(array{values})[1 + n % {len(values)}] as {column}"
        for column, values in list(_CHOICES.items())[1:]
    )
    return f"""
        select n as id, 'ref-' || md5((case when {is_bad} then 1 else n end)::text) as reference,
            case when {is_bad} then -1 else 1 + (n * 7919::bigint % {_ROWS})::int end as parent_id,
            1 + n % 20000 as customer_id,
            case when {is_bad} then 'lost'
                else (array{_CHOICES["status"]})[1 + n % 4] end as status,
            {", ".join(choices)},
            case when not ({is_bad}) then (n % 9973 / 7.0)::numeric(10, 2) end as amount,
            timestamp '2026-01-01' + n * interval '1 minute' as created_at
        from generate_series(1, {_ROWS}) as n
    """


def _columns(number: int) -> list[dict[str, Any]]:
    """11 not_null, 2 unique, 5 accepted_values and 2 relationships."""
    further: dict[str, Any] = {"id": "unique", "reference": "unique"}
    for step, column in enumerate(("parent_id", "customer_id"), 1):
        other = f"ref('m{(number + step) % _MODELS}')"
        further[column] = {"relationships": {"arguments": {"to": other, "field": "id"}}}
    further |= {c: {"accepted_values": {"arguments": {"values": v}}} for c, v in _CHOICES.items()}
    columns = [{"name": name, "data_tests": ["not_null", test]} for name, test in further.items()]
    return columns + [
        {"name": name, "data_tests": ["not_null"]} for name in ("amount", "created_at")
    ]
