"""What only a server can find, as it remembers: changed columns, and earlier days rewritten."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import takewhile

from checks.base.language import _, first_few
from checks.watch.finding import Finding

# Rows may still arrive for so many days, and add so much to them.
_SETTLING_DAYS, _LATE_SHARE = 3, 0.5
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.05


def of_columns(accepted: Mapping[str, str], types: Mapping[str, str]) -> Iterator[Finding]:
    added = [name for name in types if name not in accepted]
    dropped = [name for name in accepted if name not in types]
    retyped = [name for name in types if accepted.get(name, types[name]) != types[name]]
    rule = {"template": "schema"}
    if dropped:
        message = _("These columns are gone: {columns}.").format(columns=first_few(dropped, 10))
        if added:
            message += _(" These are new, and may be their new names: {columns}.").format(
                columns=first_few(added, 10)
            )
        yield Finding(
            signal="dropped",
            column=dropped[0],
            others=dropped[1:] + added,
            message=message,
            is_invariant=True,
            rule=rule,
        )
    if retyped:
        message = " ".join(
            _("{column} is now {now}. It was {before}.").format(
                column=name, now=types[name], before=accepted[name]
            )
            for name in retyped[:10]
        )
        yield Finding(
            signal="retyped",
            column=retyped[0],
            others=retyped[1:],
            message=message,
            is_invariant=True,
            rule=rule,
        )
    if added and not dropped:
        message = _("These columns are new: {columns}.").format(columns=first_few(added, 10))
        yield Finding(signal="added", column=added[0], others=added[1:], message=message, rule=rule)


def changed_days(
    before: Mapping[date, int], now: Mapping[date, int], day: date
) -> dict[date, float]:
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


def rewritten_days(changed: Mapping[date, float], earlier: Mapping[date, float]) -> list[date]:
    """`earlier` has the largest change that each earlier run found."""
    usual = sorted([0, 0, *earlier.values()])[-2]
    return [day for day, change in changed.items() if abs(change) > max(_LEAST_SHARE, 2 * usual)]


def rewriting(days: list[date], before: Mapping[date, int], now: Mapping[date, int]) -> str:
    sentence = _("{first} now has {now:,} rows. It had {before:,}.")
    if len(days) > 1:
        sentence = _(
            "{count:,} earlier days, from {first} to {last}, now have {now:,} rows. "
            "They had {before:,}."
        )
    sums = {
        name: sum(each[day] for day in days) for name, each in (("now", now), ("before", before))
    }
    return sentence.format(count=len(days), first=days[0], last=days[-1], **sums)
