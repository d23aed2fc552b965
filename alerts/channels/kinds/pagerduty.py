"""PagerDuty's Events API v2. Each incident is one alert there, known by the incident's key."""

import re
from datetime import timedelta
from typing import Annotated, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import AfterValidator, HttpUrl

from alerts.channels import outbound
from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Transport, setting
from alerts.delivery.notices import Message, one_line, shortened

_PATH = "/v2/enqueue"
_ACTIONS = {"ack": "acknowledge", "recovery": "resolve", "dismissal": "resolve"}
_SEVERITIES = {"down": "critical", "blocking": "critical", "strong": "error", "weak": "warning"}
# A summary may have 1,024 characters, and an event 512 KB.
_SUMMARY_BYTES = 1024
_DETAIL_BYTES = 8000
# What PagerDuty advises after a 429.
_PAUSE = timedelta(seconds=30)


def _integration_key(key: str) -> str:
    if not re.fullmatch(r"[0-9A-Za-z]{32}", key):
        raise ValueError(_("An integration key has 32 letters and digits. An API key will not do."))
    return key


class PagerDuty(Transport):
    label = "PagerDuty"
    groups = False
    tracks_incidents = True
    takes_notices = False
    rate_limits = [(120, 60)]

    routing_key: Annotated[str, AfterValidator(_integration_key)] = setting(
        "secret",
        gettext_noop("Integration key"),
        gettext_noop("From an Events API v2 integration of the PagerDuty service."),
    )
    base_url: HttpUrl = setting(
        "text",
        gettext_noop("Base URL"),
        gettext_noop("For an account in the EU, use https://events.eu.pagerduty.com."),
        default=HttpUrl("https://events.pagerduty.com"),
    )

    @property
    def destination(self) -> str:
        return f"{self.base_url.scheme}://{self.base_url.host}:{self.base_url.port}"

    def send(self, message: Message) -> str:
        event = {
            "routing_key": self.routing_key,
            "dedup_key": message.incident.key if message.incident else message.id,
            "event_action": _ACTIONS.get(message.kind, "trigger"),
        }
        # PagerDuty shows the whole address beside the key, so people paste that too.
        url = str(self.base_url).rstrip("/").removesuffix(_PATH) + _PATH
        alert = {} if message.kind in _ACTIONS else _alert(message)
        try:
            answer = outbound.post_json(url, event | alert)
        except DeliveryError as error:
            if error.status == 429:
                error.retry_after = error.retry_after or _PAUSE
            raise
        if (answer.json() or {}).get("status") != "success":
            raise self.unexpected(answer)
        return str(answer)


def _alert(message: Message) -> dict[str, Any]:
    (notice,) = message.notices
    summary = one_line(f"[{message.project}] {notice.title}: {notice.content}")
    facts = notice.facts.model_dump() if notice.facts else {}
    details = {"message": notice.content, **facts, "owners": ", ".join(notice.owners)}
    links = {_("Open in Weir"): notice.result_url, _("Acknowledge in Weir"): message.ack_url}
    return {
        "payload": {
            "summary": shortened(summary, _SUMMARY_BYTES),
            "source": shortened(one_line(notice.place), 255),
            "severity": _severity(message),
            "timestamp": notice.event_time.isoformat(timespec="seconds"),
            "component": shortened(one_line(notice.name), 255),
            "group": message.project,
            "custom_details": {
                name: shortened(text, _DETAIL_BYTES) for name, text in details.items() if text
            },
        },
        "client": "Weir",
        "client_url": message.incident.url if message.incident else notice.subject_url,
        "links": [{"href": url, "text": text} for text, url in links.items() if url],
    }


def _severity(message: Message) -> str:
    if message.incident:
        return _SEVERITIES[message.incident.priority]
    return "error" if message.kind == "alarm" else "info"
