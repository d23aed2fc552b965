"""Many alarms of one table, sent to PagerDuty and to a plain JSON webhook."""

from benchmarks.features.feature import SERVER, Feature, call, page
from benchmarks.features.user import User
from tests.support.providers import ROUTING_KEY
from tests.support.servers import eventually

_PATIENCE_SECONDS = 900


def _add_channels(user: User) -> None:
    url, user.receiver.usually = user.receiver.url, (202, {"status": "success"})
    user.api("post", "channels/", name="json", kind="json", url=url)
    user.api(
        "post", "channels/", name="pager", kind="pagerduty", base_url=url, routing_key=ROUTING_KEY
    )
    user.weir(f"apply sensors.yaml {SERVER}")
    rules = user.column("SELECT id FROM monitor_rule")
    user.api("post", "bulk/", action="notify", rules=rules, notify=["json", "pager"])


def _alarm(user: User) -> None:
    """PagerDuty takes 120 events a minute, so most of the time for more is spent waiting."""

    def has_all() -> bool:
        events = sum(each.path.endswith("/enqueue") for each in user.receiver.requests)
        return events >= user.size.incidents

    user.weir(f"run sensors {SERVER}", 1)
    eventually(has_all, _PATIENCE_SECONDS, 0.2)


def _acknowledge(user: User) -> None:
    ticked = user.column("SELECT id FROM alerts_incident")
    user.post("incidents/ack/", incident=ticked, hours=1, minutes=0, reason="x")


FEATURES = [
    Feature("Alarm, and send all", "incidents", "command", _alarm, _add_channels),
    Feature("ACK them", "incidents", "console", _acknowledge),
    page("A channel's page", "incidents", "channels/2/"),
    call("List messages", "incidents", "get deliveries/"),
]
