"""Saving a source runs the self-test, and its report is on the source's page."""

import pytest

from checks.engines.duckdb.connection import DuckDBConnection
from monitor.models import Source
from tests.support.forms import submit
from tests.support.rules import outliers, row_count
from tests.support.warehouses import DuckDBWarehouse, SQLiteWarehouse


@pytest.fixture
def shop(request):
    warehouse = DuckDBWarehouse.start(request)
    warehouse.create({"s": "text"}, ["ab"])
    return warehouse


def test_a_wrong_answer_is_shown_and_guarded_until_the_server_is_mended(
    shop, pages, api, unisolated, monkeypatch
):
    execute, path = DuckDBConnection.execute, shop.source().address.database
    with monkeypatch.context() as patch:
        patch.setattr(
            DuckDBConnection,
            "execute",
            lambda self, sql: execute(self, sql.replace("REGEXP_MATCHES", "REGEXP_FULL_MATCH")),
        )
        submit(pages, "/sources/new/", name="shop", kind="duckdb", path=path)
        source = Source.objects.get()
        rules = [outliers("s", forbidden_regex="a"), row_count()]
        pattern, count = shop.values(*rules, source=source.opened_to(None))

    assert ("self-test on patterns" in pattern, count) == (True, 1)
    page = pages.get(f"/sources/{source.pk}/").text
    assert "failed the self-test on patterns" in page
    assert "WRONG  patterns" in page
    failures = api.get(f"/sources/{source.pk}/")["self_test_failures"]
    assert failures == ["patterns", "word edges in patterns"]

    assert "ok     patterns" in pages.post(f"/sources/{source.pk}/test/").text
    assert not Source.objects.get().opened_to(None).is_suspect


def test_the_form_takes_any_dialect_and_shows_it_again(request, pages):
    shop = SQLiteWarehouse.start(request)
    shop.create({"n": "bigint"})
    entered = {"dialect": "sqlite+pysqlite", "database": shop.source().address.database}

    submit(pages, "/sources/new/", name="shop", kind="sqlalchemy", host="", **entered)
    source = Source.objects.get()
    submit(pages, f"/sources/{source.pk}/edit/", max_runs=2)

    source.refresh_from_db()
    assert (source.max_runs, source.schemas) == (2, ["main"])
    assert source.location == f"sqlite+pysqlite:///{entered['database']}"
    assert "Engine: generic, through sqlite+pysqlite" in source.self_test
