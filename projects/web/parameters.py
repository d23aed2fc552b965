"""Form fields derived from a pydantic model whose fields each name a widget."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from types import NoneType
from typing import Any, get_args

import yaml
from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from checks.base.errors import InputError
from checks.rules.documents import read_documents
from projects.store import references
from projects.web.forms import code_input
from projects.web.languages import translated
from projects.web.validation import refusing

# Takes the model's field, and the options that every form field gets.
FieldMaker = Callable[[FieldInfo, dict[str, Any]], forms.Field]


class WordsField(forms.CharField):
    """A list, typed with commas or spaces between. A subclass says what else an entry can be."""

    entry, separator = re.compile(r"[^\s,;]+"), ", "

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(filter(None, map(str.strip, self.entry.findall(super().clean(value)))))


class LinesField(WordsField):
    entry, separator = re.compile(r"[^\r\n]+"), "\n"


class YamlField(forms.CharField):
    """For a parameter with no widget of its own: it is typed as in a rule file."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict | list):
            return value
        return yaml.safe_dump(value, allow_unicode=True, sort_keys=False) if value else ""

    def clean(self, value: Any) -> Any:
        with refusing(InputError):
            documents = read_documents(super().clean(value).encode(), "line")
        return documents[0].data if documents else None


def mention_references(
    form: forms.BaseForm, secrets: Iterable[str], stored: Mapping[str, str]
) -> None:
    """A secret's empty box shows its reference, which is no secret itself."""
    for name in secrets:
        field = form.fields[name]
        field.help_text = f"{field.help_text} {references.hint()}".strip()
        if name in stored and "placeholder" in field.widget.attrs:
            field.widget.attrs["placeholder"] = stored[name]


def _secret(info: FieldInfo, options: dict[str, Any]) -> forms.Field:
    stored = options.pop("initial")
    hint = {"placeholder": _("Unchanged")} if stored else {}
    options["required"] &= not stored
    return forms.CharField(widget=forms.TextInput({"autocomplete": "off", **hint}), **options)


_CHOICES = {
    "sum": gettext_lazy("Sum"),
    "count": gettext_lazy("Count"),
    "avg": gettext_lazy("Avg"),
    "count_distinct": gettext_lazy("Count distinct"),
    "min": gettext_lazy("Min"),
    "max": gettext_lazy("Max"),
    "median": gettext_lazy("Median"),
    "quantile": gettext_lazy("Quantile"),
    "stddev": gettext_lazy("Standard deviation"),
    "stddev_pop": gettext_lazy("Population standard deviation"),
    "variance": gettext_lazy("Variance"),
    "variance_pop": gettext_lazy("Population variance"),
    "min_length": gettext_lazy("Min length"),
    "max_length": gettext_lazy("Max length"),
    "avg_length": gettext_lazy("Avg length"),
    "email": gettext_lazy("Email address"),
    "rest": "REST",
    "glue": "AWS Glue",
    "sql": "SQL",
    "uuid": "UUID",
    "url": gettext_lazy("Web address"),
    "ipv4": gettext_lazy("IPv4 address"),
    "ipv6": gettext_lazy("IPv6 address"),
    "phone": gettext_lazy("Phone number"),
    "integer": gettext_lazy("Whole number"),
    "decimal": gettext_lazy("Decimal number"),
    "date": gettext_lazy("Date, such as 2026-01-31"),
    "time": gettext_lazy("Time, such as 13:05:00"),
    "timestamp": gettext_lazy("Date and time, such as 2026-01-31T13:05:00"),
}


def _choice(info: FieldInfo, options: dict[str, Any]) -> forms.Field:
    names = get_args(info.annotation)
    if NoneType in names:
        names = get_args(names[0])
    return forms.ChoiceField(
        choices=[(name, _CHOICES.get(name, name.replace("_", " ").capitalize())) for name in names],
        **options,
    )


WIDGETS: dict[str, FieldMaker] = {
    "text": lambda info, options: forms.CharField(**options),
    "code": lambda info, options: forms.CharField(widget=code_input(), strip=False, **options),
    "sql": lambda info, options: forms.CharField(widget=code_input(rows=4), **options),
    "switch": lambda info, options: forms.BooleanField(**options),
    "words": lambda info, options: WordsField(**options),
    "lines": lambda info, options: LinesField(widget=code_input(rows=2), **options),
    "choice": _choice,
    "secret": _secret,
}


def add_parameters(
    form: forms.BaseForm,
    model: type[BaseModel],
    values: Mapping[str, Any],
    widgets: Mapping[str, FieldMaker] = WIDGETS,
) -> list[str]:
    """Add a field for each parameter, filled from `values`, and return their names."""
    names = []
    for attribute, info in model.model_fields.items():
        name, extra = info.alias or attribute, info.json_schema_extra
        if not isinstance(extra, dict):
            continue
        default = None if info.is_required() else info.get_default(call_default_factory=True)
        options = {
            "label": translated(info.title) or None,
            "help_text": translated(info.description),
            "required": info.is_required(),
            "initial": values.get(name, default),
        }
        make = widgets.get(str(extra["widget"]))
        form.fields[name] = (
            make(info, options) if make else YamlField(widget=code_input(rows=3), **options)
        )
        names.append(name)
    return names


def read_parameters(form: forms.BaseForm, names: Collection[str]) -> dict[str, Any]:
    """What was entered. A field left empty is left out."""
    entered = {name: as_meant(form.cleaned_data.get(name), form[name].initial) for name in names}
    return {name: value for name, value in entered.items() if value not in (None, "", [])}


def as_meant(value: Any, stored: Any) -> Any:
    """A browser rewrites line ends. Text that differs only so must not start a new history."""
    if not isinstance(value, str):
        return value
    value = value.replace("\r\n", "\n")
    is_untouched = isinstance(stored, str) and "\n" in stored and value == stored.strip()
    return stored if is_untouched else value
