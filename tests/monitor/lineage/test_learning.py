"""Learning what feeds what, and showing it."""

import json
from itertools import combinations
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from checks.engines.sqlite.catalogue import SQLiteCatalogue
from monitor.lineage import drawing, view_scans
from monitor.lineage.graph import Node, steps_from
from monitor.lineage.statuses import Related, Surroundings
from monitor.models import Rule
from tests.support.alerts import BAD, GOOD
from tests.support.console import work

REPORT = {"label": "Revenue", "type": "dashboard", "owner": {"name": "Finance"}}


def around(api, pk, side, *keys):
    found = api.get(f"objects/{pk}/lineage/")[side]
    return [tuple(each[key] for key in keys) if keys else each["name"] for each in found]


def test_views_give_what_feeds_a_table_and_what_it_feeds_with_statuses(api, views, monitor):
    ids = monitor("orders", "daily", "large")
    api.post("runs/", object=ids["orders"], date=BAD)
    api.post("runs/", object=ids["daily"], date=GOOD)
    work()

    assert around(api, ids["daily"], "upstream", "name", "distance", "status", "object") == [
        ("main.clean", 1, "not_monitored", None),
        ("main.orders", 2, "failing", ids["orders"]),
    ]
    assert around(api, ids["orders"], "downstream", "name", "reads", "status") == [
        ("main.clean", ["main.orders"], "not_monitored"),
        ("main.daily", ["main.clean"], "passing"),
        ("main.large", ["main.clean"], "not_run"),
    ]


def test_views_are_read_again_after_a_days_run_or_when_asked(api, pages, shop, monitor, clock):
    pk = monitor("orders")["orders"]
    page = f"/p/shop/objects/{pk}/lineage/"
    assert "No lineage is known" in pages.get(page).text
    shop.execute("CREATE VIEW new AS SELECT * FROM orders")

    for hours, expected in [(23, []), (2, ["main.new"])]:
        clock.advance(hours=hours)
        api.post("runs/", object=pk)
        work()
        assert around(api, pk, "downstream") == expected

    shop.execute("DROP VIEW new")
    assert "Reading the source" in pages.post(f"{page}read/", follow=True).text
    work()
    assert around(api, pk, "downstream") == []


def test_a_source_that_is_down_keeps_its_lineage(api, pages, shop, views, monitor):
    pk = monitor("orders")["orders"]
    Path(shop.url.removeprefix("sqlite:///")).unlink()
    pages.post(f"/p/shop/objects/{pk}/lineage/read/")
    work()

    assert "views could not be read" in pages.get(f"/p/shop/objects/{pk}/lineage/").text
    assert len(around(api, pk, "downstream")) == 3


def test_many_schemas_are_read_in_turns_and_unreadable_views_are_named(
    api, pages, monitor, monkeypatch, unisolated
):
    definitions = {
        "main": {"hidden": "", "odd": "SELECT FROM FROM", "v": "SELECT * FROM orders"},
        "other": {"w": "SELECT * FROM main.orders"},
    }
    monkeypatch.setattr(view_scans, "_TURN_SECONDS", -1)
    monkeypatch.setattr(SQLiteCatalogue, "all_schemas", lambda self: list(definitions))
    monkeypatch.setattr(SQLiteCatalogue, "views", lambda self, schema: definitions[schema])
    pk = monitor("orders")["orders"]

    assert around(api, pk, "downstream") == ["main.v", "other.w"]
    assert "(2): main.hidden, main.odd" in pages.get(f"/p/shop/objects/{pk}/lineage/").text


def test_a_monitored_query_is_fed_by_its_tables_until_it_is_deleted(api, monitor):
    pk = monitor("orders")["orders"]
    sql = "WITH o AS (SELECT * FROM orders) SELECT * FROM o"
    query = api.post("objects/", name="recent", query=sql)
    work()
    assert around(api, pk, "downstream", "name", "kind") == [("recent", "query")]

    api.delete(f"objects/{query['id']}/")
    assert around(api, pk, "downstream") == []


def test_a_manifest_gives_models_and_exposures_and_a_newer_one_replaces_them(
    api, pages, monitor, manifest
):
    pk = monitor("orders")["orders"]
    report = {"report": REPORT | {"depends_on": "mart", "url": "javascript:alert(1)"}}
    first = manifest(report, ["step"], ORDERS="", step="ORDERS", mart="step")

    assert len(api.post("apply/", content=first, dry_run=True)["changes"]) == 1
    assert around(api, pk, "downstream") == []
    api.post("apply/", content=first)
    assert around(api, pk, "downstream", "name", "exposure") == [
        ("main.mart", None),
        ("Revenue", {"type": "dashboard", "owner": "Finance", "url": ""}),
    ]
    assert "Revenue" in pages.get(f"/p/shop/objects/{pk}/lineage/").text
    assert api.post("apply/", content=first)["changes"] == []

    (change,) = api.post("apply/", content=manifest(orders="", other="orders"))["changes"]
    assert change["differences"]["main.other"] == [None, "main.orders"]
    assert around(api, pk, "downstream") == ["main.other"]
    assert Rule.objects.count() == 1


def test_an_exposure_reads_the_tables_behind_its_metrics(api, monitor, manifest):
    pk = monitor("orders")["orders"]
    written = json.loads(manifest({"report": {"depends_on": ""}}, orders=""))
    written["exposures"]["exposure.shop.report"]["depends_on"]["nodes"] = ["metric.sales"]
    written["metrics"] = {"metric.sales": {"depends_on": {"nodes": ["semantic_model.orders"]}}}
    orders = {"depends_on": {"nodes": ["model.shop.orders"]}}
    written["semantic_models"] = {"semantic_model.orders": orders}
    api.post("apply/", content=json.dumps(written))

    assert around(api, pk, "downstream") == ["report"]


def test_a_manifest_of_two_databases_meets_the_views_of_the_sources_own(
    api, views, manifest, monkeypatch, unisolated
):
    written = json.loads(manifest(raw="", orders="raw"))
    written["nodes"]["model.shop.raw"]["database"] = "landing"
    written["nodes"]["model.shop.orders"]["database"] = "shop"
    written["nodes"]["test"] = {
        "unique_id": "test",
        "resource_type": "test",
        "name": "filled",
        "attached_node": "model.shop.orders",
        "test_metadata": {"name": "not_null", "kwargs": {"column_name": "id"}},
    }
    monkeypatch.setattr(SQLiteCatalogue, "database_name", "shop")
    api.post("apply/", content=json.dumps(written))
    work()

    pk = api.list("objects/")[0]["id"]
    assert around(api, pk, "upstream") == ["landing.main.raw"]
    assert len(around(api, pk, "downstream")) == 3


@settings(max_examples=60)
@given(st.sets(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=90), st.booleans())
def test_no_boxes_overlap_and_each_link_is_drawn_rightwards(links, may_circle):
    nodes = [Node("table", "default", str(number)) for number in range(40)]
    for parent, child in sorted(links):
        if parent < child or (may_circle and parent != child):
            nodes[parent].children.append(nodes[child])
            nodes[child].parents.append(nodes[parent])
    own = nodes[20]

    def side(way):
        found = steps_from([own], way, but={own})
        return [Related(node, steps, "passing", None, "") for node, steps in found.items()]

    above, below = side("parents"), side("children")
    drawn = drawing.draw(Surroundings(Related(own, 0, "passing", None, ""), above, below))

    x_of = {box.shows.node: box.x for box in drawn.boxes}
    assert len(x_of) + drawn.left_out == len({each.node for each in above + below}) + 1
    for one, other in combinations(drawn.boxes, 2):
        assert one.x != other.x or abs(one.y - other.y) >= drawing.BOX_HEIGHT
    assert all(0 <= box.y <= drawn.height - drawing.BOX_HEIGHT for box in drawn.boxes)
    if not may_circle:
        shown = [(p, node) for node in x_of for p in node.parents if p in x_of]
        assert len(drawn.lines) == len(shown)
        assert all(x_of[parent] < x_of[node] for parent, node in shown)
