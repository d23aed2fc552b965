from collections.abc import Sequence
from datetime import timedelta

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from checks.base.language import first_few
from monitor.alerting import silences
from monitor.models import Grant, MonitoredObject, Rule
from projects.models import Project
from projects.web.forms import set_choices

_MOMENT = forms.DateTimeInput({"type": "datetime-local"})


class SilenceForm(forms.Form):
    covers = forms.ChoiceField(label=gettext_lazy("Covers"))
    starts_at = forms.DateTimeField(
        label=gettext_lazy("From"),
        required=False,
        widget=_MOMENT,
        help_text=gettext_lazy("Leave it empty to start now."),
    )
    ends_at = forms.DateTimeField(label=pgettext_lazy("silence", "Until"), widget=_MOMENT)
    reason = forms.CharField(label=gettext_lazy("Reason"), max_length=500)

    def __init__(
        self, data: QueryDict | None, offered: Sequence[Sequence[silences.Coverable]]
    ) -> None:
        """Each choice that is offered is one thing, or several of one kind."""
        tomorrow = timezone.localtime() + timedelta(days=1)
        super().__init__(data, initial={"ends_at": f"{tomorrow:%Y-%m-%dT%H:00}"})
        self.offered = {" ".join(map(silences.subject_of, some)): some for some in offered if some}
        set_choices(self, "covers", [(key, _label(some)) for key, some in self.offered.items()])


def _label(covered: Sequence[silences.Coverable]) -> str:
    if len(covered) == 1:
        return str(capfirst(silences.in_words(covered[0])))
    words = {
        Rule: _("These {count:,} rules: {names}"),
        MonitoredObject: _("All rules on these {count:,} objects: {names}"),
        Grant: _("All rules on these {count:,} sources: {names}"),
    }
    return words[type(covered[0])].format(count=len(covered), names=first_few(covered))


def channel_choices(project: Project) -> list[tuple[str, str]]:
    return [(each.name, f"{each} · {each.label}") for each in project.channels.nameable()]
