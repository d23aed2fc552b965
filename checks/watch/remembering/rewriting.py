"""Earlier days whose number of rows has changed since an earlier run."""

from collections.abc import Mapping
from datetime import date
from itertools import takewhile

from checks.base.language import _
from checks.watch.finding import Finding
from checks.watch.reading import budget
from checks.watch.remembering.trust import Trust
from checks.watch.reporting.reporter import Reporter, chart

# Rows may still arrive for so many days, and add so much to them.
_SETTLING_DAYS, _LATE_SHARE = 3, 0.5
_FEWEST_ROWS, _LEAST_SHARE, _GROSS_SHARE = 3, 0.05, 0.3


class Rewriting:
    def __init__(self, trust: Trust, counts: Mapping[date, int], day: date) -> None:
        """`counts` is empty for a run that cannot tell how the table's days are now."""
        self._notes, self._counts, self._day = trust.notes, counts, day
        notes, is_accepted = trust.notes, bool(counts) and trust.is_accepted(("rewritten",), day)
        if is_accepted:
            notes.counts = notes.seen_counts
        self._changes = {
            each: change
            for each, change in _changes(notes.counts, counts, day).items()
            # A day that alarmed is meant to be loaded again.
            if all(found.signal == "rewritten" for found in notes.reported.get(each, ()))
        }
        usual = sorted([0, 0, *(most for each, most in notes.changes.items() if each < day)])[-2]
        least = max(_LEAST_SHARE, 2 * usual)
        self.days = [each for each, change in self._changes.items() if abs(change) > least]
        if counts and (is_accepted or not self.days):
            notes.changes[day] = max(map(abs, self._changes.values()), default=0)

    def findings(self, reporter: Reporter) -> list[Finding]:
        days, before, now = self.days, self._notes.counts, self._counts
        if not days:
            return []
        sentence = _("{first} now has {now:,} rows. It had {before:,}.")
        if len(days) > 1:
            sentence = _(
                "{count:,} earlier days, from {first} to {last}, now have {now:,} rows. "
                "They had {before:,}."
            )
        sums = {"now": sum(now[day] for day in days), "before": sum(before[day] for day in days)}
        shown = sorted(day for day in before if day in now and day < self._day)[-budget.DAYS :]
        expected = [before[day] for day in shown]
        finding = Finding(
            signal="rewritten",
            message=sentence.format(count=len(days), first=days[0], last=days[-1], **sums),
            is_invariant=any(abs(self._changes[day]) >= _GROSS_SHARE for day in days),
            chart=chart(shown, [now[day] for day in shown], (expected, expected)),
            where=reporter.where(days),
        )
        return [finding]

    def remember(self, *, is_told: bool) -> None:
        """Days that were reported are still expected to have the rows that they had."""
        if self._counts:
            notes = self._notes
            notes.seen_counts = {
                day: n for day, n in self._counts.items() if n and day <= self._day
            }
            notes.counts = notes.seen_counts | {
                day: notes.counts[day] for day in self.days if is_told
            }


def _changes(before: Mapping[date, int], now: Mapping[date, int], day: date) -> dict[date, float]:
    """By what share each earlier day's rows have changed, leaving out what is no rewriting."""
    days = sorted(each for each in before if each in now and each < day and before[each])
    # A table that keeps only so many days loses the oldest, as many as have passed.
    passed = (day - max(before, default=day)).days + 1
    expired = list(takewhile(lambda each: now[each] < before[each], days))
    is_expiry = len(expired) <= passed and not any(now[each] for each in expired[:-1])
    found = {}
    for each in days[len(expired) if is_expiry and len(days) > 2 * passed else 0 :]:
        change = now[each] / before[each] - 1
        is_late = (day - each).days <= _SETTLING_DAYS and 0 < change < _LATE_SHARE
        if abs(now[each] - before[each]) >= _FEWEST_ROWS and not is_late:
            found[each] = change
    return found
