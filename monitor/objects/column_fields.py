"""Choosing a table's columns in a form. A field inside one, such as buyer.email, is typed."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.models import MonitoredObject
from projects.web.forms import CheckList

_NO_SUCH_COLUMN: dict[str, Any] = {
    "invalid_choice": gettext_lazy("The table has no column '%(value)s'.")
}


def column_choices(
    monitored: MonitoredObject, chosen: Iterable[str | None]
) -> list[tuple[str, str]]:
    """The table's columns, and any that are chosen though it lacks them, so that none is lost."""
    known = {column["name"]: f"{column['name']} · {column['type']}" for column in monitored.columns}
    lost = {
        name: _("{name} · no longer there").format(name=name) for name in monitored.lost_columns
    }
    others = ((name, lost.get(name, name)) for name in chosen if name and name not in known)
    return [*known.items(), *others]


class ColumnInput(forms.Select):
    template_name = "forms/column.html"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        column, field = data.get(name, ""), data.get(f"{name}_field", "").strip()
        # People type the whole path as often as its end.
        field = field.removeprefix(f"{column}.").removeprefix(".")
        return f"{column}.{field}" if column and field else column

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        column = _holder(value or "", self.choices)
        field = value[len(column) + 1 :] if column else ""
        return super().get_context(name, column, attrs) | {"typed": field}


class ColumnsInput(CheckList):
    template_name = "forms/columns.html"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        given = super().value_from_datadict(data, files, name) or []
        ticked = [each for each in given if _holder(each, self.choices)]
        # A form that was drawn before the columns were known had a box to type them in.
        texts = [*(each for each in given if each not in ticked), data.get(f"{name}_fields", "")]
        typed = map(str.strip, re.split("[,;]", ",".join(texts)))
        return list(dict.fromkeys([*ticked, *filter(None, typed)]))

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        typed = [
            each for each in value or [] if "." in each and _holder(each, self.choices) != each
        ]
        return super().get_context(name, value, attrs) | {"typed": ", ".join(typed)}


class ColumnField(forms.ChoiceField):
    widget = ColumnInput
    default_error_messages = _NO_SUCH_COLUMN

    def valid_value(self, value: str) -> bool:
        return bool(_holder(value, self.choices))


class ColumnsField(forms.MultipleChoiceField):
    widget = ColumnsInput
    default_error_messages = _NO_SUCH_COLUMN

    def valid_value(self, value: str) -> bool:
        return bool(_holder(value, self.choices))

    def clean(self, value: Any) -> list[str]:
        chosen: list[str] = super().clean(value)
        return self.initial if set(chosen) == set(self.initial or []) else chosen


def _holder(path: str, choices: Any) -> str:
    """The choice that is this column, or that holds this field. Empty if there is none."""
    fitting = (name for name, _label in choices if name and f"{path}.".startswith(f"{name}."))
    return str(max(fitting, key=len, default=""))
