import pytest
from django.core import serializers

from checks.engines.sources import Address
from monitor.jobs.warehouse import Reader, RequestReader
from monitor.models import Source
from tests.support.console import Api, connect, member
from tests.support.forms import errors, shown, submit
from tests.support.servers import free_port
from tests.support.warehouses import DuckDBWarehouse


@pytest.fixture
def server(postgres):
    address = Address.parse(postgres.url())
    fields = ("host", "port", "database", "username", "password")
    return {"name": "pg", "kind": "postgresql", **{key: getattr(address, key) for key in fields}}


@pytest.fixture
def two_schemas(request, project):
    warehouse = DuckDBWarehouse.start(request)
    warehouse.execute(
        "CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE TABLE sales.orders AS SELECT 1 AS id;"
        "CREATE TABLE sales.refunds (id int); CREATE TABLE hr.pay AS SELECT 9 AS id"
    )
    return connect(project, warehouse.url)


def test_a_wrong_password_is_named_and_the_form_keeps_what_was_typed(pages, server):
    response = submit(pages, "/sources/new/", **server | {"password": "not@it"})

    assert "password" in errors(response)
    assert shown(response)["host"] == [server["host"]]
    assert shown(response)["password"] == ["not@it"]
    assert not Source.objects.exists()


def test_a_secret_is_encrypted_and_never_shown_again(pages, api, server):
    submit(pages, "/sources/new/", **server)
    source = Source.objects.get()
    places = [f"/sources/{source.pk}/", f"/sources/{source.pk}/edit/", "/sources/"]
    seen = [pages.get(url).text for url in places] + [api.get("/sources/"), api.get("sources/")]

    assert server["password"] not in f"{seen}{serializers.serialize('json', [source])}"
    assert source.address().password == server["password"]


def test_an_edit_keeps_the_password_unless_the_server_changes(pages, server):
    submit(pages, "/sources/new/", **server)
    url = f"/sources/{Source.objects.get().pk}/edit/"

    submit(pages, url, max_runs=2)
    assert "password again" in errors(submit(pages, url, port=free_port()))

    source = Source.objects.get()
    assert (source.max_runs, source.address().password) == (2, server["password"])


def test_the_api_refuses_a_wrong_login_but_keeps_a_source_that_is_down(api, postgres):
    wrong = postgres.url().replace(postgres.password, "hunter2")
    assert "hunter2" not in api.refusal("sources/", name="pg", url=wrong)
    assert "no engine 'postgre'" in api.refusal("sources/", name="pg", url="postgre://a/b")

    down = api.post("sources/", name="pg", url=f"postgresql://a:b@127.0.0.1:{free_port()}/c")

    assert down["problem"]
    api.post(f"/sources/{down['id']}/test/", 400)
    assert "another source" in api.refusal("sources/", name="pg", url=postgres.url())


def test_only_a_site_admin_makes_a_source(project, tmp_path):
    Api(member(project, "admin")).post("sources/", 403, name="disk", url=str(tmp_path))


def test_a_grant_binds_browsing_tables_sql_and_rules_made_before_it(api, two_schemas):
    orders, pay = api.post("objects/add-tables/", tables=["sales.orders", "hr.pay"])
    earlier = api.post("rules/", object=pay["id"], name="count", template="row_count")

    api.post("/grants/", source=two_schemas.pk, project="shop", schemas=["sales"])

    assert api.get("sources/default/tables/?search=pay") == {"schemas": ["sales"], "tables": []}
    assert api.run(earlier)["status"] == "error"
    assert "'hr'" in api.refusal("objects/", query="SELECT * FROM hr.pay")
    for keys in (
        {"template": "row_condition", "sql": "id < (SELECT max(id) FROM hr.pay)"},
        {"template": "reference", "columns": {"id": "id"}, "against": {"table": "hr.pay"}},
    ):
        assert "'hr'" in api.refusal("rules/", object=orders["id"], name="peek", **keys)


def test_a_revoked_grant_keeps_the_rules(api, two_schemas):
    (orders,) = api.post("objects/add-tables/", tables=["sales.orders"])
    rule = api.post("rules/", object=orders["id"], name="count", template="row_count")

    api.delete(f"/grants/{api.list('/grants/')[0]['id']}/")
    assert "no source 'default'" in api.run(rule)["message"]
    api.post("/grants/", source=two_schemas.pk, project="shop")
    assert api.run(rule)["status"] == "pass"


def test_tables_are_found_by_a_misspelt_name_and_added_all_or_none(api, pages, two_schemas):
    assert api.get("sources/default/tables/?search=refnds")["tables"] == ["sales.refunds"]
    url = "/p/shop/objects/new/"

    refused = submit(pages, url, typed="sales.ordrs", ticked=["hr.pay"])
    assert "Did you mean 'orders'" in errors(refused)
    assert shown(refused)["ticked"] == ["hr.pay"]
    assert api.list("objects/") == []

    for _ in range(2):
        submit(pages, url, typed="SALES.Orders, sales.orders\r\nsales.refunds", ticked=["hr.pay"])
    assert [each["name"] for each in api.list("objects/")] == [
        "hr.pay",
        "sales.orders",
        "sales.refunds",
    ]


def test_under_a_wrong_key_a_run_names_the_cause(api, add_rule, settings):
    rule = add_rule()
    settings.SECRET_KEY = "another"

    assert "WEIR_SECRET_KEY" in api.run(rule)["message"]


def test_a_request_may_list_a_schema_and_a_run_may_not(project, shop):
    assert RequestReader(project).source("default").shares_lists
    assert not Reader(project).source("default").shares_lists


def test_a_source_is_writable_only_for_a_project_whose_grant_says_so(api, pages, project, shop):
    def is_writable():
        reader = Reader(project)
        reader.allow_writing()
        return reader.source("default").is_writable

    (given,) = api.list("/grants/")
    assert not is_writable()

    page = f"/sources/{given['source']}/grants/{given['id']}/"
    pages.post(page, {"all_schemas": "on", "writable": "on"})
    assert is_writable()
    assert not Reader(project).source("default").is_writable
    assert api.list("sources/")[0]["writable"]

    api.post("/grants/", source=given["source"], project="shop")
    assert not is_writable()


def test_a_jdbc_url_is_refused_since_its_password_would_be_shown(api):
    url = f"hive://127.0.0.1:{free_port()}/default;user=a;password=hunter2"

    refusal = api.refusal("sources/", name="hive", url=url)

    assert ("JDBC" in refusal, "hunter2" in refusal) == (True, False)


def test_a_filter_that_names_no_column_is_refused(api, orders):
    rule = {"object": orders["id"], "name": "count", "template": "row_count"}

    assert "nope" in api.refusal(f"objects/{orders['id']}/", "patch", filter="nope = 1")
    assert "nope" in api.refusal("rules/", **rule, filter="nope = 1")
    api.post("rules/", **rule, filter="id = 1")
