"""A Teams workflow's webhook. Names go only into text runs, which Teams does not parse."""

import json
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import HttpUrl

from alerts.channels import outbound
from alerts.channels.errors import DeliveryError
from alerts.channels.kinds.base import Hook, setting
from alerts.delivery.notices import Message, shortened

_NOTICES_LISTED = 10
# A message may have about 28 KB. A workflow accepts a longer one, and then fails to post it.
# Half of that is safe whether Teams counts in UTF-8 or in UTF-16.
_MAX_BYTES = 14_000
_COLOURS = {"alarm": "attention", "recovery": "good"}


class Teams(Hook):
    label = "Microsoft Teams"
    # Of the Flow bot, which posts for the workflow.
    rate_limits = [(25, 300)]

    url: HttpUrl = setting(
        "secret",
        "URL",
        gettext_noop(
            "The address of a workflow that starts when a Teams webhook request is received, "
            "and that anyone may trigger."
        ),
    )

    def send(self, message: Message) -> str:
        try:
            answer = outbound.post_json(str(self.url), _body(message, _MAX_BYTES))
        except DeliveryError as error:
            # A workflow that is turned off answers 400, and can be turned on again.
            error.is_permanent &= "WorkflowTriggerIsNotEnabled" not in error.answer
            raise
        if answer.status != 202 and answer.body.strip():
            raise self.unexpected(answer)
        return str(answer)


def _body(message: Message, bytes_of_words: int) -> dict[str, Any]:
    attachment = {
        "contentType": "application/vnd.microsoft.card.adaptive",
        "contentUrl": None,
        "content": _card(message, bytes_of_words),
    }
    body = {"type": "message", "attachments": [attachment]}
    is_too_long = len(json.dumps(body, ensure_ascii=False).encode()) > _MAX_BYTES
    return _body(message, bytes_of_words // 2) if is_too_long and bytes_of_words else body


def _card(message: Message, bytes_of_words: int) -> dict[str, Any]:
    listed, colour = message.notices[:_NOTICES_LISTED], _COLOURS.get(message.kind, "default")
    headline = _text(shortened(message.headline, 300), weight="bolder", size="medium", color=colour)
    paragraphs = [[headline]]
    for notice in listed:
        words = shortened(message.words(notice), bytes_of_words // len(listed))
        paragraphs += [[_text(line)] for line in words.splitlines() if line.strip()]
        link = _open(_("Open in Weir"), notice.result_url)
        paragraphs.append([_text(link["title"], color="accent", selectAction=link)])
    return {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "msteams": {"width": "Full"},
        "body": [{"type": "RichTextBlock", "inlines": runs} for runs in paragraphs],
        "actions": [_open(*each) for each in message.last_links(len(listed))],
    }


def _text(words: str, **style: Any) -> dict[str, Any]:
    return {"type": "TextRun", "text": words, **style}


def _open(label: str, url: str) -> dict[str, Any]:
    return {"type": "Action.OpenUrl", "title": label, "url": url}
