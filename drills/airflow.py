"""Runs the manual's Airflow recipe under real Airflow, against a real Weir. Exits with 1 if a task
runs that should not, or the reverse."""

import os
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

from benchmarks.airflow import Airflow, example
from benchmarks.workspace import Workspace
from tests.support.sites import Site
from tests.support.warehouses import SQLiteWarehouse

VERSIONS = ["3", "2"]
# The moment of a run, the date that it must check, and whether that day's data is good.
RUNS = [
    ("2026-01-31T06:00:00+08:00", "2026-01-30", True),
    ("2026-02-01T06:00:00+08:00", "2026-01-31", False),
]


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
        site.apply(example("yaml")).check_returncode()
        outcomes = [_try(workspace, site, version) for version in versions]
    return 0 if all(outcomes) else 1


def _try(workspace: Workspace, site: Site, version: str) -> bool:
    """The good day is run with WEIR_URL and WEIR_TOKEN, and the bad one with a connection.

    The bad day's DAG is in UTC, so that only its timetable has the zone.
    """
    airflow, token = Airflow(workspace, site.folder, version), site.environment["WEIR_TOKEN"]
    airflow.install()
    name, all_right = f"Airflow {airflow.run('version').split()[0]}", True
    for moment, date, is_good in RUNS:
        access = {"WEIR_URL": site.url, "WEIR_TOKEN": token}
        if not is_good:
            access = {"AIRFLOW_CONN_WEIR": site.url.replace("//", f"//:{token}@")}
            airflow.write_recipe({"gate=": 'conn_id="weir", gate=', "tz=ZONE": 'tz="UTC"'})
        before = site.api("get", f"instances/?date={date}")["count"]
        log = airflow.run("dags", "test", "orders", moment, **access)
        calls = site.api("get", f"instances/?date={date}")["count"] - before
        said = f"{'Open' if is_good else 'Blocked'}: load_orders for {date}"
        is_right = calls == 1 and said in log and ("echo publishing" in log) == is_good
        is_right &= token not in log
        print(f"{name}: {said}: {'as expected' if is_right else log}")
        all_right &= is_right
    return all_right


if __name__ == "__main__":
    raise SystemExit(main())
