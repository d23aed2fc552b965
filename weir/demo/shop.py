"""The demo's warehouse. A day's rows depend only on its date, so each start gives the same ones."""

from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path

import duckdb

DAYS = 90


def build_shop(file: Path, *, first_start: date, today: date) -> None:
    """The faults are planted in the days just before the demo was first started."""
    draft = file.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    days = {"first_day": today - timedelta(DAYS - 1), "today": today, "planted": first_start}
    with duckdb.connect(draft) as connection:
        for name, day in days.items():
            connection.execute(f"SET VARIABLE {name} = DATE '{day}'")
        for script in ("shop.sql", "ops.sql"):
            connection.execute(files("weir.demo").joinpath(script).read_text())
    draft.replace(file)
