"""Real data, with figures that are known from elsewhere."""

import json

import pytest

from monitor.models import MonitoredObject
from tests.support.console import connect, work
from tests.support.forms import submit
from weir.cli import main

pytestmark = pytest.mark.xdist_group("flights")

RULES = """
objects:
  - table: flights
    rules:
      - {name: rows, template: row_count}
      - {name: departed, template: nulls, columns: [dep_time]}
      - {name: unique, template: duplicates, columns: [year, month, day, carrier, flight]}
      - {name: distance, template: field_metric, column: distance, function: sum, alarm: value < 0}
      - {name: dest, template: reference, columns: {dest: faa}, against: {table: airports}}
      - {name: plane, template: reference, columns: [tailnum], against: {table: planes}}
      - name: daily
        template: nulls
        columns: [dep_time]
        partition: year=${yyyy}/month=${MM}/day=${dd}
"""
VALUES = [336_776, 8_255, 24, 350_217_607, 7_602, 50_094, 472]


def test_through_the_command(flights_url, tmp_path, capsys):
    (tmp_path / "rules.yaml").write_text(RULES)

    code = main(
        [
            "check",
            f"{tmp_path}/rules.yaml",
            "--source",
            flights_url,
            "--date",
            "2013-02-08",
            "--json",
        ]
    )

    assert code == 1
    assert [each["value"] for each in json.loads(capsys.readouterr().out)["results"]] == VALUES


def test_through_the_console(flights_url, project, pages, api):
    connect(project, flights_url)
    submit(pages, "/p/shop/objects/new/", typed="public.flights")
    work()
    flights = MonitoredObject.objects.get()
    url = flights.get_absolute_url()
    assert str(flights.partitions.first()) == "year=${yyyy}/month=${MM}/day=${dd}"

    typed = {"columns": ["dep_time"], "date": "2013-02-01", "action": "trial"}
    typed["partition"] = flights.partitions.first().pk
    trial = submit(pages, f"{url}rules/new/?template=nulls", **typed).url
    api.post("apply/", content=RULES, prune=False)
    real = pages.post(f"{url}run/", {"date": "2013-02-08"}).url
    work()

    assert "15 of 926 rows" in pages.get(trial).text
    assert "472 of 930 rows" in pages.get(real).text
    assert [each.value for each in flights.runs.first().results.all()][1:] == VALUES
