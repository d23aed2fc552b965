"""What each release stored opens whole in this version. Never change what tests/releases holds."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.releases import RELEASES, lists, site_with_warehouse
from tests.support.sites import Site

each_release = pytest.mark.parametrize("kept", sorted(RELEASES.iterdir()), ids=lambda f: f.name)


def rows_of(site):
    with closing(sqlite3.connect(site.folder / "home/weir.sqlite3")) as store:
        tables = store.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        store.row_factory = sqlite3.Row
        return {
            table: [dict(row) for row in store.execute(f"SELECT * FROM {table} ORDER BY rowid")]
            for (table,) in tables
            if table.startswith(("monitor_", "alerts_"))
        }


@each_release
def test_an_earlier_backup_is_restored_as_its_store_would_be_upgraded(tmp_path, kept):
    store = gzip.decompress((kept / "store.sqlite3.gz").read_bytes())
    for name in ("old.backup", "upgraded/home/weir.sqlite3", "restored/home/weir.sqlite3"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(store)
    upgraded, restored = (Site(tmp_path / name) for name in ("upgraded", "restored"))

    upgraded.weir("migrate").check_returncode()
    restored.weir("migrate").check_returncode()
    restored.weir("restore", tmp_path / "old.backup", "--replace").check_returncode()

    assert rows_of(upgraded)["monitor_rulestate"]
    assert rows_of(restored) == rows_of(upgraded)


@each_release
def test_an_earlier_store_and_rule_file_open_whole(tmp_path, kept):
    site = site_with_warehouse(tmp_path)
    (tmp_path / "home").mkdir()
    store = gzip.decompress((kept / "store.sqlite3.gz").read_bytes())
    (tmp_path / "home/weir.sqlite3").write_bytes(store)
    with site.serving():
        site.environment["WEIR_TOKEN"] = site.weir("token", "root").stdout.strip()

        found = lists(site)
        for name, rows in json.loads((kept / "lists.json").read_text()).items():
            by_id = {row["id"]: row for row in found[name]}
            assert rows
            assert [{key: by_id[row["id"]][key] for key in row} for row in rows] == rows

        assert site.apply((kept / "rules.yaml").read_text()).stdout == "Nothing to change.\n"
        again = site.finished(site.api("post", "runs/", object=1, date="2026-01-31"))
        assert "error" not in {result["status"] for result in again["results"]}
        # A history goes on, and does not start anew: the day still has one value.
        assert site.api("get", "results/?rule=1&in_history=true")["count"] == 2
        assert site.api("get", "sources/uploads/tables/")["tables"] == ["prices.csv"]
