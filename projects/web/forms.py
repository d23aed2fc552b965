"""How every form is drawn, and how a function's refusal gets onto the form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy

from checks.base.errors import CheckError
from projects.web.validation import refusing

# Django's own message says "slug".
NAME_ERRORS = {"invalid": gettext_lazy("Use only the letters a to z, digits, - and _.")}

_IN_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)? ?%?")


class Field(forms.BoundField):
    """Gives each widget its Tabler class."""

    def build_widget_attrs(
        self, attrs: dict[str, Any], widget: forms.Widget | None = None
    ) -> dict[str, Any]:
        widget = widget or self.field.widget
        style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        if isinstance(widget, forms.CheckboxInput | forms.RadioSelect):
            style = "form-check-input"
        classes = [style, widget.attrs.get("class"), "is-invalid" if self.errors else None]
        return super().build_widget_attrs(attrs, widget) | {
            "class": " ".join(filter(None, classes))
        }


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = Field


class CheckList(forms.CheckboxSelectMultiple):
    """Boxes to tick. A long list scrolls, and can be narrowed by typing."""

    template_name = "forms/check_list.html"


class Radios(forms.RadioSelect):
    template_name = "forms/radios.html"


def code_input(**attrs: Any) -> forms.Widget:
    """For SQL and patterns. Giving `rows` makes it a text area."""
    widget = forms.Textarea if "rows" in attrs else forms.TextInput
    return widget({"class": "font-monospace", "spellcheck": "false", **attrs})


def plain_number(typed: str) -> str:
    """50,000 as 50000. What could be a decimal comma, as in 0,500 or 1,5, is left to be refused."""
    text = unicodedata.normalize("NFKC", typed).strip()
    return text.replace(",", "") if _IN_THOUSANDS.fullmatch(text) else text


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. An empty POST must still bind the form, so that it is refused."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_onto(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form's field of that name, or else at its top."""
    try:
        with refusing(CheckError):
            yield
    except ValidationError as error:
        by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        for name, messages in by_field.items():
            form.add_error(name if name in form.fields else None, ValidationError(messages))


def problems_of(*invalid: forms.BaseForm) -> list[str]:
    """For showing errors away from their fields: each comes after its field's label."""
    return [
        f"{form[name].label}: {text}" if name in form.fields else str(text)
        for form in invalid
        for name, texts in form.errors.items()
        for text in texts
    ]


def only_when(form: forms.BaseForm, condition: str, *names: str) -> None:
    """Show these only while another has a value: one of `name=a b`, or any for `name`."""
    for name in names:
        form.fields[name].widget.attrs["data-when"] = condition


def set_choices(form: forms.BaseForm, name: str, choices: Iterable[tuple[str, str]]) -> None:
    cast("forms.ChoiceField", form.fields[name]).choices = list(choices)
