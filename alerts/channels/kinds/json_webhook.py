"""A webhook with a structured body and no challenge. Any 2xx accepts a message."""

from dataclasses import asdict

from django.utils.translation import gettext_noop
from pydantic import HttpUrl

from alerts.channels.kinds.base import setting
from alerts.channels.kinds.webhook import SignedHook
from alerts.delivery.notices import Message


class JsonWebhook(SignedHook):
    label = gettext_noop("JSON webhook")
    tracks_incidents = True

    url: HttpUrl = setting(
        "secret", "URL", gettext_noop("Weir posts JSON here, and takes any 2xx for a yes.")
    )

    def send(self, message: Message) -> str:
        (notice,) = message.notices
        facts = notice.facts.model_dump() if notice.facts else None
        body = {
            "id": message.id,
            "type": notice.kind,
            "timestamp": notice.event_time.isoformat(timespec="seconds"),
            "project": message.project,
            "name": notice.name,
            "target": notice.target,
            "source": notice.source or None,
            "title": message.headline,
            "text": notice.content,
            "owners": notice.owners,
            "incident": message.incident and asdict(message.incident),
            "failure": facts and {name: text or None for name, text in facts.items()},
            "subject_url": notice.subject_url,
            "result_url": notice.result_url,
            "ack_url": message.ack_url or None,
        }
        return str(self.post_signed(message.id, body))
