"""The rule form's fields for who is notified, how often and when."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.rules.model import Inherited
from monitor.alerting.forms import channel_choices
from projects.models import Project, User
from projects.web.forms import CheckList, Radios

ESCALATION_KEYS = ["escalate_to", "escalate_after_minutes"]
ALERT_KEYS = ["recipients", "alert_mode", "repeat_minutes", "alert_hours", *ESCALATION_KEYS]
_MODES = [
    ("single", gettext_lazy("Once, and at most daily for new partitions")),
    ("repeat", gettext_lazy("Repeat until it passes or is acknowledged")),
]


def alert_fields(project: Project, stored: Mapping[str, Any]) -> dict[str, forms.Field]:
    people = {user.username: _reachable(user) for user in project.people()}
    gone = {
        name: _("{name} · not a member").format(name=name) for name in stored.get("recipients", [])
    }
    fields = {
        "recipients": forms.MultipleChoiceField(
            label=_("Recipients"),
            choices=list((gone | people).items()),
            widget=CheckList,
            help_text=_("Each gets an email, and an SMS if an SMS channel is ticked."),
        ),
        "alert_mode": forms.ChoiceField(label=_("How often"), choices=_MODES, widget=Radios),
        "repeat_minutes": forms.IntegerField(
            label=_("Minutes between re-checks"),
            widget=forms.NumberInput({"data-when": "alert_mode=repeat", "min": 1}),
        ),
        "alert_hours": forms.CharField(
            label=_("Alert hours"),
            widget=forms.TextInput({"list": "alert-hours", "placeholder": _("Any time")}),
            help_text=_("Such as 09:00-18:00 Asia/Shanghai. Alerts outside them wait."),
        ),
        "escalate_to": forms.MultipleChoiceField(
            label=_("Also alert"), choices=channel_choices(project), widget=CheckList
        ),
        "escalate_after_minutes": forms.IntegerField(
            label=_("After this many minutes"),
            min_value=1,
            help_text=_("Counted from the alert. An ACK stops the count."),
        ),
    }
    for key, field in fields.items():
        field.required = False
        field.initial = stored.get(key, Inherited.model_fields[key].default)
    return fields


def _reachable(user: User) -> str:
    ways = [way for way, given in ((_("email"), user.email), (_("phone"), user.phone)) if given]
    return f"{user} · " + (", ".join(ways) or _("no email or phone"))
