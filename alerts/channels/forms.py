from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from alerts.channels.kinds import KINDS
from alerts.channels.setup import stored_settings
from alerts.models import Channel
from projects.web.parameters import add_parameters, mention_references, read_parameters


class ChannelForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=100,
        help_text=gettext_lazy("Rules name the channels that they alert."),
    )

    def __init__(self, data: Any, channel: Channel) -> None:
        super().__init__(data, initial={"name": channel.name})
        self._kind = KINDS[channel.kind]
        self._parameters = add_parameters(self, self._kind, stored_settings(channel))
        mention_references(self, self._kind.secret_names(), channel.references)

    def settings(self) -> dict[str, Any]:
        """A secret that is left empty stays as it is. Any other setting is unset."""
        shown = [name for name in self._parameters if name not in self._kind.secret_names()]
        return dict.fromkeys(shown) | read_parameters(self, self._parameters)
