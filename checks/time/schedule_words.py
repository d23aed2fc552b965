"""A schedule as a sentence, in the reader's language."""

from collections.abc import Callable
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

from checks.base.language import _, current_locale, gettext_noop, ngettext
from checks.time.schedules import interval_minutes, split_zone

if TYPE_CHECKING:
    from cronsim import CronSim

_WEEKDAYS = [
    gettext_noop("Sunday"),
    gettext_noop("Monday"),
    gettext_noop("Tuesday"),
    gettext_noop("Wednesday"),
    gettext_noop("Thursday"),
    gettext_noop("Friday"),
    gettext_noop("Saturday"),
]
_MOST_TIMES_LISTED = 6


def in_words(schedule: str) -> str:
    """As in 'At 06:30 on Monday'."""
    if minutes := interval_minutes(schedule):
        return _every(minutes)
    from cronsim import CronSim

    zone, cron = split_zone(schedule)
    parsed = CronSim(cron, datetime(2001, 1, 1))
    # CronSim explains only in English.
    words = parsed.explain() if current_locale().startswith("en") else _translated(parsed)
    return f"{words} ({zone})" if zone else words


def _every(minutes: int) -> str:
    return ngettext("Every {count} minute", "Every {count} minutes", minutes).format(count=minutes)


def _translated(cron: "CronSim") -> str:
    hours, minutes, days = sorted(cron.hours), sorted(cron.minutes), _days(cron)
    if len(hours) * len(minutes) <= _MOST_TIMES_LISTED:
        times = _(", ").join(f"{hour:02}:{minute:02}" for hour in hours for minute in minutes)
        sentence = _("At {times} on {days}") if days else _("At {times} every day")
        return sentence.format(times=times, days=days)
    if step := _step(minutes, 60):
        words = _every(step)
    elif (step := _step(hours, 24)) > 1:
        words = _("Every {count} hours, at minute {minute}")
        words, hours = words.format(count=step, minute=_runs(minutes)), list(range(24))
    else:
        words = _("At minute {minute} of every hour").format(minute=_runs(minutes))
    if len(hours) < 24:
        words = _("{schedule}, in the hours {hours}").format(schedule=words, hours=_runs(hours))
    return _("{schedule}, on {days}").format(schedule=words, days=days) if days else words


def _days(cron: "CronSim") -> str:
    """Empty for every day."""
    ends = {
        cron.LAST: _("the last day of the month"),
        cron.LAST_WEEKDAY: _("the last weekday of the month"),
    }
    numbered = sorted(cron.days - ends.keys())
    dates = [_("day {days} of the month").format(days=_runs(numbered))] if numbered else []
    dates += [words for day, words in ends.items() if day in cron.days]
    plain = sorted({day % 7 or 7 for day in cron.weekdays if isinstance(day, int)})
    named = [_runs(plain, _weekday)] if plain else []
    for day, nth in sorted(each for each in cron.weekdays if isinstance(each, tuple)):
        is_last = nth == cron.LAST
        words = (
            _("the last {weekday} of the month")
            if is_last
            else _("{weekday} no. {nth} of the month")
        )
        named.append(words.format(weekday=_weekday(day), nth=nth))
    parts = {"dates": _(", ").join(dates), "weekdays": _(", ").join(named)}
    is_all = {"dates": len(numbered) == 31, "weekdays": len(plain) == 7}
    if not any(is_all.values()):
        both = (
            _("{dates}, if it is {weekdays}") if cron.day_and else _("{dates}, and on {weekdays}")
        )
        days = both.format(**parts)
    else:
        days = "".join(text for key, text in parts.items() if cron.day_and and not is_all[key])
    if len(cron.months) == 12:
        return days
    months = _runs(sorted(cron.months))
    return _("{days} in month {months}").format(days=days or _("every day"), months=months)


def _weekday(number: int) -> str:
    return _(_WEEKDAYS[number % 7])


def _step(values: list[int], cycle: int) -> int:
    """The gap between values that start at 0 and go round evenly, or else 0."""
    step = values[1] if values[1:] else 0
    return step if step and not cycle % step and values == list(range(0, cycle, step)) else 0


def _runs(values: list[int], name: Callable[[int], str] = str) -> str:
    """As in '1, 5 to 9'."""
    words = []
    for _gap, numbered in groupby(enumerate(values), lambda each: each[1] - each[0]):
        run = [name(value) for _position, value in numbered]
        words += [_("{low} to {high}").format(low=run[0], high=run[-1])] if run[2:] else run
    return _(", ").join(words)
