"""The server and the real detector together, over several mornings."""

from datetime import timedelta

import pytest

from tests.support.console import Api, connect, member, work
from tests.support.warehouses import SQLiteWarehouse
from tests.support.watching import YESTERDAY, create_daily

FEBRUARY = [YESTERDAY + timedelta(days) for days in range(1, 7)]


@pytest.fixture
def shop(request, project):
    warehouse = SQLiteWarehouse.start(request)
    connect(project, warehouse.url)
    return warehouse


def current(api):
    return [(each["signal"], each["column"]) for each in api.list("findings/?current=true")]


def test_a_lasting_break_is_found_until_it_is_called_normal(api, shop, next_morning):
    create_daily(shop, "orders", days=40, last=FEBRUARY[-1], without_email=FEBRUARY)
    api.post("watches/", tables=["main"])
    work()
    assert current(api) == []

    for _ in range(4):
        next_morning()
        assert current(api) == [("nulls", "email")]
    api.post(f"findings/{api.list('findings/?current=true')[0]['id']}/normal/")
    next_morning()

    assert (current(api), api.list("incidents/?status=open")) == ([], [])


def test_a_dropped_column_and_a_rewritten_day_are_remembered(api, shop, next_morning):
    create_daily(shop, "orders", last=FEBRUARY[0])
    api.post("watches/", tables=["main"])
    work()
    shop.execute(
        "ALTER TABLE orders DROP COLUMN email",
        "INSERT INTO orders SELECT * FROM orders WHERE day = '2026-01-20'",
    )

    next_morning()

    assert current(api) == [("dropped", "email"), ("rewritten", None)]
    assert "email" not in str(api.get(f"objects/{api.list('objects/')[0]['id']}/")["columns"])


def test_an_alert_and_a_viewer_get_the_numbers_without_the_segment(
    api, project, shop, hook, receiver
):
    create_daily(shop, "orders", without_email=[YESTERDAY])
    api.post("watches/", tables=["main"], notify=[hook])
    work()
    viewer = Api(member(project, "viewer"))

    seen = [viewer.list(path) for path in ("findings/", "results/", "incidents/")]

    assert "Narnia" in api.list("findings/")[0]["message"]
    assert "20 of 60" in receiver.messages[0]["content"]
    assert "Narnia" not in str([seen, receiver.messages])


@pytest.mark.parametrize("name", ["${yyyy} it's", "${oops}"])
def test_a_segments_name_stays_text_in_its_rows(api, shop, name):
    create_daily(shop, "orders", without_email=[YESTERDAY])
    written = name.replace("'", "''")
    shop.execute(f"UPDATE orders SET country = '{written}' WHERE country = 'Narnia'")
    api.post("watches/", tables=["main"])
    work()

    lookup = api.post(f"findings/{api.list('findings/')[0]['id']}/rows/")
    work()

    rows = api.get(f"lookups/{lookup['id']}/")["outcome"]["rows"]
    assert [row[2] for row in rows] == [name] * 20
