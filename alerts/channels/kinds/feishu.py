"""A Feishu or Lark custom bot. A `post` keeps text as text; a `text` would obey <at> tags."""

import base64
import hmac
import re
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from alerts.channels import outbound
from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Hook, setting
from alerts.delivery.notices import Message, shortened

# A request may have 20 KB.
_NOTICES_LISTED = 10
# A bad request, token, signature, IP address or keyword.
_FINAL = (9499, 19001, 19021, 19022, 19024)
_PAUSES = {11232: timedelta(minutes=1)}
_TOO_FREQUENT = re.compile("too many request|frequency limit", re.IGNORECASE)


class Feishu(Hook):
    label = gettext_noop("Feishu or Lark")
    rate_limits = [(5, 1), (100, 60)]

    secret: str = setting(
        "secret",
        gettext_noop("Signing secret"),
        gettext_noop("If the bot checks signatures."),
        default="",
    )

    def send(self, message: Message) -> str:
        post = {"title": shortened(message.headline, 300), "content": _paragraphs(message)}
        body = {"msg_type": "post", "content": {"post": {"en_us": post}}, **self._signature()}
        try:
            return self.accepted(outbound.post_json(str(self.url), body), "code", _FINAL, _PAUSES)
        except DeliveryError as error:
            # A rate limit can come with HTTP 400, and with the code of a bad request.
            error.is_permanent &= not _TOO_FREQUENT.search(error.answer)
            raise

    def _signature(self) -> dict[str, str]:
        """The time and the secret are the key, and what is signed is empty."""
        if not self.secret:
            return {}
        seconds = str(int(timezone.now().timestamp()))
        digest = hmac.digest(f"{seconds}\n{self.secret}".encode(), b"", "sha256")
        return {"timestamp": seconds, "sign": base64.b64encode(digest).decode()}


def _paragraphs(message: Message) -> list[list[dict[str, Any]]]:
    listed = message.notices[:_NOTICES_LISTED]
    paragraphs = [
        [
            {"tag": "text", "text": f"{shortened(message.words(notice), 800)} "},
            _link(_("Open in Weir"), notice.result_url),
        ]
        for notice in listed
    ]
    return paragraphs + [[_link(*each)] for each in message.last_links(len(listed))]


def _link(label: str, url: str) -> dict[str, Any]:
    return {"tag": "a", "text": label, "href": url}
