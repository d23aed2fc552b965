"""A schedule as a sentence, in the reader's language."""

import re
from datetime import datetime

from checks.base.language import _, current_locale, gettext_noop, ngettext
from checks.time.schedules import interval_minutes, split_zone

_WEEKDAYS = [
    gettext_noop("Sunday"),
    gettext_noop("Monday"),
    gettext_noop("Tuesday"),
    gettext_noop("Wednesday"),
    gettext_noop("Thursday"),
    gettext_noop("Friday"),
    gettext_noop("Saturday"),
]
_LIST = r"\d+(?:,\d+)*"


def in_words(schedule: str) -> str:
    """As in 'At 06:30 on Monday'."""
    if minutes := interval_minutes(schedule):
        words = ngettext("Every {count} minute", "Every {count} minutes", minutes)
        return words.format(count=minutes)
    from cronsim import CronSim

    zone, cron = split_zone(schedule)
    # CronSim can explain any schedule, but only in English.
    is_english = current_locale().startswith("en")
    words = CronSim(cron, datetime(2001, 1, 1)).explain() if is_english else _usual(cron)
    return f"{words} ({zone})" if zone else words


def _usual(cron: str) -> str:
    """A schedule of another shape is given as it is written."""
    fields = " ".join(cron.split())
    if found := re.fullmatch(r"(?:\*/(\d+)|\*) \* \* \* \*", fields):
        return in_words(f"every {found[1] or 1} minutes")
    if found := re.fullmatch(r"(\d+) \*(?:/(\d+))? \* \* \*", fields):
        if not found[2]:
            return _("At minute {minute} of every hour").format(minute=found[1])
        return _("Every {count} hours, at minute {minute}").format(count=found[2], minute=found[1])
    if found := re.fullmatch(rf"(\d+) ({_LIST}) (\*|{_LIST}) \* (\*|{_LIST})", fields):
        minute, hours, days, weekdays = found.groups()
        times = ", ".join(f"{int(hour):02}:{int(minute):02}" for hour in hours.split(","))
        if days == weekdays == "*":
            return _("At {times} every day").format(times=times)
        if weekdays == "*":
            return _("At {times} on day {days} of each month").format(times=times, days=days)
        if days == "*":
            names = ", ".join(_(_WEEKDAYS[int(day) % 7]) for day in weekdays.split(","))
            return _("At {times} on {weekdays}").format(times=times, weekdays=names)
    return _("On the cron schedule {cron}").format(cron=fields)
