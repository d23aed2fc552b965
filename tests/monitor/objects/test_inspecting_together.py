"""Many new tables are inspected in few jobs, each with the outcome that it has alone."""

from datetime import date, timedelta

import pytest

from monitor.models import Inspection, MonitoredObject
from monitor.objects import inspection
from tests.support.console import work, work_once


@pytest.fixture
def add_tables(api, shop, monkeypatch):
    """Adds a plain table, a feed, one that was a feed, and one that is then dropped."""
    monkeypatch.setattr(inspection, "_QUICK_SECONDS", 600)
    monkeypatch.setattr(inspection, "_SECONDS_FOR_OTHERS", 600)
    for table, year in (("feed", 2026), ("old", 2020)):
        days = [(str(date(year, 1, 31) - timedelta(n)),) for n in range(40)]
        shop.create({"dt": "text"}, days, table)

    def add():
        shop.create({"id": "integer"}, [], "gone")
        api.post("objects/add-tables/", tables=["orders", "gone", "feed", "old"])
        shop.execute("DROP TABLE gone")

    return add


def learnt():
    fields = "name full_name columns problem partitions__definition partitions__is_default"
    return list(MonitoredObject.objects.order_by("pk").values_list(*fields.split()))


def test_one_job_inspects_them_and_leaves_a_failure_to_its_own(add_tables, monkeypatch):
    add_tables()
    work_once("checks")
    assert [each.object.name for each in Inspection.objects.all()] == ["main.gone"]
    work()
    together = learnt()
    assert [row[-1] for row in together[1:]] == [None, True, False]
    assert "There is no table 'gone'" in together[1][3]

    MonitoredObject.objects.all().delete()
    monkeypatch.setattr(inspection, "_QUICK_SECONDS", 0)
    add_tables()
    work()
    assert learnt() == together


def test_those_that_there_was_no_time_for_are_inspected_later(add_tables, monkeypatch):
    monkeypatch.setattr(inspection, "_SECONDS_FOR_OTHERS", 0)
    add_tables()

    left = []
    while work_once("checks"):
        left.append(Inspection.objects.count())

    assert left[:4] == [3, 2, 1, 0]
