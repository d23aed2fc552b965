"""Asking for a run."""

from django import forms
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from projects.web.forms import code_input
from projects.web.parameters import YamlField

_DATE_LABEL = gettext_lazy("Business date")
_DATE_HINT = gettext_lazy(
    "Leave it empty for the last complete period. For an hour, write 2026-01-31T13:00."
)


class DateField(forms.CharField):
    def __init__(self, label: StrOrPromise = _DATE_LABEL, hint: StrOrPromise = _DATE_HINT) -> None:
        widget = forms.TextInput({"placeholder": "2026-01-31", "autocomplete": "off"})
        super().__init__(label=label, required=False, max_length=40, widget=widget, help_text=hint)


class RunForm(forms.Form):
    date = DateField()
    until = DateField(
        gettext_lazy("Up to and including"),
        gettext_lazy("Fill it in to run a backfill, which sends one summary."),
    )
    rename = YamlField(
        label=gettext_lazy("New names, for this run only"),
        required=False,
        widget=code_input(placeholder="{title: movie_title}"),
        help_text=gettext_lazy("A map, a list by position, or a mapping file."),
    )
