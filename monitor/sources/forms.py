from contextlib import suppress
from pkgutil import resolve_name
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.base.errors import CheckError
from checks.engines import ENGINES, engine_class
from checks.engines.cloud.settings import CloudSettings
from checks.engines.engine import Engine
from checks.engines.settings import Settings
from checks.engines.sources import Address
from monitor.models import Source
from monitor.sources.sources import set_url
from projects.models import Project
from projects.web.forms import NAME_ERRORS, CheckList, code_input, only_when, set_choices
from projects.web.languages import translated
from projects.web.parameters import (
    WIDGETS,
    FieldMaker,
    WordsField,
    add_parameters,
    mention_references,
)
from projects.web.validation import refusing

_WIDGETS: dict[str, FieldMaker] = {
    **WIDGETS,
    "host": lambda info, options: forms.RegexField(r"^[\w.:-]+$", max_length=253, **options),
    "port": lambda info, options: forms.IntegerField(min_value=1, max_value=65535, **options),
    "username": lambda info, options: forms.CharField(
        widget=forms.TextInput({"autocomplete": "off"}), **options
    ),
    "password": lambda info, options: forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        **options,
    ),
}


def _engines() -> dict[str, type[Engine]]:
    """Those whose drivers are installed come first. Choosing another tells what to install."""
    found = {}
    for kind in ENGINES:
        with suppress(CheckError):
            found[kind] = engine_class(kind)
    return found | {kind: resolve_name(path) for kind, path in ENGINES.items()}


class SourceForm(forms.ModelForm[Source]):
    """It has the fields of every engine's settings, and shows those of the chosen one."""

    kind = forms.ChoiceField(label=gettext_lazy("Engine"))
    options = forms.CharField(
        label=gettext_lazy("Options"),
        required=False,
        widget=code_input(),
        help_text=gettext_lazy("For the driver, as in sslmode=require&a=b."),
    )
    removes_secrets = forms.BooleanField(
        label=gettext_lazy("Remove the stored secrets"),
        required=False,
        help_text=gettext_lazy("To log in another way. Only those that you enter now are kept."),
    )
    functions = WordsField(
        label=gettext_lazy("More functions that SQL may call"),
        required=False,
        help_text=gettext_lazy("Those known to have no side effects are always allowed."),
    )
    allowed_parameters = WordsField(
        label=gettext_lazy("Run parameters that rules may set"),
        required=False,
        help_text=gettext_lazy(
            "Leave it empty for the engine's usual list. * stands for anything."
        ),
    )

    class Meta:
        model = Source
        fields = ["name", "timeout_seconds", "max_runs", "functions", "allowed_parameters"]
        labels = {
            "name": gettext_lazy("Name"),
            "timeout_seconds": gettext_lazy("Time-out of a statement, in seconds"),
            "max_runs": gettext_lazy("Runs at once"),
        }
        error_messages = {"name": NAME_ERRORS}
        help_texts = {
            "name": gettext_lazy(
                "Rule files use it, so it cannot change. Letters, digits, - and _."
            ),
            "max_runs": gettext_lazy("Across all workers. Leave it empty for no limit."),
        }

    def __init__(self, data: Any, source: Source) -> None:
        super().__init__(data, instance=source)
        self._engines = _engines()
        self._stored: dict[str, Any] = {}
        kind = source.kind or next(iter(self._engines))
        if source.pk:
            self.fields["name"].disabled = True
            with suppress(CheckError):  # Under a wrong key, everything is entered again.
                self._stored = engine_class(kind).settings_model.values_in(source.address())
        labels = {name: capfirst(translated(each.label)) for name, each in self._engines.items()}
        set_choices(self, "kind", labels.items())
        self._boxes = {name: self._add_boxes(each) for name, each in self._engines.items()}
        is_secret = self._engines[kind].settings_model.is_secret if self._stored else bool
        self._secrets = {
            name: text for name, text in self._stored.items() if text and is_secret(name)
        }
        shown = {name: text for name, text in self._stored.items() if not is_secret(name)}
        options = {name: shown.pop(name) for name in shown.keys() - self._boxes.get(kind, [])}
        self.initial.update(
            shown, kind=kind, options=urlencode(sorted(options.items()), safe="/:,")
        )
        for name in self._secrets.keys() & self.fields.keys():
            self.fields[name].widget.attrs["placeholder"] = _("Unchanged")
        secrets = {
            name
            for each, names in self._boxes.items()
            for name in filter(self._engines[each].settings_model.is_secret, names)
        }
        mention_references(self, secrets, source.references)
        for name in self._setting_names:
            kinds = [kind for kind, names in self._boxes.items() if name in names]
            only_when(self, f"kind={' '.join(kinds)}", name)

    def _add_boxes(self, engine: type[Engine]) -> list[str]:
        """Whether a field is required depends on the engine, so `clean` sees to that."""
        names = add_parameters(self, engine.settings_model, {}, _WIDGETS)
        for name in names:
            self.fields[name].required = False
        return [*names, "options"] if engine.settings_model.options() else names

    @property
    def _setting_names(self) -> list[str]:
        """Engines share some boxes. A box that is new goes after the one that it follows."""
        merged: list[str] = []
        for names in self._boxes.values():
            position = 0
            for name in names:
                if name not in merged:
                    merged.insert(position, name)
                position = merged.index(name) + 1
        return sorted(merged, key=lambda name: name == "options")

    @property
    def connection_fields(self) -> list[forms.BoundField]:
        removal = ["removes_secrets"] if self._secrets else []
        return [self[name] for name in ("name", "kind", *self._setting_names, *removal)]

    @property
    def limit_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.Meta.fields if name != "name"]

    def clean_allowed_parameters(self) -> list[str] | None:
        return self.cleaned_data["allowed_parameters"] or None

    def clean(self) -> None:
        entered = self.cleaned_data
        if self.errors:
            return
        with refusing(CheckError, on="kind"):
            model = engine_class(entered["kind"]).settings_model
        values = {name: entered[name] for name in self._boxes[entered["kind"]]}
        values = dict(parse_qsl(values.pop("options", ""))) | _filled(values)
        for name, field in model.model_fields.items():
            if field.is_required() and name not in values:
                raise forms.ValidationError({name: _("This field is required.")})
        address = model.address_of(entered["kind"], self._with_secrets(values, model))
        if issubclass(model, CloudSettings):
            self._refuse_invalid_parts(model, address)
        try:
            set_url(self.instance, address.as_url())
        except forms.ValidationError as error:
            raise forms.ValidationError(error.messages) from None

    def _refuse_invalid_parts(self, model: type[CloudSettings], address: Address) -> None:
        """In a URL, a part such as s3://bucket in the place of a bucket would be past finding."""
        boxes = self._boxes[self.cleaned_data["kind"]]
        problem = _("This is not valid. It is one part of a URL like {example}")
        with refusing(CheckError):
            names = [
                name for name in model.invalid_among(model.values_in(address)) if name in boxes
            ]
        if names:
            raise forms.ValidationError(dict.fromkeys(names, problem.format(example=model.example)))

    def _with_secrets(self, values: dict[str, Any], model: type[Settings]) -> dict[str, Any]:
        """Otherwise anyone who may edit a source could have its password sent to their server."""

        def destination(settings: dict[str, Any]) -> dict[str, str]:
            defaults = {name: each.default for name, each in model.model_fields.items()}
            named = [(k, v) for k, v in _filled(settings).items() if v != defaults.get(k)]
            return {
                k: str(v) for k, v in named if k not in model.harmless and not model.is_secret(k)
            }

        if self.cleaned_data["removes_secrets"]:
            return values
        if destination(values) == destination(self._stored):
            return self._secrets | values
        if (self._secrets.keys() & self._boxes[self.cleaned_data["kind"]]) - values.keys():
            problem = _(
                "Enter the password again, as the server or its options have changed. If it is "
                "no longer needed, tick “Remove the stored secrets”."
            )
            raise forms.ValidationError(problem)
        return values


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}


class FirstGrantForm(forms.Form):
    """Who may read a new source."""

    projects = forms.ModelMultipleChoiceField(
        Project.objects.all(), label=gettext_lazy("Grant it to"), required=False, widget=CheckList
    )
    schemas = WordsField(
        label=gettext_lazy("Only these schemas"),
        required=False,
        help_text=gettext_lazy("Leave it empty to grant them all."),
    )


class GrantForm(forms.Form):
    project = forms.ModelChoiceField(
        Project.objects.all(), label=gettext_lazy("Project"), empty_label=None
    )
    all_schemas = forms.BooleanField(
        label=gettext_lazy("All schemas, now and later"), required=False
    )
    schemas = forms.MultipleChoiceField(
        label=gettext_lazy("Or only these"), required=False, widget=CheckList
    )
    writable = forms.BooleanField(
        label=gettext_lazy("Writable"),
        required=False,
        help_text=gettext_lazy(
            "Its editors can have results and exported rows written to tables there."
        ),
    )

    def __init__(self, data: Any, source: Source, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        names = dict.fromkeys([*source.schemas, *(initial.get("schemas") or [])])
        set_choices(self, "schemas", [(name, name) for name in names])

    def clean(self) -> None:
        if bool(self.cleaned_data.get("all_schemas")) == bool(self.cleaned_data.get("schemas")):
            raise forms.ValidationError(_("Choose either all schemas or some of them."))
