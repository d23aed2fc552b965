"""What Weir asks of BigQuery's API and makes of its answers, and its SQL in Google's own reader."""

import json
from contextlib import closing
from decimal import Decimal
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlglot import exp, parse_one

from checks.base.columns import NESTED, ColumnInfo, Kind
from checks.base.errors import CheckError, SourceUnavailableError, TimedOutError
from checks.engines import open_engine
from checks.engines.bigquery.dialect import BigQueryDialect
from checks.engines.self_test import SelfTest
from checks.engines.sources import Address, Source
from checks.sql import build
from checks.tables.recognition import recognise
from checks.tables.table import Table
from tests.support.column_types import ZONE
from tests.support.comparing import exported
from tests.support.console import connect, work
from tests.support.insights import examine
from tests.support.rules import custom, metric, nulls, row_count
from tests.support.watched import LAST, ago, found, watch

pytestmark = pytest.mark.xdist_group("bigquery")
on_emulator = pytest.mark.engines("bigquery")
JOB = {"projectId": "test", "jobId": "j", "location": "EU"}


def job(state="DONE", **status):
    statistics = {"query": {"totalBytesProcessed": "2500000"}}
    body = {"jobReference": JOB, "configuration": {"query": {}}, "statistics": statistics}
    return 200, body | {"status": {"state": state, **status}}


def failed(reason, message):
    return job(errorResult={"reason": reason, "message": message})


def one_row(is_complete=True):
    fields = {"fields": [{"name": "n", "type": "INTEGER"}]}
    rows = {"schema": fields, "totalRows": "1", "rows": [{"f": [{"v": "7"}]}]}
    return 200, {"jobReference": JOB, "jobComplete": is_complete, **(rows if is_complete else {})}


def opened(receiver, seconds=60, **options):
    """On a server that gives prepared answers."""
    receiver.respond_with((200, {}))
    options = {"anonymous": "true", "endpoint": receiver.url} | options
    address = Address.parse(f"bigquery://test?{urlencode(options)}")
    return closing(open_engine(Source(address, timeout_seconds=seconds)))


def test_a_query_has_a_label_a_cap_and_a_time_out_and_its_bytes_are_counted(receiver):
    with opened(receiver) as engine:
        receiver.respond_with(job(), one_row(), job(), one_row())
        assert [engine.connection.execute("SELECT 7") for _ in range(2)] == [[(7,)]] * 2
        assert engine.connection.scanned_bytes() == 5_000_000
    sent = receiver.requests[1].json["configuration"]
    assert (sent["labels"], sent["jobTimeoutMs"]) == ({"application": "weir"}, "65000")
    assert sent["query"]["maximumBytesBilled"] == str(100 * 10**9)


@pytest.mark.parametrize(
    ("answers", "says", "is_temporary"),
    [
        ([failed("bytesBilledLimitExceeded", "")], "max_gb_billed of 100 GB", False),
        ([failed("rateLimitExceeded", "")], "rateLimitExceeded", True),
        ([failed("accessDenied", "No access to t")], "No access to t", False),
        ([failed("invalidQuery", "Bad int64: private"), job()], "failed on the data", False),
        (
            [failed("invalidQuery", "private"), (400, {"error": {"message": "No column x"}})],
            "No column x",
            False,
        ),
    ],
)
def test_errors_are_sorted_and_bring_no_row(receiver, answers, says, is_temporary):
    with opened(receiver) as engine:
        receiver.respond_with(*answers)
        with pytest.raises(CheckError, match=says) as raised:
            engine.connection.execute("SELECT 1")
    assert isinstance(raised.value, SourceUnavailableError) == is_temporary
    assert "private" not in str(raised.value)


def test_a_job_is_cancelled_in_its_location_at_the_time_out(receiver, monkeypatch):
    def answer(request):
        receiver.requests.append(request)
        is_over = any("/cancel" in each.path for each in receiver.requests)
        if "/cancel" in request.path:
            return 200, {"job": job()[1]}, {}
        if "/queries/" in request.path:
            return *one_row(is_complete=False), {}
        return *(failed("stopped", "") if is_over else job("RUNNING")), {}

    with opened(receiver, seconds=0.2) as engine:
        monkeypatch.setattr(receiver, "answer", answer)
        with pytest.raises(TimedOutError):
            engine.connection.execute("SELECT 1")
    assert any("/jobs/j/cancel" in e.path and "location=EU" in e.path for e in receiver.requests)


def test_a_service_account_logs_in_with_its_key(receiver):
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    pem = rsa.generate_private_key(65537, 2048).private_bytes(serialization.Encoding.PEM, *plain)
    key = {"client_email": "weir@test", "token_uri": receiver.url, "private_key": pem.decode()}
    receiver.respond_with((200, {"access_token": "granted", "expires_in": 3600}))
    with pytest.MonkeyPatch.context() as patch:
        # It would ask Google which regions the account may use.
        patch.setattr(
            "google.oauth2.service_account.Credentials._is_regional_access_boundary_lookup_required",
            lambda self: False,
        )
        with opened(receiver, anonymous="false", service_account_key=json.dumps(key)):
            assert receiver.requests[-1].headers["authorization"] == "Bearer granted"
    with pytest.raises(CheckError, match="whole JSON file"):
        opened(receiver, anonymous="false", service_account_key='{"type": "external_account"}')


@on_emulator
def test_only_the_projects_that_the_source_lists_are_read(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    own, other = (f"SELECT count(*) FROM `{p}.{warehouse.schema}.t`" for p in ("test", "pay"))
    values = warehouse.values(*(custom("sql_metric", sql) for sql in (own, other)))
    assert values == [1, "To read the project pay, list it in the source's other_projects."]


@on_emulator
def test_googlesql_runs_as_it_is_and_reads_only_its_partition_and_columns(warehouse):
    warehouse.create({"n": "bigint", "s": "text", "dt": "date"}, [[7, "a", "2026-01-31"]])
    rules = [custom("row_condition", "SAFE_DIVIDE(N, 2) = 3.5"), nulls("n")]
    results = warehouse.run(*rules, dialect="googlesql", partition="dt=${yyyy-MM-dd}")
    (sql,) = {sql for each in results for sql in each.statements}
    assert [each.value for each in results] == [0, 0]
    assert "SAFE_DIVIDE(N, 2)" in sql
    assert sql.endswith("WHERE `t`.`dt` = CAST('2026-01-31' AS DATE)")
    assert "`s`" not in sql


def partitioned(warehouse, monkeypatch, by_time, ids):
    """The emulator lists few kinds of partition, and hides no column."""
    from google.cloud import bigquery

    from checks.engines.bigquery.catalogue import BigQueryCatalogue

    table = warehouse.emulator.client.get_table(f"{warehouse.schema}.t")
    table.schema = [each for each in table.schema if not each.name.startswith("_")]
    table.time_partitioning = bigquery.TimePartitioning(*by_time)
    monkeypatch.setattr(BigQueryCatalogue, "_describe", lambda *asked: table)
    monkeypatch.setattr(BigQueryCatalogue, "_partition_ids", lambda *asked: ids)


def recognised(warehouse):
    with closing(open_engine(warehouse.source())) as engine:
        table = Table.of_name(engine, engine.catalogue.find_table("t"))
        return [each.keys for each in recognise(table)]


@on_emulator
def test_the_day_of_loading_is_a_partition_like_any_other(warehouse, monkeypatch):
    days = [ago(age) for age in range(40)]
    rows = [[n, day] for day in days for n in range(5) if day != LAST]
    warehouse.create({"n": "bigint", "_PARTITIONDATE": "date"}, rows)
    partitioned(warehouse, monkeypatch, ["DAY"], [f"{day:%Y%m%d}" for day in days[1:]])
    daily = {"partition": "_PARTITIONDATE=${yyyy-MM-dd}"}

    assert recognised(warehouse) == [daily]
    assert warehouse.values(row_count(), date=str(ago(1)), **daily) == [5]
    profile = examine(warehouse)
    assert (profile.rows, [each.name for each in profile.columns]) == (150, ["n"])
    result = watch(warehouse)
    assert result.details["chosen"]["time_column"] == "_PARTITIONDATE"
    assert found(result) == [("late", None, None)]


@on_emulator
@pytest.mark.parametrize(
    ("type_name", "unit", "written", "rows"),
    [("timestamptz", "HOUR", "%Y%m%d%H", 30), ("date", "MONTH", "%Y%m", 41)],
)
def test_a_profile_reads_only_the_newest_spans_of_time(
    warehouse, monkeypatch, type_name, unit, written, rows
):
    days = [ago(age) for age in range(40)]
    warehouse.create({"seen": type_name}, [*days, None])
    ids = ["__NULL__", *(day.strftime(written) for day in days)]
    partitioned(warehouse, monkeypatch, [unit, "seen"], ids)
    assert examine(warehouse).rows == rows


@on_emulator
@pytest.mark.others("duckdb")
def test_a_types_digits_and_length_are_part_of_it(warehouse, other, monkeypatch, tmp_path):
    from google.cloud.bigquery import SchemaField

    warehouse.create({"d": "decimal(10,2)", "s": "text"}, [["1.25", "a"]])
    table = warehouse.emulator.client.get_table(f"{warehouse.schema}.t")
    table.schema = [
        SchemaField("d", "NUMERIC", precision=10, scale=2),
        SchemaField("s", "STRING", max_length=5),
    ]
    monkeypatch.setattr("google.cloud.bigquery.Client.get_table", lambda *asked, **keys: table)
    types = [{"d": "numeric(10,2)", "s": "string(5)"}, {"d": "numeric"}, {"d": "numeric(10,3)"}]
    rules = [{"template": "schema", "types": each} for each in types]
    assert warehouse.values(*rules, metric("sum", "d")) == [0, 0, 1, 1.25]
    exported(warehouse, other, tmp_path, table="copy")
    assert other.execute("FROM copy") == [(Decimal("1.25"), "a")]


@on_emulator
def test_suggesting_a_partition_costs_nothing(warehouse, monkeypatch):
    warehouse.create({"note": "text", "dt": "text"}, [["a", "20260131"]])
    monkeypatch.delattr("google.cloud.bigquery.Client.query")
    assert recognised(warehouse) == [{"partition": "dt=${yyyyMMdd}"}]


@on_emulator
def test_a_run_shows_what_it_scanned(warehouse, api, pages, project, unisolated, monkeypatch):
    warehouse.create({"n": "bigint"}, [1])
    monkeypatch.setattr("google.cloud.bigquery.QueryJob.total_bytes_processed", 3 * 2**20)
    connect(project, warehouse.url)
    (added,) = api.post("objects/add-tables/", tables=["t"])
    work()
    rule = api.post("rules/", object=added["id"], name="arrived", **row_count())
    run = api.get(f"runs/{api.run(rule, '2026-01-31')['run']}/")
    assert run["scanned_bytes"] == 3 * 2**20
    assert "3.0\xa0MB" in pages.get(f"/p/shop/runs/{run['id']}/").text


def test_googles_evaluator_passes_the_self_test_and_reads_values_as_they_were_meant(evaluated):
    dialect = BigQueryDialect()
    test = SelfTest(SimpleNamespace(execute=evaluated), dialect)
    assert [test.outcome(probe).fault for probe in test.probes] == [""] * len(test.probes)

    def value_of(sql):
        return evaluated(dialect.render(dialect.one_row([sql])))[0][0]

    for text in ("it's \\' \"x\"\n\r\t`天气", "\\"):
        assert value_of(build.text(text)) == text
    for digits in ("0.1", "1" * 30 + ".5", "-9223372036854775808"):
        number = dialect.literal(Decimal(digits), ColumnInfo("n", Kind.DECIMAL, "BIGNUMERIC"))
        assert value_of(dialect.as_text(number)) == digits
    document = ColumnInfo("d", Kind.TEXT, "STRING")
    written = build.text('{"a b": {"n": null, "s": "x", "l": [1]}}')
    fields = [dialect.json_field(written, document, ["a b", key]) for key in "nslz"]
    assert list(map(value_of, fields)) == [None, "x", "[1]", None]


@pytest.mark.parametrize(
    ("type_name", "kind", "value", "written"),
    [
        ("FLOAT64", Kind.FLOAT, "-0.0", "0"),
        ("BIGNUMERIC", Kind.DECIMAL, "BIGNUMERIC '1e-38'", "1e-38"),
        ("BYTES", Kind.BINARY, r"b'\xff'", "ff"),
        ("TIME", Kind.TIME, "TIME '09:30:00'", "9:30"),
        ("TIMESTAMP", Kind.INSTANT, "TIMESTAMP '1800-01-01 04:56:02+00'", "1800-01-01"),
        ("INTERVAL", Kind.INTERVAL, "INTERVAL -90 MINUTE", "-1:30"),
        ("JSON", Kind.JSON, """JSON '{"b": 1, "a": 2}'""", '{"a": 2, "b": 1}'),
        ("ARRAY<INT64>", Kind.ARRAY, "[1, 2]", "[1, 2]"),
        ("STRUCT<a INT64>", Kind.STRUCT, "STRUCT(1 AS a)", '{"a": 1}'),
    ],
)
def test_the_types_that_the_emulator_lacks_are_listed_grouped_and_sent(
    evaluated, type_name, kind, value, written
):
    from checks.engines.bigquery.transfer import BigQueryTransfer

    dialect, info = BigQueryDialect(), ColumnInfo("v", kind, type_name)
    transfer = BigQueryTransfer(SimpleNamespace(dialect=dialect, connection=None, catalogue=None))
    column = SimpleNamespace(sql=build.column("t", "v"), info=info)
    if kind in NESTED:
        is_listed = dialect.is_written_as(column.sql, info, written)
    else:
        is_listed = dialect.is_in(column.sql, info, [info.convert(written, ZONE)], ZONE)
    window = exp.Window(this=build.count(), partition_by=[dialect.window_key(column.sql, info)])
    forms = [window, transfer.digest([column]), transfer.sent(transfer.outgoing(column), info)]
    rows = f"SELECT {value} AS v UNION ALL SELECT NULL"
    query = build.select([is_listed, *forms], parse_one(f"({rows}) AS t", "bigquery"))
    dialect.repeat_rows(query, 1)
    assert {tuple(row[:2]) for row in evaluated(dialect.render(query))} == {(True, 1), (None, 1)}
    key = dialect.render(dialect.comparable(column.sql, info))
    assert evaluated(f"SELECT COUNT(DISTINCT {key}) FROM ({rows}) AS t") == [[1]]
