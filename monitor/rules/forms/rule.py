"""The rule form. Its fields follow the template that is chosen."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from pydantic import ValidationError

from checks.base.columns import NUMERIC, Kind
from checks.judge.alarms import parse_alarm
from checks.measure.segments import MAX_SEGMENTS
from checks.rules import model
from checks.rules.parameters import as_statements
from checks.templates import TEMPLATES, template_class, template_classes
from checks.templates.base import DIMENSIONS, Template
from checks.templates.dataset_match import DatasetMatch
from monitor.alerting.forms import channel_choices
from monitor.models import Rule
from monitor.objects.objects import PARTITION_KEYS
from monitor.rules.forms.alerting import ALERT_KEYS, alert_fields
from monitor.rules.forms.conditions import ConditionsField
from monitor.rules.forms.fields import widgets_for
from monitor.rules.forms.timing import TimingForm
from monitor.rules.naming import free_name, has_suggested_name
from monitor.runs.forms import DateField
from projects.models import User
from projects.web.forms import CheckList, Radios, code_input, only_when, plain_number, set_choices
from projects.web.languages import translated
from projects.web.parameters import YamlField, add_parameters, read_parameters

STRENGTHS = [
    ("strong", gettext_lazy("Strong: it alerts, and blocks the task that it is linked to")),
    ("weak", gettext_lazy("Weak: it only alerts")),
]
# Fields that are a rule's keys as they stand.
_MORE = "filter description reason dimension labels parameters allow_empty suspended".split()
_PLAIN = ["strength", "notify", "owners", *ALERT_KEYS, *_MORE]


class RuleForm(forms.Form):
    template = forms.ChoiceField(
        label=gettext_lazy("Template"),
        choices=lambda: [(key, translated(each.label)) for key, each in template_classes().items()],
    )
    partition = forms.TypedChoiceField(
        label=gettext_lazy("Rows to check"), coerce=int, required=False
    )
    strength = forms.ChoiceField(
        label=gettext_lazy("Strength"), choices=STRENGTHS, widget=Radios, initial="strong"
    )
    sensitivity = forms.ChoiceField(
        label=gettext_lazy("Sensitivity"),
        choices=[
            ("low", gettext_lazy("Low: a wide range, for large faults only")),
            ("medium", gettext_lazy("Medium")),
            ("high", gettext_lazy("High: a narrow range, with more false alarms")),
        ],
        initial=model.Rule.model_fields["sensitivity"].default,
        required=False,
        widget=forms.Select({"data-when": "alarm_kind=dynamic|warn_kind=dynamic"}),
    )
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=200,
        required=False,
        help_text=gettext_lazy("It fills itself in."),
    )
    # The last name that filled itself in. While the name is that, it follows the other fields.
    suggested = forms.CharField(required=False, widget=forms.HiddenInput)
    notify = forms.MultipleChoiceField(
        label=pgettext_lazy("channels", "Alert"), required=False, widget=CheckList
    )
    owners = forms.MultipleChoiceField(label=gettext_lazy("Owners"), widget=CheckList)
    filter = forms.CharField(
        label=gettext_lazy("Only rows where"),
        required=False,
        widget=code_input(rows=2),
        help_text=gettext_lazy("A SQL condition."),
    )
    description = forms.CharField(
        label=gettext_lazy("Description"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("Every member can read it."),
    )
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("Hidden from viewers, so it may quote the table's values."),
    )
    dimension = forms.CharField(
        label=gettext_lazy("Dimension"),
        required=False,
        widget=forms.TextInput({"list": "dimensions"}),
        help_text=gettext_lazy("The score that it counts towards. The template has a default."),
    )
    labels = YamlField(
        label=gettext_lazy("Labels"),
        required=False,
        widget=code_input(rows=2, placeholder="team: finance"),
    )
    parameters = forms.CharField(
        label=gettext_lazy("Run parameters"),
        required=False,
        widget=code_input(rows=2, placeholder="set name=value;"),
        help_text=gettext_lazy(
            "Sent before the query. The source's admin chooses which are allowed."
        ),
    )
    allow_empty = forms.BooleanField(
        label=gettext_lazy("Pass when there are no rows to judge"), required=False
    )
    suspended = forms.BooleanField(
        label=gettext_lazy("Suspended: it neither runs nor alerts"), required=False
    )
    date = DateField(gettext_lazy("Date of the trial"))

    dimensions = DIMENSIONS

    def __init__(self, data: QueryDict | None, rule: Rule, user: User, template: str = "") -> None:
        self.rule, self._stored = rule, rule.spec if rule.pk else {}
        asked = (data.get("template") if data else template) or self._stored.get("template")
        self._kind = asked if asked in TEMPLATES else "row_count"
        self.template_class = template_class(self._kind)
        super().__init__(data, initial=self._initial(user))
        self.timing = TimingForm(data, rule.object, self._stored)
        self.fields.update(alert_fields(rule.object.project, self._stored))
        self._offer_choices()
        values = self._stored if self._stored.get("template") == self._kind else {}
        self._parameters = add_parameters(
            self, self.template_class, values, widgets_for(rule.object)
        )
        if self.template_class is DatasetMatch:
            self.fields["against"].widget.offers_pairs = True
        self._offer_alternatives(values)
        for name, (key, *choices) in self.template_class.conditional.items():
            only_when(self, f"{key}={' '.join(choices)}", name)
        self._offer_alarms(values)
        if self.template_class.can_be_grouped:
            self._offer_segments(values)
        if not rule.pk and not data:
            self.initial["name"] = self.initial["suggested"] = self.suggested_name()
        elif rule.pk and has_suggested_name(rule):
            self.initial["suggested"] = rule.name

    @property
    def parameter_fields(self) -> list[forms.BoundField]:
        """The choice between alternatives stands just before the first of them."""
        names = list(self._parameters)
        if groups := list(self.template_class.alternatives.values()):
            names.insert(names.index(groups[0][0]), "test")
        return [self[name] for name in names]

    @property
    def segments_field(self) -> forms.BoundField | None:
        """A template that cannot be grouped may have a parameter of this name."""
        return self["group_by"] if self.template_class.can_be_grouped else None

    @property
    def summary(self) -> str:
        return translated(self.template_class.summary)

    @property
    def more_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _MORE]

    @property
    def uses_more(self) -> bool:
        return any(field.value() or field.errors for field in self.more_fields)

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.timing.is_valid()])

    def spec(self) -> dict[str, Any]:
        """The rule in a file's terms. Keys that have no field here stay as they were."""
        entered = self.cleaned_data
        former = template_class(self._stored.get("template", self._kind)).keys()
        replaced = {*former, *_PLAIN, *PARTITION_KEYS, "alarm", "warn", "sensitivity", "group_by"}
        kept = {key: value for key, value in self._stored.items() if key not in replaced}
        name, is_dynamic = entered["name"], "dynamic" in (entered["alarm"], entered["warn"])
        if name in ("", entered["suggested"]):
            name = self.suggested_name() or name or self._kind
        return {
            **self.timing.applied_to(kept),
            **read_parameters(self, ["sensitivity"] if is_dynamic else []),
            **read_parameters(self, ["group_by"] if self.segments_field is not None else []),
            **self._template_spec(),
            **self._partition_spec(),
            **read_parameters(self, _PLAIN),
            "name": name,
            **self._alarm_texts(),
        }

    def sql_spec(self) -> dict[str, Any]:
        """As much of the rule as its SQL depends on, whatever is missing from the rest."""
        template = self._template_spec()
        return template | read_parameters(self, ["filter", "parameters"]) | self._partition_spec()

    def suggested_name(self) -> str:
        """Empty until the template's parameters are complete. No other rule has it."""
        with suppress(ValidationError):
            template = self.template_class.model_validate(self._template_spec())
            if self._keeps_its_name(template):
                return self.rule.name
            others = self.rule.object.rules.exclude(pk=self.rule.pk)
            return free_name(template.suggested_name(), others)
        return ""

    def _keeps_its_name(self, template: Template) -> bool:
        """An edit that leaves the suggestion as it was changes neither its number nor language."""
        if not (self.rule.pk and has_suggested_name(self.rule)):
            return False
        stored = model.Rule.model_validate(self._stored).template
        return stored.suggested_name() == template.suggested_name()

    def _template_spec(self) -> dict[str, Any]:
        if not self.is_bound:
            return {"template": self._kind}
        self.errors  # noqa: B018  Cleans the form, if that has not been done.
        names = [name for name in self._parameters if name not in self._left_out()]
        return {"template": self._kind, **self._with_plain_numbers(read_parameters(self, names))}

    def _with_plain_numbers(self, entered: dict[str, Any]) -> dict[str, Any]:
        """The bounds of a numeric column may be typed as pages show numbers."""
        numeric = {
            each["name"] for each in self.rule.object.columns if Kind(each["kind"]) in NUMERIC
        }
        bounds = ("min", "max") if entered.get("column") in numeric else ()
        return entered | {key: plain_number(entered[key]) for key in bounds if key in entered}

    def _partition_spec(self) -> dict[str, Any]:
        chosen = self.rule.object.partitions.filter(pk=self.cleaned_data.get("partition") or 0)
        return chosen.values_list("definition", flat=True).first() or {}

    def _left_out(self) -> set[str]:
        groups = self.template_class.alternatives.values()
        chosen = self.data.get("test")
        return {name for group in groups if group[0] != chosen for name in group} | {
            name
            for name, (key, *choices) in self.template_class.conditional.items()
            if self.data.get(key) not in choices
        }

    def _alarm_texts(self) -> dict[str, str | None]:
        """Each as it was written, unless its meaning has changed. A default is left unsaid."""
        stored = self._stored if self._stored.get("template") == self._kind else {}
        default = self.template_class.alarm_by_default(has_warn=bool(self.cleaned_data["warn"]))
        texts = {}
        for key, unsaid in ("alarm", default), ("warn", ""):
            entered, former = self.cleaned_data[key], stored.get(key) or unsaid
            is_same = entered and former and parse_alarm(entered) == parse_alarm(former)
            texts[key] = stored.get(key) if is_same else entered or None
        return texts

    def _initial(self, user: User) -> dict[str, Any]:
        keys = ("name", "sensitivity", *_PLAIN)
        own = {key: self._stored[key] for key in keys if key in self._stored}
        own["parameters"] = as_statements(own.get("parameters", {}))
        if self.rule.pk:
            return own | {"template": self._kind, "partition": self.rule.partition_id}
        # A new rule most likely goes with the last one.
        last = self.rule.object.rules.whole().last()
        partition = last.partition if last else self.rule.object.usual_partition
        return {
            "template": self._kind,
            "partition": partition and partition.pk,
            "notify": last.spec.get("notify", []) if last else [],
            "owners": [user.username],
        }

    def _offer_choices(self) -> None:
        monitored = self.rule.object
        partitions = [(str(each.pk), str(each)) for each in monitored.partitions.all()]
        set_choices(self, "partition", [*partitions, ("", _("The whole table"))])
        if partitions and not (self.rule.pk or self.initial["partition"]):
            self.fields["partition"].help_text = _(
                "The whole table is read whatever the date. To check one period at a time, choose "
                "a partition."
            )
        set_choices(self, "notify", channel_choices(monitored.project))
        people = monitored.project.people().values_list("username", flat=True)
        names = dict.fromkeys([*self._stored.get("owners", []), *people])
        set_choices(self, "owners", [(name, name) for name in names])

    def _offer_alarms(self, values: dict[str, Any]) -> None:
        kind = self.template_class
        alarm = values.get("alarm") or kind.alarm_by_default(has_warn="warn" in values)
        self.fields["alarm"] = ConditionsField(
            kind, alarm, label=_("Alarm when"), required=bool(alarm) or "warn" not in values
        )
        self.fields["warn"] = ConditionsField(
            kind,
            values.get("warn", ""),
            label=_("Warn when"),
            help_text=_("A warning alerts, but never blocks a task."),
            required=False,
        )

    def _offer_segments(self, values: dict[str, Any]) -> None:
        options = {
            "label": _("Segments by"),
            "help_text": _(
                "Each value of these columns is judged by itself, and the rule fails if any does. "
                "There can be up to {most:,}."
            ).format(most=MAX_SEGMENTS),
            "required": False,
            "initial": values.get("group_by", []),
        }
        make = widgets_for(self.rule.object)["columns"]
        self.fields["group_by"] = make(model.Rule.model_fields["group_by"], options)

    def _offer_alternatives(self, values: dict[str, Any]) -> None:
        groups = self.template_class.alternatives
        if not groups:
            return
        choices = [(group[0], translated(label)) for label, group in groups.items()]
        in_use = (group[0] for group in groups.values() if set(group) & set(values))
        initial = next(in_use, choices[0][0])
        self.fields["test"] = forms.ChoiceField(
            label=_("A valid value is"), choices=choices, initial=initial
        )
        for group in groups.values():
            only_when(self, f"test={group[0]}", *group)
