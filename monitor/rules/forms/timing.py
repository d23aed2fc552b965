"""The "when it runs" part of the rule form: a task, a schedule or neither, and retries."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from django_stubs_ext import StrOrPromise

from checks.base.errors import suggestion
from checks.rules.model import Inherited
from checks.rules.tasks import MAX_RELEASE_MINUTES
from checks.time.schedules import MAX_INTERVAL_MINUTES, interval_minutes
from monitor.models import MonitoredObject
from monitor.schedules import upcoming
from projects.web.forms import Radios, code_input, only_when
from projects.web.validation import validated

_RETRY_KEYS = ("retries", "retry_seconds")
_KEYS = ("task", "schedule", "release_after_minutes", *_RETRY_KEYS)

_TIME = r"(?P<minute>\d\d?) (?P<hour>\d\d?)"
# For each way to repeat: how it is written, how it is recognised, and the fields that it needs.
_REPEATS = {
    "minutes": ("every {every} minutes", None, ["every"]),
    "hourly": ("{minute} * * * *", r"(?P<minute>\d\d?) \* \* \* \*", ["minute"]),
    "daily": ("{time.minute} {time.hour} * * *", rf"{_TIME} \* \* \*", ["time"]),
    "weekly": (
        "{time.minute} {time.hour} * * {weekday}",
        rf"{_TIME} \* \* (?P<weekday>[1-7])",
        ["time", "weekday"],
    ),
    "monthly": (
        "{time.minute} {time.hour} {monthday} * *",
        rf"{_TIME} (?P<monthday>[1-9]|1\d|2[0-8]|L) \* \*",
        ["time", "monthday"],
    ),
    "cron": ("{schedule}", None, ["schedule"]),
}


def _number(
    label: StrOrPromise, least: int, most: int, initial: int, **options: Any
) -> forms.Field:
    return forms.IntegerField(
        label=label, min_value=least, max_value=most, initial=initial, required=False, **options
    )


def _choice(label: StrOrPromise, choices: Any, initial: str, **options: Any) -> forms.Field:
    return forms.ChoiceField(
        label=label, choices=choices, initial=initial, required=False, **options
    )


class TimingForm(forms.Form):
    runs = _choice(
        gettext_lazy("It runs"),
        [
            ("task", gettext_lazy("When a task calls its gate")),
            ("schedule", gettext_lazy("On a schedule")),
            ("", gettext_lazy("Not yet")),
        ],
        "",
        widget=Radios,
    )
    task = forms.CharField(
        label=gettext_lazy("Task"),
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "tasks", "autocomplete": "off"}),
        help_text=gettext_lazy("Its name or its id."),
    )
    is_new_task = forms.BooleanField(
        label=gettext_lazy("Register it as a new task"), required=False
    )
    breaker = _choice(
        gettext_lazy("While this strong rule runs"),
        [
            ("", gettext_lazy("The task waits until it has ended")),
            ("release", gettext_lazy("The task waits for a set time")),
        ],
        "",
        widget=Radios,
    )
    release_after_minutes = _number(
        gettext_lazy("Minutes to wait"),
        0,
        MAX_RELEASE_MINUTES,
        30,
        help_text=gettext_lazy(
            "They count from when the rule starts. Then the task goes on unchecked, with an alert."
        ),
    )
    repeat = _choice(
        gettext_lazy("Repeat"),
        [
            ("minutes", gettext_lazy("Every N minutes")),
            ("hourly", gettext_lazy("Hourly")),
            ("daily", gettext_lazy("Daily")),
            ("weekly", gettext_lazy("Weekly")),
            ("monthly", gettext_lazy("Monthly")),
            ("cron", "Cron"),
        ],
        "daily",
    )
    every = _number(gettext_lazy("Minutes between runs"), 1, MAX_INTERVAL_MINUTES, 15)
    minute = _number(gettext_lazy("Minutes past the hour"), 0, 59, 10)
    weekday = _choice(
        pgettext_lazy("weekday", "On"), [(n + 1, name) for n, name in WEEKDAYS.items()], "1"
    )
    monthday = _choice(
        gettext_lazy("On day"),
        [*((n, n) for n in range(1, 29)), ("L", gettext_lazy("The last"))],
        "1",
    )
    time = forms.TimeField(
        required=False, initial="06:30", widget=forms.TimeInput({"type": "time"})
    )
    schedule = forms.CharField(
        label="Cron", required=False, widget=code_input(placeholder="30 6 * * 1-5")
    )
    retries = forms.IntegerField(
        label=gettext_lazy("Retries"),
        required=False,
        help_text=gettext_lazy("After a temporary failure, such as a lost connection."),
    )
    retry_seconds = forms.IntegerField(label=gettext_lazy("Seconds between tries"), required=False)

    def __init__(
        self, data: QueryDict | None, monitored: MonitoredObject, stored: Mapping[str, Any]
    ) -> None:
        super().__init__(data, initial=_initial(stored or _last_timing(monitored)))
        self._object, self._stored = monitored, stored
        self.tasks = monitored.project.tasks.all()
        self.fields["time"].label = _("At ({timezone})").format(timezone=monitored.project.timezone)
        only_when(self, "breaker=release", "release_after_minutes")
        for field in self.schedule_fields[1:]:
            users = [key for key, (*_how, needed) in _REPEATS.items() if field.name in needed]
            only_when(self, f"repeat={' '.join(users)}", field.name)

    @property
    def schedule_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in "repeat every minute weekday monthday time schedule".split()]

    def applied_to(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        """The rule's keys, with those that this form settles replaced."""
        entered = self.cleaned_data
        own = {key: entered[key] for key in _RETRY_KEYS if entered[key] is not None}
        own |= {key: entered[key] for key in self._in_use() if key in _KEYS}
        if entered["runs"] == "schedule":
            own["schedule"] = self._schedule()
        return {key: value for key, value in spec.items() if key not in _KEYS} | own

    def preview(self, now: datetime) -> dict[str, Any]:
        """The schedule in words, and its next runs with the rows that each will read."""
        if not self.is_valid() or self.cleaned_data["runs"] != "schedule":
            return {"problems": [text for errors in self.errors.values() for text in errors]}
        chosen = self.data.get("partition")
        rows = [p.definition for p in self._object.partitions.all() if str(p.pk) == chosen]
        spec = {"schedule": self._schedule()} | (rows[0] if rows else {})
        return upcoming.preview(self._object, spec, now)

    def clean(self) -> None:
        """A field that is out of sight is never at fault."""
        in_use = self._in_use()
        for name in set(self.errors) - {"runs", *in_use, *_RETRY_KEYS}:
            del self.errors[name]
        for name in in_use:
            if name not in self.errors and self.cleaned_data[name] in (None, ""):
                self.add_error(name, _("This is required."))
        if "task" in in_use and "task" not in self.errors:
            self.cleaned_data["task"] = self._task_name(self.cleaned_data["task"])
        if not self.errors:
            validated(Inherited, self.applied_to({}))

    def _in_use(self) -> list[str]:
        entered = self.cleaned_data
        if entered.get("runs") == "schedule":
            return ["repeat", *(_REPEATS[entered["repeat"]][2] if entered.get("repeat") else [])]
        if entered.get("runs") != "task":
            return []
        is_released = entered.get("breaker") and self.data.get("strength") != "weak"
        return ["task", "release_after_minutes"] if is_released else ["task"]

    def _schedule(self) -> str:
        """As it was written, unless it was changed."""
        if "schedule" in self._stored and not set(self.changed_data) & set(self._in_use()):
            return str(self._stored["schedule"])
        return _REPEATS[self.cleaned_data["repeat"]][0].format(**self.cleaned_data)

    def _task_name(self, typed: str) -> str:
        """A slip of the hand must not link the rule to a task that nobody calls."""
        names = dict(self.tasks.values_list("pk", "name"))
        if typed in names.values() or self.cleaned_data["is_new_task"]:
            return typed
        if name := {str(pk): name for pk, name in names.items()}.get(typed.removeprefix("#")):
            return name
        hint = suggestion(typed, names.values()) or " " + _("Tick the box below to register it.")
        raise forms.ValidationError(
            {"task": _("There is no task '{name}'.{hint}").format(name=typed, hint=hint)}
        )


def _last_timing(monitored: MonitoredObject) -> dict[str, Any]:
    """A new rule most likely runs when the object's last one does."""
    last = monitored.rules.values_list("definition", flat=True).last() or {}
    return {key: last[key] for key in ("task", "schedule") if key in last}


def _initial(stored: Mapping[str, Any]) -> dict[str, Any]:
    shown = {key: Inherited.model_fields[key].default for key in _RETRY_KEYS}
    shown |= {key: stored[key] for key in _KEYS if key in stored}
    shown["runs"] = next((key for key in ("task", "schedule") if key in stored), "")
    shown["breaker"] = "release" if "release_after_minutes" in stored else ""
    return shown | (_as_fields(stored["schedule"]) if "schedule" in stored else {})


def _as_fields(schedule: str) -> dict[str, Any]:
    if minutes := interval_minutes(schedule):
        return {"repeat": "minutes", "every": minutes, "schedule": ""}
    for repeat, (_text, pattern, _fields) in _REPEATS.items():
        if pattern and (found := re.fullmatch(pattern, schedule)):
            parts: dict[str, Any] = found.groupdict()
            parts["minute"] = int(parts["minute"])
            if "hour" in parts:
                parts["time"] = f"{parts.pop('hour').zfill(2)}:{parts.pop('minute'):02}"
            return {"repeat": repeat, **parts}
    return {"repeat": "cron"}
