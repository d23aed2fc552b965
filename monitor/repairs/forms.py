from collections.abc import Sequence

from django import forms
from django.http import QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from monitor.models import MonitoredObject, Rule
from monitor.repairs.damage import Lost

_RULES_LINKED = 20


class RepairForm(forms.Form):
    """A new name for the table if that is gone, and otherwise for each column that is."""

    def __init__(
        self,
        data: QueryDict | None,
        monitored: MonitoredObject,
        lost: Sequence[Lost],
        tables: Sequence[str],
    ) -> None:
        super().__init__(data)
        self._lost = {} if tables else {f"column:{each.column}": each for each in lost}
        if tables:
            self.fields["table"] = forms.ChoiceField(
                label=_("{name} is now called").format(name=monitored.name),
                choices=[(name, name) for name in tables],
                initial=tables[0],
            )
        # They share one list of the table's columns, since a wide table can lose hundreds at once.
        box = forms.TextInput({"list": "columns", "autocomplete": "off", "data-no-submit": True})
        box.attrs["placeholder"] = _("Nothing: it was dropped")
        self._present = {column["name"] for column in monitored.columns}
        for key, each in self._lost.items():
            self.fields[key] = forms.CharField(
                label=_("{name} is now called").format(name=each.column),
                widget=box,
                initial=each.likely,
                required=False,
                help_text=_used_by(each.rules),
            )

    def choice(self) -> tuple[dict[str, str], str]:
        """The columns' new names and the table's. Until the form is sent, those proposed."""
        typed = {each.column: self[key].value() or "" for key, each in self._lost.items()}
        names = {old: new if new in self._present else new.strip() for old, new in typed.items()}
        table = self["table"].value() if "table" in self.fields else ""
        return {old: new for old, new in names.items() if new}, table


def _used_by(rules: Sequence[Rule]) -> str:
    linked = ((rule.get_absolute_url(), rule) for rule in rules[:_RULES_LINKED])
    names = format_html_join(", ", '<a href="{}">{}</a>', linked)
    if (more := len(rules) - _RULES_LINKED) > 0:
        names = format_html(_("{names} and {more} more"), names=names, more=f"{more:,}")
    words = _("Used by {rules}. If the column was dropped, edit or delete these instead.")
    return format_html(words, rules=names)
