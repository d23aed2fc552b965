"""How much history a dynamic threshold uses."""

from datetime import timedelta

MIN_POINTS = 14
# A day of last year is compared with the same weekday so many weeks from it.
WEEKS_AROUND = (-2, -1, 1, 2)

_MOST_PERIODS = 1056


def periods_needed(step: timedelta) -> int:
    """What a forecast looks at, and so what is measured from a table: 16 weeks, or 3 of hours."""
    if step >= timedelta(days=28):
        return 36
    return min(max(timedelta(days=22) // step, 112), _MOST_PERIODS)


def periods_kept(step: timedelta) -> int:
    """Stored values reach further, since a table that rarely changes shows that only slowly."""
    return max(periods_needed(step), 400)
