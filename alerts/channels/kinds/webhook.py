"""Signed webhooks, and the one with the body and the challenge that DataLeap's receivers expect."""

import base64
import json
import secrets
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import uuid4

import standardwebhooks
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field, HttpUrl

from alerts.channels import outbound
from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Hook, setting
from alerts.delivery.notices import Message

_KEYS = """source region type rule_name callback_url target_type target content event_time owners
    challenge""".split()


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"


class SignedHook(Hook):
    """It posts each notice by itself, as Standard Webhooks describes."""

    groups = False

    signing_secret: str = Field(
        default_factory=_new_secret, pattern=r"^whsec_([A-Za-z0-9+/]{4}){8,}$"
    )

    def shown_once(self) -> dict[str, str]:
        return {"signing_secret": self.signing_secret}

    def post_signed(self, message_id: str, values: Mapping[str, Any]) -> outbound.Answer:
        body, now = json.dumps(values), timezone.now()
        signer = standardwebhooks.Webhook(self.signing_secret)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(message_id, now, body),
        }
        try:
            return outbound.post(str(self.url), body.encode(), headers)
        except DeliveryError as error:
            # In Standard Webhooks, only a 410 tells the sender to stop.
            error.is_permanent &= error.status in (None, 410)
            raise


class Webhook(SignedHook):
    label = gettext_noop("DataLeap webhook")
    has_challenge = True

    url: HttpUrl = setting(
        "secret",
        "URL",
        gettext_noop(
            "It must answer a challenge before it is saved. If it cannot, add a JSON webhook."
        ),
    )

    def send(self, message: Message) -> str:
        (notice,) = message.notices
        link = notice.result_url if notice.result_url != notice.subject_url else ""
        ack = message.ack_url and _("Acknowledge: {url}").format(url=message.ack_url)
        answer = self._post(
            message.id,
            notice.event_time,
            source="quality",
            region=settings.WEIR_REGION,
            type=1 if notice.kind == "alarm" else 2,
            rule_name=notice.name,
            callback_url=notice.subject_url,
            target_type="table",
            target=notice.target,
            content="\n".join(filter(None, [notice.content, link, ack])),
            owners=",".join(notice.owners),
        )
        if (answer.json() or {}).get("status", 0) != 0:
            problem = _("The receiver answered with a status other than 0.")
            raise DeliveryError(problem, retry_after=answer.retry_after, answer=str(answer))
        return str(answer)

    def verify(self, now: datetime) -> None:
        challenge = secrets.randbelow(2**31 - 1) + 1
        answer = self._post(str(uuid4()), now, challenge=challenge).json()
        if answer is None:
            raise DeliveryError(_("The answer to the challenge is not a JSON object."))
        if answer.get("status") != 0 or answer["status"] is False:
            raise DeliveryError(_('The answer to the challenge does not have "status": 0.'))
        data = answer.get("data")
        if not isinstance(data, dict) or "challenge" not in data:
            raise DeliveryError(_("The answer to the challenge has no data.challenge."))
        if data["challenge"] != challenge:
            raise DeliveryError(_("The answer's data.challenge is not the number that was sent."))

    def _post(self, message_id: str, event_time: datetime, **values: Any) -> outbound.Answer:
        values["event_time"] = f"{event_time:%Y-%m-%d %H:%M:%S}"
        return self.post_signed(message_id, dict.fromkeys(_KEYS) | values)
