"""The screen that sets up a watch, and the one that corrects what Weir chose for a table."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.base.columns import NUMERIC, TEMPORAL, Kind
from checks.watch.settings import WatchSettings
from monitor.models import Watch, WatchedTable
from monitor.rules.forms.alerting import ESCALATION_KEYS, alert_fields
from projects.web.forms import CheckList, code_input, set_choices
from projects.web.languages import translated
from projects.web.parameters import WordsField

_DAILY = re.compile(r"(\d\d?) (\d\d?) \* \* \*")
_WHOLE_TABLE = "*"
_OF_TIMES = {*TEMPORAL, *NUMERIC, Kind.TEXT}


class PatternsField(WordsField):
    # Commas and line breaks part patterns, except inside quotes.
    entry = re.compile(r'(?:"[^"]*"|[^,\uff0c\r\n])+')


class TickedField(forms.MultipleChoiceField):
    """Its choices come from the source, after the page has loaded."""

    def valid_value(self, value: str) -> bool:
        return True


class WatchForm(forms.Form):
    source = forms.ChoiceField(label=gettext_lazy("Source"))
    schemas = TickedField(required=False, widget=forms.MultipleHiddenInput)
    tables = PatternsField(
        label=gettext_lazy("Or patterns"),
        required=False,
        widget=code_input(placeholder="stage_*, shop.order*", autocomplete="off"),
        help_text=gettext_lazy("* stands for any text. Alone, it is every schema."),
    )
    exclude = PatternsField(
        label=gettext_lazy("Leave out"),
        required=False,
        widget=code_input(placeholder="*_tmp, shop.old_orders", autocomplete="off"),
    )
    time = forms.TimeField(
        required=False,
        widget=forms.TimeInput({"type": "time"}),
        help_text=gettext_lazy("Choose a time by which yesterday's rows have been loaded."),
    )
    schedule = forms.CharField(
        label=gettext_lazy("Or a cron schedule"),
        required=False,
        widget=code_input(placeholder="30 6 * * 1-5"),
    )
    notify = forms.MultipleChoiceField(
        label=gettext_lazy("Channels"), required=False, widget=CheckList
    )
    digest = forms.BooleanField(
        label=gettext_lazy("Save what is only unusual for one daily digest"),
        required=False,
        help_text=gettext_lazy("What is plainly broken always alerts at once."),
    )

    def __init__(self, data: QueryDict | None, watch: Watch, source: str = "") -> None:
        self._stored, project = watch.spec if watch.pk else {}, watch.project
        sources = list(project.grants.values_list("name", flat=True))
        channels = list(project.channels.nameable().values_list("name", flat=True))
        usual = {"source": source if source in sources else next(iter(sources), ""), "digest": True}
        usual |= {"notify": channels} if len(channels) == 1 and not watch.pk else {}
        super().__init__(data, initial=usual | self._stored | _timing(watch))
        set_choices(self, "source", ((n, n) for n in ([watch.source] if watch.pk else sources)))
        set_choices(self, "notify", ((name, name) for name in channels))
        alerting = alert_fields(project, self._stored)
        self.fields.update({key: alerting[key] for key in ("recipients", *ESCALATION_KEYS)})
        self.fields["time"].label = _("Each day at ({timezone})").format(timezone=project.timezone)
        self.task = self._stored.get("task")

    def clean(self) -> None:
        entered = self.cleaned_data
        if not (entered.get("schemas") or entered.get("tables")):
            self.add_error("tables", _("Tick a schema, or type a pattern."))
        if not (self.task or entered.get("time") or entered.get("schedule")):
            self.add_error("time", _("This is required."))

    def selection(self) -> dict[str, Any]:
        """The keys that say which tables, as far as they are filled in. Call `is_valid` first."""
        entered = self.cleaned_data
        patterns = [*entered.get("schemas", []), *entered.get("tables", [])]
        return {
            "source": entered.get("source"),
            "tables": list(dict.fromkeys(patterns)),
            "exclude": entered.get("exclude", []),
        }

    def spec(self) -> dict[str, Any]:
        entered = self.cleaned_data
        own = {key: entered[key] for key in ("notify", "recipients", "digest", "escalate_to")}
        if minutes := entered["escalate_after_minutes"]:
            own["escalate_after_minutes"] = minutes
        if not self.task:
            own["schedule"] = entered["schedule"] or "{0.minute} {0.hour} * * *".format(
                entered["time"]
            )
        return self._stored | self.selection() | own


def _timing(watch: Watch) -> dict[str, str]:
    if daily := _DAILY.fullmatch(watch.schedule):
        return {"time": f"{daily[2]:0>2}:{daily[1]:0>2}", "schedule": ""}
    return {"schedule": watch.schedule}


class CorrectionsForm(forms.Form):
    time_column = forms.ChoiceField(required=False)
    delay_days = forms.IntegerField(required=False, min_value=0)
    key = forms.MultipleChoiceField(required=False, widget=CheckList)
    segments = forms.MultipleChoiceField(required=False, widget=CheckList)
    skip_columns = forms.MultipleChoiceField(required=False, widget=CheckList)

    def __init__(self, data: QueryDict | None, table: WatchedTable) -> None:
        self._stored = stored = table.corrections
        whole = {"time_column": _WHOLE_TABLE} if stored.get("whole_table") else {}
        super().__init__(data, initial=stored | whole)
        for name, field in self.fields.items():
            described = WatchSettings.model_fields[name]
            field.label = translated(described.title or "")
            field.help_text = translated(described.description) if described.description else ""
        columns = [each["name"] for each in table.rule.object.columns]
        for name in ("key", "segments", "skip_columns"):
            names = dict.fromkeys([*columns, *stored.get(name, [])])
            set_choices(self, name, zip(names, names, strict=True))
        for name in ("key", "segments"):
            self.fields[name].help_text += " " + _unless_ticked(name, table.chosen, stored)
        may_be_times = (e["name"] for e in table.rule.object.columns if e["kind"] in _OF_TIMES)
        times = dict.fromkeys(filter(None, [stored.get("time_column"), *may_be_times]))
        choose = _("Let Weir choose")
        if "time_column" not in stored and (chosen := table.chosen.get("time_column")):
            choose = _("Let Weir choose. It chose {column}").format(column=chosen)
        own = [("", choose), (_WHOLE_TABLE, _("None: watch the whole table"))]
        set_choices(self, "time_column", [*own, *zip(times, times, strict=True)])
        self.fields["time_column"].help_text = _("It says which day a row belongs to.")

    def corrections(self) -> dict[str, Any]:
        entered = self.cleaned_data | {"ignore": self._stored.get("ignore")}
        if entered["time_column"] == _WHOLE_TABLE:
            entered |= {"time_column": None, "whole_table": True}
        return {key: value for key, value in entered.items() if value not in (None, "", [])}


def _unless_ticked(name: str, chosen: Mapping[str, Any], stored: Mapping[str, Any]) -> str:
    if name in stored or not chosen.get(name):
        return _("With none ticked, Weir chooses.")
    return _("With none ticked, Weir chooses. It chose {columns}.").format(
        columns=", ".join(chosen[name])
    )
