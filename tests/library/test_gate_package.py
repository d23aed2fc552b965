"""The package that calls gates, built by itself. `python -m drills.airflow` runs its operator."""

import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.sites import ROOT
from weir_gate.intervals import date_of_interval


def test_its_wheel_needs_only_requests(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT / "weir_gate", check=True, capture_output=True)
    (path,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        (about,) = (wheel.read(name).decode() for name in names if name.endswith("METADATA"))
    assert [line for line in about.splitlines() if "Requires-Dist" in line] == [
        "Requires-Dist: requests>=2.25"
    ]
    assert all(name.startswith("weir_gate") for name in names)

    script = (
        "import sys, weir_gate.command as command\n"
        "assert '.whl' in command.__file__ and not {'weir', 'checks'} & sys.modules.keys()\n"
        "sys.exit(command.main())"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, "load", "--project", "shop"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(path)},
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr) == (2, "Set WEIR_URL to the server's address.\n")


@pytest.mark.parametrize(
    ("hours", "date"),
    [(24, "2026-01-31"), (23, "2026-01-31"), (1, "2026-01-31T06:00:00+08:00"), (None, "latest")],
)
def test_the_date_is_the_start_of_the_interval_in_the_dags_zone(hours, date):
    start = hours and datetime(2026, 1, 30, 22, tzinfo=UTC)
    end = hours and start + timedelta(hours=hours)
    assert date_of_interval(start, end, ZoneInfo("Asia/Shanghai")) == date
