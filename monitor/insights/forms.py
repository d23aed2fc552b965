from collections.abc import Sequence
from datetime import time
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from monitor.alerting.forms import channel_choices
from monitor.insights.profiles import Choice
from monitor.models import Profile
from monitor.rules.rules import Spec
from projects.models import Project
from projects.web.forms import CheckList, set_choices


def choice_value(profile: Profile, name: str) -> str:
    return f"{profile.object_id}:{name}"


class SuggestionsForm(forms.Form):
    ticked = forms.MultipleChoiceField(
        error_messages={
            "required": gettext_lazy("Tick at least one rule."),
            "invalid_choice": gettext_lazy(
                "The table was profiled again meanwhile. Check the ticks."
            ),
        }
    )
    is_daily = forms.BooleanField(
        label=gettext_lazy("Run them every day"), required=False, initial=True
    )
    time = forms.TimeField(
        required=False,
        initial=time(6, 30),
        widget=forms.TimeInput({"type": "time"}, "%H:%M"),
        help_text=gettext_lazy("A rule that reads one period reads the last complete one."),
    )
    notify = forms.MultipleChoiceField(
        label=pgettext_lazy("channels", "Alert"), required=False, widget=CheckList
    )

    def __init__(self, data: Any, project: Project, profiles: Sequence[Profile]) -> None:
        super().__init__(data)
        self._choices = {
            choice_value(profile, each["rule"]["name"]): (profile, each["rule"]["name"])
            for profile in profiles
            for each in profile.suggestions
        }
        set_choices(self, "ticked", [(value, value) for value in self._choices])
        set_choices(self, "notify", channel_choices(project))
        self.fields["time"].label = _("At ({timezone})").format(timezone=project.timezone)

    def clean(self) -> None:
        if self.cleaned_data["is_daily"] and self.cleaned_data.get("time", True) is None:
            self.add_error("time", _("Give the time of day."))

    def choices(self) -> list[Choice]:
        return [self._choices[value] for value in self.cleaned_data["ticked"]]

    def shared(self) -> Spec:
        entered = self.cleaned_data
        at = entered["time"] if entered["is_daily"] else None
        schedule = {"schedule": f"{at.minute} {at.hour} * * *"} if at else {}
        return {"notify": entered["notify"], **schedule}
