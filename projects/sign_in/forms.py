from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from projects.people.access import SignedInRequest


class OwnPasswordForm(forms.Form):
    """Whoever finds a session open must not be able to change how its user signs in."""

    password = forms.CharField(
        label=gettext_lazy("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, data: Any, request: SignedInRequest) -> None:
        super().__init__(data)
        self._request = request

    def clean_password(self) -> None:
        """A wrong one counts towards the same lock as on the sign-in page."""
        username, password = self._request.user.username, self.cleaned_data["password"]
        if not authenticate(self._request, username=username, password=password):
            raise forms.ValidationError(_("The password is wrong."))


def _code_field(help_text: Any, **attrs: Any) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "one-time-code", "spellcheck": "false", **attrs})
    return forms.CharField(
        label=gettext_lazy("Code"), max_length=40, help_text=help_text, widget=widget
    )


class CodeForm(forms.Form):
    code = _code_field(
        gettext_lazy("The six digits in your authenticator app, or a recovery code."),
        autofocus=True,
    )


class NewFactorForm(OwnPasswordForm):
    code = _code_field(gettext_lazy("The six digits that the app shows now."), inputmode="numeric")
