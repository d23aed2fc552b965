"""A Slack incoming webhook. Names go only into plain-text blocks, which Slack does not parse."""

from html import escape
from typing import Any

from django.utils.translation import gettext as _

from alerts.channels import outbound
from alerts.channels.kinds.base import Hook
from alerts.delivery.notices import Message, shortened

# Slack takes 50 blocks, 150 characters in a header and 3,000 in a section.
_NOTICES_LISTED = 20
# It is also known to refuse a message of about 13,000 characters in all.
_BYTES_OF_WORDS = 8000


class Slack(Hook):
    label = "Slack"
    # One a second, with short bursts allowed.
    rate_limits = [(5, 5)]

    def send(self, message: Message) -> str:
        listed, headline = message.notices[:_NOTICES_LISTED], shortened(message.headline, 150)
        blocks = [_plain("header", headline)]
        for notice in listed:
            words = shortened(message.words(notice), min(3000, _BYTES_OF_WORDS // len(listed)))
            blocks += [_plain("section", words), _link(_("Open in Weir"), notice.result_url)]
        blocks += [_link(*each) for each in message.last_links(len(listed))]
        body = {"text": escape(headline, quote=False), "mrkdwn": False, "blocks": blocks}
        answer = outbound.post_json(str(self.url), body | {"unfurl_links": False})
        if answer.body.strip() != b"ok":
            raise self.unexpected(answer)
        return str(answer)


def _plain(kind: str, text: str) -> dict[str, Any]:
    return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}


def _link(label: str, url: str) -> dict[str, Any]:
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": f"<{url}|{label}>"}]}
