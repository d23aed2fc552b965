"""Comparing on the server: the rule form, the rows that are kept, and whole schemas."""

import csv
import io

import pytest
from django.utils import timezone

from checks.compare import comparison
from monitor.comparisons import kept_files
from monitor.followers import following
from monitor.models import KeptFile, Result, Rule, Run
from monitor.runs import runs
from projects.models import FilePart
from projects.store.pruning import prune
from tests.support.console import Api, connect, member, signed_in, work
from tests.support.forms import errors, shown, submit

MATCH = {"template": "dataset_match", "keys": ["id"], "partition": None}
AGAINST = {"source": "lake", "table": "orders.csv"}


@pytest.fixture
def lake(project, shop, tmp_path):
    """Its orders lack 1, have a 9, and differ in the email of 2 and the amount of 3."""
    folder = tmp_path / "lake"
    folder.mkdir()
    rows = {n: [n, f"{n}@example.com", 10 * n, f"2026-01-{30 + n // 5}"] for n in range(2, 10)}
    rows[2][1], rows[3][2], rows[8][1] = "=<b>two</b>", 31, None
    with (folder / "orders.csv").open("w") as file:
        csv.writer(file).writerows([["id", "email", "amount", "dt"], *rows.values()])
    connect(project, f"folder:///{folder}", "lake")
    return folder


@pytest.fixture
def match(add_rule, lake):
    return lambda name="match", **keys: add_rule(
        name, **MATCH | {"against": AGAINST, "ignore": ["dt"]} | keys
    )


def content(client, url):
    return b"".join(client.get(url).streaming_content).decode()


def test_the_rows_that_differ_are_kept_and_can_be_filtered(api, match):
    result = api.run(match())

    (kept,) = api.list(f"files/?result={result['id']}")

    def ids(query):
        rows = api.get(f"files/{kept['id']}/rows/?{query}")["rows"]
        return [row["cells"][0]["own"] or row["cells"][0]["other"] for row in rows]

    assert ids("") == ["1", "2", "3", "9"]
    assert ids("outcome=extra") == ["9"]
    assert ids("column=amount") == ["3"]
    assert ids("offset=1&limit=2") == ["2", "3"]
    text = content(api.client, f"/api/v1/projects/shop/files/{kept['id']}/csv/")
    assert text.startswith("\ufeffid,")
    text = text.removeprefix("\ufeff")
    assert [
        row["against_email"] for row in csv.DictReader(io.StringIO(text)) if row["id"] == "2"
    ] == ["'=<b>two</b>"]


def test_the_page_marks_changed_cells_and_viewers_get_only_counts(api, pages, project, match):
    result = api.run(match())
    url = f"/p/shop/runs/differences/{KeptFile.objects.get().pk}/"

    page = pages.get(url, {"column": "email"}).text
    viewer = signed_in(member(project, "viewer"))
    summary = viewer.get(f"/p/shop/runs/{result['run']}/").text

    assert page.count("<mark>") == 2
    assert "<mark>=&lt;b&gt;two&lt;/b&gt;</mark>" in page
    assert "62.5%" in summary
    assert url not in summary
    assert viewer.get(url).status_code == 403


def test_each_rule_keeps_its_own_output_and_writes_to_no_path(api, orders, match, tmp_path):
    file = str(tmp_path / "rows-${yyyy}.csv")
    match("failing", output={"file": file})
    match("all", output={"file": file, "rows": "all"})

    run = api.post("runs/", object=orders["id"])
    work()

    lines = {}
    for result in api.get(f"runs/{run['id']}/")["results"]:
        (kept,) = api.list(f"files/?result={result['id']}&kind=output")
        text = content(api.client, f"/api/v1/projects/shop/files/{kept['id']}/content/")
        lines[result["name"], kept["name"]] = len(text.splitlines()) - 1
    assert lines == {("failing", "rows-2026.csv"): 4, ("all", "rows-2026.csv"): 9}
    assert not list(tmp_path.glob("rows-*"))


def test_files_go_with_their_result(api, orders, match):
    api.run(match(output={"file": "rows.parquet"}))
    assert FilePart.objects.count() == 2

    api.delete(f"objects/{orders['id']}/")

    assert not FilePart.objects.exists()


def test_a_cancel_just_before_the_end_leaves_nothing(api, orders, match, monkeypatch):
    match()
    api.post("runs/", object=orders["id"])
    record = following.finish_runs

    def cancel_first(*arguments):
        assert FilePart.objects.exists()
        assert api.list("files/") == []
        runs.cancel_run(Run.objects.get(), timezone.now())
        return record(*arguments)

    monkeypatch.setattr(following, "finish_runs", cancel_first)
    work()

    assert Run.objects.get().is_cancelled
    assert not FilePart.objects.exists()
    assert not KeptFile.objects.exists()


def test_an_output_that_is_too_large_is_an_error_but_differences_are_not(api, match, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_KEPT_BYTES", 10)

    written, counted = api.run(match("a", output={"file": "a.csv"})), api.run(match("b"))

    assert (written["status"], counted["status"]) == ("error", "alarm")
    assert "a.csv is larger" in written["message"]
    assert not FilePart.objects.exists()


def test_the_same_differences_are_stored_once_for_as_long_as_a_result_has_them(api, match, lake):
    rule = match(output={"file": "rows.csv"})
    first, again = api.run(rule), api.run(rule)
    assert (KeptFile.objects.count(), FilePart.objects.count()) == (4, 2)
    (lake / "orders.csv").write_text("id,email,amount,dt\n1,a,1,x\n")
    api.run(rule)
    assert FilePart.objects.count() == 4

    Result.objects.filter(pk=first["id"]).delete()
    (kept,) = api.list(f"files/?result={again['id']}&kind=differences")
    assert api.get(f"files/{kept['id']}/rows/")["total"] == 4
    Result.objects.filter(pk=again["id"]).delete()
    assert FilePart.objects.count() == 2


@pytest.mark.usefixtures("unisolated")
def test_only_the_first_rows_of_each_outcome_are_kept(api, pages, match, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_KEPT_ROWS", 1)

    result = api.run(match())

    (kept,) = api.list("files/")
    rows = api.get(f"files/{kept['id']}/rows/")["rows"]
    assert [(row["outcome"], row["cells"][0]["own"]) for row in rows] == [
        ("missing", "1"),
        ("changed", "2"),
        ("extra", None),
    ]
    assert (result["value"], kept["rows_left_out"]) == (4, 1)
    for url in (f"runs/{result['run']}/", f"runs/differences/{kept['id']}/"):
        assert "which leaves out 1." in pages.get(f"/p/shop/{url}").text


def test_the_oldest_files_go_but_each_rule_keeps_its_latest(api, pages, match, lake, monkeypatch):
    quiet, noisy = api.run(match("quiet")), match("noisy", output={"file": "rows.csv"})
    monkeypatch.setattr(kept_files, "MAX_PROJECT_BYTES", 10)
    results = []
    for amount in range(3):
        (lake / "orders.csv").write_text(f"id,email,amount,dt\n1,a,{amount},x\n")
        results.append(api.run(noisy))

    assert {kept["result"] for kept in api.list("files/")} == {quiet["id"], results[-1]["id"]}
    assert FilePart.objects.count() == 3
    page = pages.get(f"/p/shop/runs/{results[0]['run']}/").text
    assert "The rows that differ are not kept." in page
    assert "Its output file is no longer kept." in page


@pytest.mark.parametrize(
    "pairing",
    [
        {"partner": "due"},
        {"against_more": "rename: {due: amount}"},
        {"against_ours": "amount", "against_theirs": "due"},
    ],
    ids=str,
)
def test_a_column_that_is_paired_is_no_longer_ignored(api, pages, orders, pairing):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"
    query = "SELECT id, email, amount + (id > 1) AS due, dt FROM orders"
    first = shown(submit(pages, url, action="suggest-pairs", against_query=query))
    assert first["ignore"] == ["amount"]

    changes = {"action": "suggest-pairs", "ignore": ["amount", "email"], **pairing}
    pages.post(url, shown(pages.post(url, first | changes)) | {"action": "save", "partition": ""})

    result = api.run({"id": Rule.objects.get().pk, "object": orders["id"]})
    assert "changes in amount (7); not compared: email." in result["message"]


def test_suggesting_for_another_table_takes_back_the_last_suggestion(pages, orders):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"
    query = "SELECT CAST(id AS text) AS id, email, dt FROM orders"
    first = shown(submit(pages, url, action="suggest-pairs", against_query=query))
    assert (first["ignore"], first["cast_key"]) == (["amount"], ["id"])

    other = {"action": "suggest-pairs", "against_query": "", "against_table": "orders"}
    second = shown(pages.post(url, first | other))

    assert (second.get("ignore"), second["cast_key"]) == (None, [""])


def test_the_form_suggests_keys_and_pairs_that_make_the_tables_match(api, pages, orders):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"
    query = "SELECT CAST(id AS text) AS id, email AS e_mail, amount FROM orders"

    page = submit(pages, url, action="suggest-pairs", against_query=query)
    saved = pages.post(url, shown(page) | {"action": "save", "output_name": "rows.csv"})

    assert saved.status_code == 302
    rule = api.get(f"rules/{Rule.objects.get().pk}/")
    assert (rule["keys"], rule["ignore"], list(rule["cast"])) == (["id"], ["dt"], ["id"])
    assert rule["against"]["rename"] == {"e_mail": "email"}
    assert rule["output"]["file"] == "rows.csv"
    submit(pages, f"/p/shop/rules/{rule['id']}/edit/")
    assert api.get(f"rules/{rule['id']}/") == rule
    api.patch(f"rules/{rule['id']}/", partition=None)
    assert api.run(rule)["status"] == "pass"


def test_columns_are_paired_with_pickers_and_advice_on_a_cast_can_be_pasted(api, pages, orders):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"
    form = {"against_query": "SELECT id, email AS contact, 'x' AS amount, dt FROM orders"}
    assert 'value="contact"' in submit(pages, url, action="list-other-columns", **form).text
    assert "no table" in submit(pages, url, action="list-other-columns", against_table="no").text
    form |= {"action": "save", "against_ours": "email"}
    assert "goes with email" in errors(submit(pages, url, **form))
    form |= {"against_theirs": "contact"}

    submit(pages, url, **form, cast_key=errors(submit(pages, url, **form)))

    (rule,) = api.list("rules/")
    assert (rule["against"]["rename"], rule["cast"]) == ({"contact": "email"}, {"amount": "number"})
    again = shown(pages.get(f"/p/shop/rules/{rule['id']}/edit/"))
    assert (again["against_theirs"], again["against_more"]) == (["contact"], [""])


def test_a_pair_whose_other_column_is_gone_gives_way_to_the_suggested_one(pages, orders):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"
    form = {"against_query": "SELECT id, email AS contact, amount, dt FROM orders"}
    form |= {"against_ours": "email", "against_theirs": "mail"}

    assert shown(submit(pages, url, action="suggest-pairs", **form))["against_theirs"] == [
        "contact"
    ]


def test_a_suggestion_names_what_is_wrong(api, pages, orders):
    url = f"/p/shop/objects/{orders['id']}/rules/new/?template=dataset_match"

    assert "Name the other table first." in submit(pages, url, action="suggest-pairs").text
    assert "nope" in api.refusal(
        "comparisons/suggest/", object=orders["id"], against={"table": "nope"}
    )


def test_a_schema_is_compared_table_by_table(api, pages, project, shop, lake):
    shop.create({"id": "integer"}, [(1,)], "lost")
    sides = {"schema": "main", "against_source": "lake", "against_schema": "main"}

    started = submit(pages, "/p/shop/objects/comparisons/", **sides, ignore="DT")
    work()

    (job,) = Api(member(project, "viewer")).list("comparisons/")
    (table,) = job["outcome"]["results"]
    assert (job["status"], job["outcome"]["only_in_object"]) == ("alarm", ["main.lost"])
    assert (table["keys"], table["details"]["changed"]) == (["id"], 2)
    assert "0 of 2 tables" in pages.get(started.url).text
    assert "missing main.lost" in pages.get(f"{started.url[:-1]}.txt").text
    assert len(pages.get(f"{started.url[:-1]}.csv").text.splitlines()) == 3


def test_a_schemas_comparison_links_to_each_tables_differing_rows(pages, project, shop, lake):
    for name, stored, copied in [("a", "same", "same"), ("b", "x", '"x "')]:
        shop.create({"id": "integer", "note": "text"}, [(1, stored), (2, "y")], name)
        (lake / f"{name}.csv").write_text(f"id,note\n1,{copied}\n2,y\n")
    sides = {"schema": "main", "against_source": "lake", "against_schema": "main"}

    started = submit(pages, "/p/shop/objects/comparisons/", **sides)
    work()

    files = {each["table"]: each["file"] for each in pages.get(started.url).context["tables"]}
    assert files["main.a"] is None
    assert "&quot;x␣&quot;" in pages.get(f"/p/shop/runs/differences/{files['main.b']}/").text
    assert "/differences/" not in signed_in(member(project, "viewer")).get(started.url).text


def test_a_comparison_of_schemas_can_be_refused_fail_or_be_cancelled(api, lake):
    sides = {
        "source": "default",
        "schema": "main",
        "against_source": "lake",
        "against_schema": "main",
    }

    assert "no source" in api.refusal("comparisons/", **sides | {"against_source": "other"})
    assert "another schema" in api.refusal("comparisons/", **sides | {"source": "lake"})
    assert api.refusal("comparisons/", **sides, keys=["id"]).startswith("keys")
    failing = api.post("comparisons/", **sides | {"schema": "nope"})
    cancelled = api.post("comparisons/", **sides)
    api.post(f"comparisons/{cancelled['id']}/cancel/")
    work()

    assert "nope" in api.get(f"comparisons/{failing['id']}/")["problem"]
    assert api.get(f"comparisons/{cancelled['id']}/")["outcome"] is None


def test_a_comparison_of_schemas_quotes_no_row_to_a_viewer(api, project, lake):
    (lake / "orders.csv").write_text("id,email\n" + "1,a\n" * 20 + "2,private,and,more\n")
    sides = {"schema": "main", "against_source": "lake", "against_schema": "main"}
    job = api.post("comparisons/", source="default", **sides)
    work()

    viewer, url = signed_in(member(project, "viewer")), f"/p/shop/objects/comparisons/{job['id']}"
    answers = [viewer.get(url + end).text for end in ("/", ".txt", ".csv")]

    for text in [*answers, str(api.get(f"comparisons/{job['id']}/"))]:
        assert "private" not in text
        assert "«…»" in text


def test_a_file_that_a_dead_worker_left_is_pruned(project, clock, tmp_path):
    (tmp_path / "rows.csv").write_text("id\n1\n")
    kept_files.PendingFiles(project).keep(tmp_path / "rows.csv", KeptFile.Kind.OUTPUT)
    clock.advance(days=2)

    prune(clock.now())

    assert not KeptFile.objects.exists()
    assert not FilePart.objects.exists()


def test_old_differences_and_exports_are_pruned_with_their_content(api, orders, match, clock):
    rule = match()
    api.run(rule)
    api.post("data-exports/", object=orders["id"], destination={"file": "rows.csv"})
    work()
    api.delete(f"rules/{rule['id']}/")
    assert FilePart.objects.count() == 2
    clock.advance(days=401)

    prune(clock.now())

    assert not FilePart.objects.exists()
