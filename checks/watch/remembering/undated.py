"""Rows whose time is NULL. They belong to no day, so only their number can be followed."""

from itertools import pairwise

from checks.base.language import _
from checks.watch.finding import Finding
from checks.watch.remembering.state import Notes
from checks.watch.timeline import Timeline

_FEWEST_ROWS, _LEAST_SHARE = 3, 0.01


def growth(notes: Notes, timeline: Timeline) -> list[Finding]:
    earlier = [count for day, count in sorted(notes.undated.items()) if day < timeline.day]
    notes.undated[timeline.day] = now = timeline.undated
    # Where there are some already, it takes another run to know how fast they come.
    if not earlier or (len(earlier) == 1 and earlier[0]):
        return []
    steps = sorted(later - before for before, later in pairwise(earlier)) or [0]
    usual, added = max(steps[len(steps) // 2], 0), now - earlier[-1]
    if added < max(_FEWEST_ROWS, _LEAST_SHARE * timeline.counts.get(timeline.day, 0)) + 3 * usual:
        return []
    column = timeline.source.days.columns[0]
    sentence = _(
        "{column} is NULL in {added:,} more rows than at the last run. Expected about {usual:,}."
    )
    return [
        Finding(
            signal="nulls",
            column=column,
            message=sentence.format(column=column, added=added, usual=usual),
            is_invariant=not usual,
            rule={"template": "nulls", "columns": [column], "alarm": f"value > {earlier[-1]}"},
        )
    ]
