from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from alerts.incidents.actions import LONGEST_ACK_MINUTES
from alerts.models import Incident, Priority
from alerts.triage.folding import Folding
from projects.models import Project
from projects.web.forms import set_choices


class AckForm(forms.Form):
    hours = forms.IntegerField(label=gettext_lazy("Hours"), min_value=0, max_value=23, initial=1)
    minutes = forms.IntegerField(
        label=gettext_lazy("Minutes"), min_value=0, max_value=59, initial=0
    )
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        max_length=500,
        widget=forms.TextInput({"placeholder": gettext_lazy("Reloading the partition")}),
    )

    def clean(self) -> None:
        if not self.errors and not 1 <= self.total_minutes <= LONGEST_ACK_MINUTES:
            raise forms.ValidationError(_("Choose a time from 1 min to 23 h 59 min."))

    @property
    def total_minutes(self) -> int:
        return int(60 * self.cleaned_data["hours"] + self.cleaned_data["minutes"])


class SignedAckForm(AckForm):
    """For a link that did not go to one member."""

    name = forms.CharField(
        label=gettext_lazy("Your name"),
        max_length=100,
        widget=forms.TextInput({"autocomplete": "name"}),
    )


class AssignForm(forms.Form):
    owner = forms.ChoiceField(label=gettext_lazy("New owner"), required=False)

    def __init__(self, data: QueryDict | None, project: Project, username: str) -> None:
        super().__init__(data, initial={"owner": username})
        people = [(each.username, str(each)) for each in project.people()]
        set_choices(self, "owner", [("", _("Nobody")), *people])


class CommentForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Comment"), max_length=5000, widget=forms.Textarea({"rows": 2})
    )


class DismissForm(forms.Form):
    reason = forms.CharField(label=gettext_lazy("Reason"), max_length=500)


class IncidentFilter(forms.Form):
    """For the inbox and the API alike."""

    PRIORITIES = [each.name.lower() for each in Priority]

    q = forms.CharField(required=False, max_length=200)
    status = forms.ChoiceField(required=False, choices=[(s, s) for s in Incident.STATUSES])
    owner = forms.CharField(required=False, max_length=150)
    priority = forms.ChoiceField(required=False, choices=[(p, p) for p in PRIORITIES])
    cause = forms.CharField(required=False, max_length=270, strip=False)

    # In place of an owner's name. No username can be this.
    NOBODY = "(nobody)"

    def narrow(self, rows: Any, folding: Folding) -> QuerySet[Incident]:
        """The rows come from `Incident.objects.as_of`."""
        if not self.is_valid():
            raise forms.ValidationError(self.errors.as_data())
        asked = self.cleaned_data
        if search := asked["q"]:
            rows = rows.filter(Q(name__icontains=search) | Q(target__icontains=search))
        if owner := asked["owner"]:
            rows = rows.filter(Q(owner=None) if owner == self.NOBODY else Q(owner__username=owner))
        if priority := asked["priority"]:
            rows = rows.filter(priority=Priority[priority.upper()])
        if cause := asked["cause"]:
            rows = rows.filter(cause__in=folding.listed_with(cause))
        found: QuerySet[Incident] = rows.having(asked["status"]) if asked["status"] else rows
        return found
