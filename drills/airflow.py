"""Runs the manual's Airflow recipe under real Airflow, against a real Weir. Exits with 1 if a task
runs that should not, or the reverse. Each Airflow gets an environment of its own on first use."""

import os
import re
import subprocess
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

from benchmarks.workspace import Workspace
from tests.support.sites import ROOT, Site
from tests.support.warehouses import SQLiteWarehouse

VERSIONS = ["3", "2"]
MANUAL = (ROOT / "docs/gates.md").read_text()
# The moment of a run, the date that it must check, and whether that day's data is good.
RUNS = [
    ("2026-01-31T06:00:00+08:00", "2026-01-30", True),
    ("2026-02-01T06:00:00+08:00", "2026-01-31", False),
]
_IN_AIRFLOW_2 = {"providers.standard.operators": "operators", "airflow.sdk": "airflow"}
_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    # Airflow 2 cannot encrypt with the newest cryptography.
    "AIRFLOW__CORE__FERNET_KEY": "",
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
    "SCARF_ANALYTICS": "false",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
}


def main() -> int:
    parser = ArgumentParser(prog="python -m drills.airflow", description=__doc__)
    parser.add_argument("versions", nargs="*", default=VERSIONS, help="such as 3 or 2.10")
    versions = parser.parse_args().versions
    with ExitStack() as cleanup:
        workspace = Workspace(
            Path(os.environ.get("WEIR_BENCH_HOME", ".bench")).resolve(), 1, cleanup
        )
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        warehouse, site = SQLiteWarehouse(f"sqlite:///{folder}/shop.sqlite"), Site(folder)
        rows = [("a" if is_good else None, date) for _moment, date, is_good in RUNS]
        warehouse.create({"email": "text", "dt": "date"}, rows, "orders")
        cleanup.enter_context(site.serving())
        site.set_up(warehouse.url)
        site.apply(_example("yaml")).check_returncode()
        outcomes = [_try(workspace, site, version) for version in versions]
    return 0 if all(outcomes) else 1


def _example(language: str) -> str:
    return str(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[0])


def _try(workspace: Workspace, site: Site, version: str) -> bool:
    """The good day is run with WEIR_URL and WEIR_TOKEN, and the bad one with a connection.

    The bad day's DAG is in UTC, so that only its timetable has the zone.
    """
    python = workspace.python(f"airflow{version}", f"--no-compile apache-airflow=={version}.*")
    subprocess.run([python, "-m", "pip", "install", "-q", ROOT / "weir_gate"], check=True)
    home, token = site.folder / f"airflow{version}", site.environment["WEIR_TOKEN"]
    (home / "dags").mkdir(parents=True)
    (home / "dags/recipe.py").write_text(_recipe(version))
    settings = _SETTINGS | {"AIRFLOW_HOME": str(home), "PATH": f"{python.parent}:{os.defpath}"}

    def airflow(*arguments: str, **more: str) -> str:
        command, environment = [python.with_name("airflow"), *arguments], settings | more
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
        return done.stdout + done.stderr

    airflow("db", "migrate")
    name, all_right = f"Airflow {airflow('version').split()[0]}", True
    for moment, date, is_good in RUNS:
        access = {"WEIR_URL": site.url, "WEIR_TOKEN": token}
        if not is_good:
            access = {"AIRFLOW_CONN_WEIR": site.url.replace("//", f"//:{token}@")}
            with_connection = _recipe(version).replace("gate=", 'conn_id="weir", gate=')
            in_utc = with_connection.replace("tz=ZONE", 'tz="UTC"')
            (home / "dags/recipe.py").write_text(in_utc)
        before = site.api("get", f"instances/?date={date}")["count"]
        log = airflow("dags", "test", "orders", moment, **access)
        calls = site.api("get", f"instances/?date={date}")["count"] - before
        said = f"{'Open' if is_good else 'Blocked'}: load_orders for {date}"
        is_right = calls == 1 and said in log and ("echo publishing" in log) == is_good
        is_right &= token not in log
        print(f"{name}: {said}: {'as expected' if is_right else log}")
        all_right &= is_right
    return all_right


def _recipe(version: str) -> str:
    recipe = _example("python")
    for old, new in _IN_AIRFLOW_2.items() if version.startswith("2") else ():
        recipe = recipe.replace(old, new)
    return recipe


if __name__ == "__main__":
    raise SystemExit(main())
