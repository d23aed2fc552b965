"""The business date that a scheduler's run is about."""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo

# A day on which the clocks go forward is shorter than 24 hours.
_SHORTEST_DAY = timedelta(hours=22)


def date_of_interval(start: datetime | None, end: datetime | None, zone: tzinfo) -> str:
    """The day on which it starts, or the moment if it is shorter. With none, the latest period."""
    if start is None or end is None:
        return "latest"
    local = start.astimezone(zone)
    return (local.date() if end - start >= _SHORTEST_DAY else local).isoformat()
