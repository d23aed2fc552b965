from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.templates import template_class
from monitor.bulk_actions.bulk_actions import TRIGGER_KEYS
from monitor.models import Rule
from monitor.rules.forms.conditions import ConditionsField
from monitor.rules.forms.rule import STRENGTHS
from monitor.rules.forms.timing import TimingForm
from monitor.runs.forms import DateField
from projects.models import Project
from projects.web.forms import CheckList, Radios


class ActionForm(forms.Form):
    def __init__(self, data: QueryDict | None, project: Project, action: str) -> None:
        super().__init__(data)
        if action == "run":
            self.fields["date"] = DateField()
        elif action == "notify":
            names = [(each.name, each.name) for each in project.channels.nameable()]
            self.fields["notify"] = forms.MultipleChoiceField(
                label=_("Alert these, and no others"),
                choices=names,
                required=False,
                widget=CheckList,
            )
        else:
            self.fields["targets"] = forms.ModelMultipleChoiceField(
                project.monitored.prefetch_related("partitions"),
                label=_("To these objects"),
                widget=CheckList,
                help_text=_("Each copy reads its own object's partition."),
            )


class EditForm(forms.Form):
    """Each part is left as every rule has it, unless it is chosen."""

    changes_alarm = forms.BooleanField(label=gettext_lazy("Give them one alarm"), required=False)
    strength = forms.ChoiceField(
        label=gettext_lazy("Strength"),
        choices=[("kept", gettext_lazy("As each has it now")), *STRENGTHS],
        widget=Radios,
        required=False,
        initial="kept",
    )
    changes_timing = forms.BooleanField(label=gettext_lazy("Change when they run"), required=False)

    def __init__(self, data: QueryDict | None, rules: Sequence[Rule]) -> None:
        super().__init__(data)
        kinds = {template_class(rule.definition["template"]) for rule in rules}
        # The one that offers the fewest measures, as those fit the most.
        kind = min(kinds, key=lambda each: (each.counts_rows, each.has_a_trend, each.label))
        alarms = {rule.definition.get("alarm", "") for rule in rules}
        alarm = (alarms.pop() if len(alarms) == 1 else "") or kind.default_alarm
        self.fields["alarm"] = ConditionsField(kind, alarm, label=_("Alarm when"))
        self.timing = TimingForm(data, rules[0].object, timing_of(rules[0].spec))

    def clean_strength(self) -> str:
        chosen: str = self.cleaned_data["strength"]
        return "" if chosen == "kept" else chosen

    def clean(self) -> None:
        if not self.cleaned_data["changes_alarm"]:
            self.errors.pop("alarm", None)
        if not any(map(self.cleaned_data.get, ("changes_alarm", "strength", "changes_timing"))):
            raise forms.ValidationError(_("Choose what to change."))

    def is_valid(self) -> bool:
        return super().is_valid() and (
            not self.cleaned_data["changes_timing"] or self.timing.is_valid()
        )

    def changes(self) -> dict[str, Any]:
        entered = self.cleaned_data
        return {
            **({"alarm": entered["alarm"]} if entered["changes_alarm"] else {}),
            **({"strength": entered["strength"]} if entered["strength"] else {}),
            **(
                dict.fromkeys(TRIGGER_KEYS) | timing_of(self.timing.applied_to({}))
                if entered["changes_timing"]
                else {}
            ),
        }


def timing_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    return {key: spec[key] for key in TRIGGER_KEYS if key in spec}
