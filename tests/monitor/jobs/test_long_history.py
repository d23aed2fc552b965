"""Everyday work must not read what is over. SQLite plans with no statistics, so it easily does."""

import json
from collections import Counter
from contextlib import contextmanager
from copy import copy

import pytest
from django.db import connection

from alerts.models import Delivery, Failure, Incident, Item
from monitor.models import Result, Source, TaskInstance
from tests.support.alerts import BAD
from tests.support.console import work

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")

COPIES = 2000
SMS = {"account_sid": "AC" + "0" * 32, "auth_token": "hush", "sender": "+15005550006"}
VIEWS = [f"view{n}" for n in range(8)]


@contextmanager
def counting_steps():
    """The most steps that each statement took, which unlike its time is the same in every run."""
    most, store = Counter(), connection.connection
    statement, steps = "", 0

    def begin(sql):
        nonlocal statement, steps
        statement, steps = sql, 0

    def step():
        nonlocal steps
        most[statement] = steps = steps + 100

    store.set_trace_callback(begin)
    store.set_progress_handler(step, 100)
    try:
        yield most
    finally:
        store.set_trace_callback(None)
        store.set_progress_handler(None, 0)


def multiply(row, changes=lambda n: {}):
    copies = [copy(row) for _ in range(COPIES)]
    for n, each in enumerate(copies):
        vars(each).update(id=None, **changes(n))
    return type(row).objects.bulk_create(copies)


def lengthen_history():
    attempt = TaskInstance.objects.filter(status="open").first()
    multiply(attempt, lambda n: {"attempt": f"old {n}", "date": "2025-01-01"})
    result = Result.objects.filter(rule__object__name="orders").first()
    runs = multiply(result.run, lambda n: {"instance_id": None})
    multiply(result, lambda n: {"run_id": runs[n].pk, "in_history": False})
    failure = Failure.objects.filter(subject=result.rule.subject).first()
    incidents = multiply(failure.incident)
    multiply(failure, lambda n: {"incident_id": incidents[n].pk})
    for channel in set(Delivery.objects.values_list("channel", flat=True)):
        item = Item.objects.filter(delivery__channel=channel, delivery__status="sent").first()
        sent, of_another = multiply(item.delivery), {"incident_id": None, "subject": "rule:0"}
        multiply(item, lambda n, sent=sent, keys=of_another: {"delivery_id": sent[n].pk, **keys})


@pytest.fixture
def bad_day(api, pages, shop, receiver, hook, teams, clock):
    """A table and its views fail, alert, are checked again, escalate and recover."""
    shop.execute(*(f"CREATE VIEW {name} AS SELECT * FROM orders" for name in VIEWS))
    receiver.usually = 200, {"sid": "SM1"}
    api.post(
        "channels/", name="sms", kind="twilio", base_url=receiver.url, to=["+14155550199"], **SMS
    )
    rule = {"name": "filled", "template": "nulls", "columns": ["email"], "alert_mode": "repeat"}
    rule |= {"notify": ["teams", "sms"], "escalate_to": [hook], "task": "load"}
    objects = [
        {"table": name, "partition": "dt=${yyyy-MM-dd}", "rules": [rule]}
        for name in ["orders", *VIEWS]
    ]
    api.post("tasks/", name="load")
    api.post("apply/", content=json.dumps({"objects": objects}))
    work()

    def live():
        clock.advance(days=1)
        for email, most_runs in ("NULL", None), ("'mended'", 2):
            Source.objects.update(max_runs=most_runs)
            shop.execute(f"UPDATE orders SET email = {email}")
            api.post("tasks/load/gate/", 503, date=BAD, attempt=f"{clock.now()}")
            for each in api.list("objects/"):
                api.post("runs/", object=each["id"], date=BAD)
            for minutes in 0, 2, 61, 2:
                clock.advance(minutes=minutes)
                work()
            assert [pages.get(f"/p/shop/{p}").status_code for p in ("", "watch/")] == [200, 200]

    return live


def test_no_statement_of_a_bad_day_reads_the_history(bad_day):
    bad_day()
    lengthen_history()
    escalated = Incident.objects.exclude(escalated_at=None)
    before = escalated.count()

    with counting_steps() as most:
        bad_day()

    assert escalated.count() > before
    assert not Incident.objects.open()
    assert [sql for sql, steps in most.items() if steps > 2 * COPIES] == []
