"""A table of rows by day and region."""

from datetime import date, timedelta

DAILY = {"partition": "dt=${yyyy-MM-dd}", "date": "2026-01-31"}


def load(warehouse, **rows_by_region):
    """Each region's rows on the days up to 2026-01-31."""
    rows = [
        [str(date(2026, 1, 31) - timedelta(back)), region]
        for region, counts in rows_by_region.items()
        for back, count in enumerate(reversed(counts))
        for _ in range(count)
    ]
    warehouse.create({"dt": "date", "region": "text"}, rows)
