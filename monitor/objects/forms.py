import re
from collections.abc import Collection
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.models import MonitoredObject, Partition
from monitor.objects.column_fields import ColumnField, column_choices
from monitor.objects.format_field import FormatField
from monitor.objects.scan_fields import ScanFields
from monitor.rules.forms.fields import source_choices
from projects.models import Project
from projects.people.forms import timezone_choices
from projects.web.forms import CheckList, code_input, only_when, set_choices
from projects.web.parameters import WordsField, read_parameters


class TableNamesField(WordsField):
    entry = re.compile(r'(?:"[^"]*"|`[^`]*`|[^,\r\n])+')


class TablesForm(forms.Form):
    source = forms.ChoiceField(label=gettext_lazy("Source"))
    typed = TableNamesField(
        label=gettext_lazy("Or type their names"),
        required=False,
        widget=code_input(rows=2, placeholder="sales.orders"),
        help_text=gettext_lazy("One to a line, or with commas between."),
    )
    ticked = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def __init__(self, data: Any, project: Project, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        set_choices(self, "source", source_choices(project))

    def clean(self) -> None:
        self.tables = [*self.cleaned_data.get("ticked", []), *self.cleaned_data.get("typed", [])]
        if not self.tables:
            raise forms.ValidationError(_("Tick a table, or type its name."))


class ObjectForm(ScanFields):
    """A query, or the settings of a table. Keys that it has no field for are kept."""

    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    source = forms.ChoiceField(label=gettext_lazy("Source"))
    table = forms.CharField(label=gettext_lazy("Table"), widget=code_input())
    query = forms.CharField(
        label=gettext_lazy("Query"),
        widget=code_input(rows=8),
        help_text=gettext_lazy("One read-only query, in the source's own dialect."),
    )
    filter = forms.CharField(
        label=gettext_lazy("Filter"),
        required=False,
        widget=code_input(rows=2),
        help_text=gettext_lazy("A SQL condition. Every rule sees only the rows that meet it."),
    )
    timezone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        required=False,
        choices=lambda: [("", _("The project's")), *timezone_choices()],
        help_text=gettext_lazy("Of business dates, and of columns that carry no zone."),
    )
    format = FormatField(
        label=gettext_lazy("File format"),
        required=False,
        widget=code_input(rows=3, placeholder="delimiter: ';'"),
        help_text=gettext_lazy(
            "Paste a message's advice on a line of its own, such as format: {date_order: dmy}."
        ),
    )

    def __init__(self, data: Any, monitored: MonitoredObject) -> None:
        super().__init__(data, initial={"name": monitored.name, **monitored.spec})
        self._stored = monitored.spec
        grants = monitored.project.grants.select_related("source")
        folders = {grant.name for grant in grants if grant.source.holds_files}
        own = {monitored.source: monitored.source} if monitored.source else {}
        set_choices(self, "source", (dict(source_choices(monitored.project)) | own).items())
        is_table = "table" in monitored.definition
        for name in ("name", "query") if is_table else ("table",):
            del self.fields[name]
        if not (is_table and monitored.source in folders):
            del self.fields["format"]
        self.fill_scan_fields(monitored)

    @property
    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in (*self.SCOPE, *self.AFTER_RUN)]

    def spec(self) -> dict[str, Any]:
        kept = {key: value for key, value in self._stored.items() if key not in self.fields}
        names = [field.name for field in self.own_fields if field.name != "name"]
        return kept | read_parameters(self, names) | self.scan_spec()


class SheetsForm(forms.Form):
    sheets = forms.MultipleChoiceField(
        label=gettext_lazy("Sheets to monitor"),
        widget=CheckList,
        error_messages={"required": gettext_lazy("Tick at least one sheet.")},
    )

    def __init__(self, data: Any, names: list[str], taken: Collection[str]) -> None:
        super().__init__(data)
        words = _("{sheet} (monitored already)")
        choices = [(name, words.format(sheet=name) if name in taken else name) for name in names]
        set_choices(self, "sheets", choices)


class PartitionForm(forms.Form):
    partition = forms.CharField(
        label=gettext_lazy("Partition path"),
        required=False,
        widget=code_input(placeholder="dt=${yyyy-MM-dd}/region=eu"),
        help_text=gettext_lazy(
            "Patterns use yyyy, MM, dd, HH and mm. ${yyyyMMdd-1} is the day before."
        ),
    )
    column = ColumnField(
        label=gettext_lazy("Window on a time column"),
        required=False,
        help_text=gettext_lazy(
            "For a table with no partition column: the rows whose time is in the period."
        ),
    )
    period = forms.ChoiceField(
        label=gettext_lazy("Window's length"),
        choices=[("day", gettext_lazy("A day")), ("hour", gettext_lazy("An hour"))],
    )

    def __init__(self, data: Any, partition: Partition) -> None:
        definition = partition.definition or {}
        super().__init__(data, initial={**definition, **definition.get("window", {})})
        columns = column_choices(partition.object, [self.initial.get("column")])
        set_choices(self, "column", [("", _("No window")), *columns])
        only_when(self, "column", "period")

    def spec(self) -> dict[str, Any]:
        entered = self.cleaned_data
        window = entered["column"] and {"column": entered["column"], "period": entered["period"]}
        return {"partition": entered["partition"], "window": window}
