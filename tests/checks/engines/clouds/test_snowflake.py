"""What Weir asks of Snowflake and makes of its answers."""

import gzip
import json
import re
from contextlib import closing
from decimal import Decimal
from random import Random
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import re2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from sqlglot import exp, parse_one

from checks.base.columns import ColumnInfo, Kind
from checks.base.errors import (
    CheckError,
    DataError,
    SourceError,
    SourceUnavailableError,
    TimedOutError,
)
from checks.engines import open_engine
from checks.engines.catalogue import TableName
from checks.engines.snowflake.dialect import SnowflakeDialect
from checks.engines.snowflake.patterns import for_parts, whole_value
from checks.engines.sources import Address, Source
from checks.run.results_table import append_results
from checks.user_sql.googlesql import translated
from tests.checks.run.test_after_run import RULES, rows_of
from tests.support.rules import custom, row_count
from tests.support.servers import eventually, free_port
from tests.support.warehouses import NOW

pytestmark = pytest.mark.xdist_group("snowflake")
on_fakesnow = pytest.mark.engines("snowflake")
SESSION = {"token": "t", "masterToken": "m", "sessionId": 42, "parameters": [], "sessionInfo": {}}
LASTING = {"validityInSeconds": 3600, "masterValidityInSeconds": 3600}


def refusal(code, state, message):
    data = {"errorCode": code, "sqlState": state}
    return 200, {"success": False, "code": code, "message": message, "data": data}


def opened(receiver, seconds=60, password="test-secret", **options):
    """On a server that gives prepared answers."""
    receiver.usually = 200, {"success": True, "data": {}}
    receiver.respond_with((200, {"success": True, "data": SESSION | LASTING}))
    options = {"endpoint": receiver.url} | options
    address = Address.parse(f"snowflake://weir:{password}@test/db?{urlencode(options)}")
    return closing(open_engine(Source(address, timeout_seconds=seconds)))


def body(request):
    is_packed = request.body.startswith(b"\x1f\x8b")
    return json.loads(gzip.decompress(request.body) if is_packed else request.body or "{}")


def test_a_session_has_a_tag_and_a_time_out_and_reports_nothing(receiver):
    with opened(receiver):
        sent = body(receiver.requests[0])["data"]["SESSION_PARAMETERS"]
    names = ("QUERY_TAG", "STATEMENT_TIMEOUT_IN_SECONDS", "CLIENT_TELEMETRY_ENABLED")
    assert [str(sent[name]).lower() for name in names] == ["weir", "65", "false"]
    # sqlglot leaves out NULLS LAST, which is only the default's default.
    assert sent["DEFAULT_NULL_ORDERING"] == "LAST"
    assert not [each for each in receiver.requests if "telemetry" in each.path]


def test_an_encrypted_key_logs_in_even_if_a_form_dropped_its_line_breaks(receiver):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    locked = serialization.BestAvailableEncryption(b"phrase")
    pem = rsa.generate_private_key(65537, 2048).private_bytes(*form, locked).decode()
    with opened(receiver, password="phrase", private_key=pem.replace("\n", "")):
        sent = body(receiver.requests[0])["data"]
    assert (sent["AUTHENTICATOR"], "phrase" in str(sent)) == ("SNOWFLAKE_JWT", False)
    with pytest.raises(SourceError, match="private key cannot be read"):
        opened(receiver, password="wrong", private_key=pem)


@pytest.mark.parametrize(
    ("answer", "says", "kind"),
    [
        (("100038", "22018", "Numeric value 'private' is not recognized"), "100038", CheckError),
        (("000904", "42000", "SQL compilation error:\ninvalid identifier"), "invalid", CheckError),
        (("000606", "57P03", "No active warehouse selected"), "No active", SourceError),
        (("000603", "XX000", "Internal error: private"), "603", SourceUnavailableError),
    ],
)
def test_errors_are_sorted_and_bring_no_row(receiver, answer, says, kind):
    with opened(receiver) as engine:
        receiver.respond_with(refusal(*answer))
        with pytest.raises(kind, match=says) as raised:
            engine.connection.execute("SELECT 1")
    assert isinstance(raised.value, SourceUnavailableError) == (kind is SourceUnavailableError)
    assert "private" not in str(raised.value)


def test_a_server_that_is_down_is_worth_another_try_and_a_wrong_password_is_not(receiver):
    receiver.respond_with(refusal("390100", "08004", "Incorrect username or password."))
    with pytest.raises(SourceError, match="Incorrect") as raised:
        opened(receiver)
    assert not isinstance(raised.value, SourceUnavailableError)
    with pytest.raises(SourceUnavailableError):
        opened(receiver, endpoint=f"http://127.0.0.1:{free_port()}")


def test_the_sessions_query_is_cancelled_at_the_time_out(receiver, monkeypatch):
    def is_cancelled():
        sent = [body(each).get("sqlText") for each in receiver.requests]
        return "SELECT SYSTEM$CANCEL_ALL_QUERIES(42)" in sent

    def answer(request):
        receiver.requests.append(request)
        eventually(is_cancelled, seconds=20)
        return *refusal("000604", "57014", "SQL execution canceled"), {}

    with opened(receiver, seconds=0.2) as engine, monkeypatch.context() as patch:
        patch.setattr(receiver, "answer", answer)
        with pytest.raises(TimedOutError):
            engine.connection.execute("SELECT 1")
        assert is_cancelled()


@pytest.mark.parametrize(
    "pattern",
    [
        r"^\d+?$",
        r"(?i)(?:a|b)+\z",
        r"(?P<n>[\d\-])\x{41}",
        r"(?s)a.b",
        r"[^\W_]{2}?\.",
        r"\Aa\tb",
        r"(?i)^[\W]",
        "",
    ],
)
def test_a_pattern_keeps_its_meaning_in_posix_syntax(pattern):
    written, flags = whole_value(pattern)
    options = re2.Options()
    options.posix_syntax = options.perl_classes = options.word_boundary = options.one_line = True
    options.case_sensitive, options.dot_nl = "i" not in flags, "s" in flags
    assert not re.search(r"\(\?|[*+}]\?", written)
    for text in ("", "12", "12\n", "xAB", "-A", "a\nb", "ab.", "_b.", "a\tb", "k", "S"):
        assert bool(re2.fullmatch(written, text, options)) == bool(re2.search(pattern, text)), text


def test_a_class_means_the_same_whether_or_not_a_backslash_escapes_in_it():
    members = r"\] \[ \\ \^ \- \. a Z \W \d \x41-\x5d \--9 \\-a [:word:] [:alpha:] é".split()
    letters = [chr(code) for code in range(1, 128)] + ["é", "\u212a"]
    choose = Random(0)
    chosen = [choose.sample(members, choose.randint(1, 3)) for _ in range(150)]
    for parts in [*chosen, [r"\^"], [r"\^", r"\-"]]:
        pattern = f"[{choose.choice(['', '', '^'])}{''.join(parts)}]"
        written = for_parts(pattern)
        # Where a backslash is a letter like any other.
        literally = written if written == r"\^" else written.replace("\\", "\\\\")
        expected = list(filter(re2.compile(pattern).fullmatch, letters))
        for reading in (written, literally):
            assert list(filter(re2.compile(reading).fullmatch, letters)) == expected, pattern


@pytest.mark.parametrize(
    ("googlesql", "written"),
    [
        # Snowflake's own CONVERT_TIMEZONE keeps the moment, and changes only the offset.
        ("DATETIME(ts, 'Asia/Tokyo')", "'Asia/Tokyo', CAST(ts AS TIMESTAMPTZ)) AS TIMESTAMP_NTZ)"),
        ("TIMESTAMP(ts, 'Asia/Tokyo')", "CONVERT_TIMEZONE('Asia/Tokyo', 'UTC', CAST("),
        ("DATE(tz)", "DATE(CAST(tz AS TIMESTAMP_LTZ))"),
        ("tz > ts AND tz IS NOT NULL", "tz > ts AND NOT tz IS NULL"),
        ("UNIX_MILLIS(ts)", "DATEDIFF(MILLISECOND, CAST('1970-01-01 00:00:00' AS TIMESTAMP_LTZ)"),
        ("EXTRACT(MICROSECOND FROM ts)", "MOD((DATE_PART(NANOSECOND, (ts))), (1000))"),
        ("TIMESTAMP_DIFF(ts, ts, MILLISECOND)", "MOD((DATEDIFF(MICROSECOND, ts, ts)), (1000))"),
        ("DIV(n, 3)", "CAST(((n) - MOD((n), (3))) / (3) AS BIGINT)"),
        ("AVG(DISTINCT n)", "AVG(DISTINCT CAST(n AS DOUBLE))"),
        ("IS_NAN(n)", "CAST(n AS DOUBLE) = CAST('NaN' AS DOUBLE)"),
        ("REGEXP_REPLACE(s, r'[\\w\\-]', '')", "(COLLATE(s, ''), '[0-9A-Za-z_-]'"),
        ("s IN ('a', 'b')", "(COLLATE(s, '') IN ('a', 'b') AND COLLATE(s, '') IN ('a', 'b'))"),
        ("s < 'a' OR s = 'b'", "COLLATE(s, '') < 'a' OR (s = 'b' AND COLLATE(s, '') = 'b')"),
    ],
)
def test_googlesql_becomes_only_what_snowflake_documents(googlesql, written):
    """fakesnow gives the right value for the wrong SQL too."""
    kinds = {"n": Kind.INTEGER, "ts": Kind.TIMESTAMP, "tz": Kind.INSTANT}
    columns = {name: [ColumnInfo(name, kind, "")] for name, kind in kinds.items()}
    columns["s"] = [ColumnInfo("s", Kind.TEXT, "", loose=True)]
    engine = SimpleNamespace(dialect=SnowflakeDialect())
    assert written in translated(googlesql, engine, NOW, columns).replace('"', "")


def answer(names, *rows):
    columns = [{"type": "text", "nullable": True, "length": 99, "name": name} for name in names]
    data = {"rowtype": columns, "rowset": rows, "total": len(rows), "returned": len(rows)}
    return 200, {"success": True, "data": data | {"queryId": "1", "queryResultFormat": "json"}}


def test_a_long_listing_is_read_a_page_at_a_time_and_by_the_names_of_its_columns(
    receiver, monkeypatch
):
    def shown(*names):
        return answer(["created_on", "text", "name"], *(["", f"view {n}", n] for n in names))

    monkeypatch.setattr("checks.engines.snowflake.catalogue._MOST_SHOWN", 2)
    with opened(receiver) as engine:
        receiver.respond_with(shown("A", "B"), shown("C"))
        assert engine.catalogue.views("S") == {name: f"view {name}" for name in "ABC"}
        sent = body(receiver.requests[-1])["sqlText"]
    assert sent == """SHOW VIEWS IN SCHEMA "DB"."S" LIMIT 2 FROM 'B'"""


@pytest.mark.parametrize("meant", ["orders", "ORDERS"])
def test_a_table_spelt_exactly_wins_though_a_filtered_listing_misses_it(receiver, meant):
    missing = refusal("002003", "42S02", "SQL compilation error:\nTable does not exist.")
    described = answer(["name", "type", "comment"], ["ID", "FLOAT", ""])
    with opened(receiver) as engine:
        receiver.respond_with(
            answer(["name"], ["S"]),
            answer(["name"], ["ORDERS"]),
            described if meant == "orders" else missing,
        )
        assert engine.catalogue.find_typed("S.orders") == TableName("S", meant)
        assert body(receiver.requests[-1])["sqlText"] == 'DESCRIBE TABLE "S"."orders"'


@on_fakesnow
def test_a_conditions_subquery_stands_only_in_a_where(warehouse):
    """Snowflake documents IN and EXISTS nowhere else, but fakesnow takes them."""
    warehouse.create({"n": "bigint", "s": "text"}, [[1, "a"], [2, "a"], [None, "a"], [1, "b"]])
    warehouse.create({"k": "bigint"}, [1], "dim")
    rule = custom("row_condition", "n IN (SELECT k FROM dim)")
    whole, apart = warehouse.run(rule, rule | {"group_by": ["s"], "filter": "n IS NOT NULL"})
    assert [(each.value, each.rows) for each in (whole, apart)] == [(2, 4), (1, 3)]
    trees = [parse_one(sql, "snowflake") for sql in whole.statements + apart.statements]
    places = [
        each.find_ancestor(exp.Where, exp.Select) for t in trees for each in t.find_all(exp.In)
    ]
    assert set(map(type, places)) == {exp.Where}


def test_a_pattern_that_posix_cannot_express_is_an_error():
    for pattern in (r"\p{Han}", "a(?i)b"):
        with pytest.raises(CheckError, match="Snowflake cannot read"):
            whole_value(pattern)
    for pattern in ("a+?", "(?:a)(b)"):
        with pytest.raises(CheckError, match="Snowflake cannot read"):
            for_parts(pattern)


@on_fakesnow
def test_equal_objects_are_one_key_and_a_json_null_is_a_value(warehouse):
    """fakesnow compares JSON as text and counts its null, so the SQL is looked at too."""
    documents = ['{"a":1}', '{"a":1}', "null", "1", '"1"']
    rows = [f"SELECT PARSE_JSON('{each}')" for each in documents] + ["SELECT NULL"]
    warehouse.execute("CREATE TABLE t (v VARIANT)", f"INSERT INTO t {' UNION ALL '.join(rows)}")
    metric = {"template": "field_metric", "column": "v", "alarm": "value < 0"}
    results = warehouse.run(
        {"template": "duplicates", "columns": ["v"]},
        {"template": "nulls", "columns": ["v"]},
        metric | {"function": "count_distinct"},
        metric | {"function": "count"},
        {"template": "nulls", "columns": ["v"], "group_by": ["v"]},
    )
    assert [each.value for each in results] == [1, 1, 4, 5, 1]
    sent = " ".join(sql for each in results for sql in each.statements)
    assert not re.search(r'TO_JSON|COUNT\((DISTINCT )?(CAST\()?"T"."V"', sent)


def test_a_decfloat_is_an_exact_number_of_any_scale(receiver):
    def answer(columns, rows):
        columns = [each | {"nullable": True} for each in columns]
        data = {"rowtype": columns, "rowset": rows, "total": len(rows), "returned": len(rows)}
        return 200, {"success": True, "data": data | {"queryId": "1", "queryResultFormat": "json"}}

    digits, decfloat = "1." + "1" * 37, {"name": "X", "type": "decfloat", "precision": 38}
    texts = [{"name": name, "type": "text", "length": 99} for name in ("name", "type", "comment")]
    with opened(receiver) as engine:
        receiver.respond_with(
            answer(texts, [["X", "DECFLOAT(38)", ""]]),
            answer([decfloat], []),
            *[answer([decfloat], [[digits]])] * 2,
        )
        (declared,) = engine.catalogue.columns(TableName("S", "T"))
        (described,) = engine.catalogue.query_columns(parse_one("SELECT x"))
        fetched = [engine.connection.execute("SELECT x"), *engine.connection.stream("SELECT x", 9)]
    assert fetched == [[(Decimal(digits),)]] * 2
    for column in (declared, described):
        assert (column.kind, column.scale) == (Kind.DECIMAL, None)
        written = engine.dialect.render(engine.dialect.literal(Decimal("1e-39"), column))
        assert written == "CAST('1E-39' AS DECFLOAT)"


@on_fakesnow
def test_sql_cannot_reach_a_table_by_a_string_or_move_a_sequence(warehouse):
    warehouse.create({"n": "bigint"}, [1])
    sources = ("TABLE('db.pay.t')", "IDENTIFIER('db.pay.t')", "@stage", "t WHERE s.nextval > 0")
    results = warehouse.run(*(custom("sql_metric", f"SELECT 1 FROM {each}") for each in sources))
    assert [(each.status, each.statements) for each in results] == [("error", [])] * 4


@on_fakesnow
def test_a_value_that_the_connector_cannot_read_is_a_lasting_error_and_is_not_quoted(warehouse):
    with closing(open_engine(warehouse.source())) as engine, pytest.raises(DataError) as raised:
        engine.connection.execute("SELECT CAST('12345-01-01' AS DATE)")
    assert "12345" not in str(raised.value)


@on_fakesnow
def test_names_that_weir_gives_need_no_quotes(warehouse):
    """fakesnow overlooks letter case, so the SQL itself is looked at."""
    warehouse.create({"a": "bigint", "b": "bigint"}, [[1, 1]])
    append_results(warehouse.source(is_writable=True), "dq", rows_of(warehouse.run(*RULES)))
    assert warehouse.execute('DESCRIBE TABLE "DQ"')[0][0] == "ROW_ID"
    result = warehouse.one(custom("sql_metric", "SELECT max(data.a) FROM ${data()}"))
    assert 'MAX("data".a)' in "".join(result.statements)
    assert warehouse.values(row_count(), table=f"db.{warehouse.schema.lower()}.dq") == [4]
