"""Stand-ins for PagerDuty and a Teams workflow, written from their makers' documents."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.receivers import Receiver, listening

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


class _Limited(Receiver):
    """Takes `limit[0]` requests in any `limit[1]` seconds."""

    def __init__(self):
        super().__init__()
        self._times = []

    def is_over_limit(self):
        (most, seconds), now = self.limit, timezone.now()
        self._times = [each for each in self._times if each > now - timedelta(seconds=seconds)]
        self._times.append(now)
        return len(self._times) > most

    def answer(self, request):
        if self._answers:
            return super().answer(request)
        self.requests.append(request)
        return (*self.take(request), {})


class PagerDuty(_Limited):
    """The Events API v2, and the alerts that its events leave."""

    limit = (120, 60)

    def __init__(self):
        super().__init__()
        self.base_url = self.url.removesuffix("/hook")
        # Each is the event that opened it, with a `status`.
        self.alerts = []
        # How many events it is to act on and yet answer with a 504.
        self.answers_to_lose = 0

    @property
    def statuses(self):
        return [each["status"] for each in self.alerts]

    @property
    def actions(self):
        return [each["event_action"] for each in self.messages]

    def take(self, request):
        event = request.json
        if request.path != "/v2/enqueue":
            return 404, ""
        if self.is_over_limit():
            return 429, ""
        if len(request.body) > 512_000 or not _is_event(event):
            return 400, {"status": "invalid event", "message": "Event object is invalid"}
        key, action = event["dedup_key"], event["event_action"]
        same = [a for a in self.alerts if a["dedup_key"] == key and a["status"] != "resolved"]
        if same and action != "trigger":
            same[0]["status"] = f"{action}d"
        elif not same and action == "trigger":
            self.alerts.append(event | {"status": "triggered"})
        if self.answers_to_lose:
            self.answers_to_lose -= 1
            return 504, ""
        return 202, {"status": "success", "message": "Event processed", "dedup_key": key}


def _is_event(event):
    if event["routing_key"] != ROUTING_KEY or not 0 < len(event["dedup_key"]) <= 255:
        return False
    if event["event_action"] != "trigger":
        return event["event_action"] in ("acknowledge", "resolve")
    payload = event["payload"]
    return (
        0 < len(payload["summary"]) <= 1024
        and payload["source"]
        and payload["severity"] in ("critical", "error", "warning", "info")
        and all(link["href"] for link in event.get("links", []))
    )


class Workflow(_Limited):
    """It answers before it posts, so a card that Teams refuses is lost without a word."""

    limit = (25, 300)

    def __init__(self):
        super().__init__()
        self.cards = []

    def take(self, request):
        body = request.json
        if "Authorization" in request.headers:
            return 401, ""
        if body.get("type") != "message" or not isinstance(body.get("attachments"), list):
            return 400, {"error": {"code": "TriggerInputSchemaMismatch"}}
        for each in body["attachments"]:
            is_card = each["contentType"] == "application/vnd.microsoft.card.adaptive"
            fits = len(request.body.decode().encode("utf-16")) <= 28 * 1024
            if is_card and each["contentUrl"] is None and fits and not self.is_over_limit():
                self.cards.append(each["content"])
        return 202, ""


@pytest.fixture
def pagerduty(api):
    """Behind the channel `pager`."""
    with listening(PagerDuty()) as server:
        settings = {"routing_key": ROUTING_KEY, "base_url": server.base_url}
        server.channel = api.post("channels/", name="pager", kind="pagerduty", **settings)
        yield server


@pytest.fixture
def teams(api):
    """Behind the channel `teams`."""
    with listening(Workflow()) as server:
        url = f"{server.url}?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sig=a-long-signature"
        server.channel = api.post("channels/", name="teams", kind="teams", url=url)
        yield server
