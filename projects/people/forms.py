import re
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.time.calendars import Calendar, holiday_codes
from projects.models import GroupRole, Project, Role, User
from projects.web.forms import NAME_ERRORS
from projects.web.validation import validated


@cache
def timezone_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones() - {"Factory", "localtime"})]


class ProjectForm(forms.ModelForm[Project]):
    timezone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        choices=timezone_choices,
        initial="UTC",
        help_text=gettext_lazy("Business dates and times are in this zone."),
    )

    class Meta:
        model = Project
        fields = ["name", "timezone", "language"]
        error_messages = {"name": NAME_ERRORS}


def holiday_choices() -> list[tuple[str, str]]:
    codes = {name: code for code, name in reversed(holiday_codes().items())}
    return [("", _("None")), *((code, f"{name} ({code})") for name, code in sorted(codes.items()))]


class ProjectSettingsForm(ProjectForm):
    country = forms.ChoiceField(
        label=gettext_lazy("Public holidays"),
        required=False,
        choices=holiday_choices,
        help_text=gettext_lazy(
            "Of a country or a stock exchange. Forecasts allow for less data on and around them."
        ),
    )
    region = forms.CharField(
        label=gettext_lazy("Region"),
        required=False,
        max_length=100,
        help_text=gettext_lazy("Adds a state's or province's holidays. Give its code, such as CA."),
    )
    dates = forms.CharField(
        label=gettext_lazy("Other unusual days"),
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text=gettext_lazy(
            "Such as sales and closures. Write 2026-11-27 for one day, or 12-24 for every year."
        ),
    )

    class Meta(ProjectForm.Meta):
        fields = [*ProjectForm.Meta.fields, "row_contents_in_alerts"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        calendar = self.instance.parsed_calendar
        country, _dash, region = (calendar.holidays or "").partition("-")
        self.initial.update(country=country, region=region, dates=", ".join(calendar.dates))

    def clean(self) -> None:
        super().clean()
        country, region, dates = (
            self.cleaned_data.get(name, "") for name in ("country", "region", "dates")
        )
        if region and not country:
            raise ValidationError({"region": _("Choose the country too.")})
        code = "-".join(filter(None, [country, region.upper().removeprefix(f"{country}-")]))
        given = {"holidays": code or None, "dates": re.findall(r"[^\s,;\uff0c]+", dates)}
        try:
            self.instance.calendar = validated(Calendar, given).spec
        except ValidationError as error:
            for key, messages in error.message_dict.items():
                self.add_error("region" if key == "holidays" else "dates", messages)


class MemberForm(forms.Form):
    username = forms.CharField(label=gettext_lazy("Username"), max_length=150)
    email = forms.EmailField(
        label=gettext_lazy("Email"),
        required=False,
        help_text=gettext_lazy("Needed only to invite someone new."),
    )
    role = forms.ChoiceField(label=gettext_lazy("Role"), choices=Role.choices, initial=Role.EDITOR)


class GroupRoleForm(forms.Form):
    group = forms.CharField(
        label=gettext_lazy("Group"),
        max_length=GroupRole.LONGEST_NAME,
        help_text=gettext_lazy("Exactly as the sign-on provider sends it."),
    )
    role = forms.ChoiceField(label=gettext_lazy("Role"), choices=Role.choices, initial=Role.VIEWER)


class FirstAdminForm(BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": ""}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        shorten_help(self, "password1", "password2")


class ForgottenForm(forms.Form):
    email = forms.EmailField(label=gettext_lazy("Email"))


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=100,
        help_text=gettext_lazy("What it is for, such as airflow."),
    )
    days = forms.TypedChoiceField(
        label=gettext_lazy("Expires"),
        coerce=int,
        initial=365,
        choices=[
            (30, gettext_lazy("In 30 days")),
            (90, gettext_lazy("In 90 days")),
            (365, gettext_lazy("In a year")),
            (0, gettext_lazy("Never")),
        ],
    )
    gates_only = forms.BooleanField(label=gettext_lazy("It can only call gates"), required=False)


class UserForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["email", "phone", "is_superuser", "is_active"]
        labels = {
            "is_superuser": gettext_lazy("Site admin"),
            "is_active": gettext_lazy("Can sign in and use tokens"),
        }
        help_texts = {
            "is_superuser": gettext_lazy("Manages sources and users, and sees every project."),
            "is_active": gettext_lazy("Unticking it ends their sessions and revokes their tokens."),
        }


class ContactForm(forms.ModelForm[User]):
    timezone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        required=False,
        choices=lambda: [("", _("The project's")), *timezone_choices()],
        help_text=gettext_lazy("Pages show times in it. Business dates stay in the project's."),
    )

    class Meta:
        model = User
        fields = ["email", "phone", "timezone"]
        widgets = {"phone": forms.TelInput}


def shorten_help(form: forms.BaseForm, password: str, again: str) -> forms.BaseForm:
    form.fields[password].help_text = _("At least 8 characters, and not a common one.")
    form.fields[again].help_text = ""
    return form
