"""BigQuery: an emulator runs each statement, and ZetaSQL's analyser then reads them all.

The emulator takes much that BigQuery would refuse. The analyser's verdict comes when the last
test is over, as an error of that test.
"""

import json
import re
from contextlib import contextmanager
from datetime import datetime
from secrets import token_hex

import pytest

from checks.engines.bigquery import BigQuery
from tests.support.clouds.stand_ins import stand_in
from tests.support.warehouses import MySQLWarehouse, Warehouse, chosen_engines

_TABLE = re.compile(r"`test`\.`(\w+)`\.`([^`]+)`")
_PARTITIONS = [{"name": name, "type": "STRING"} for name in ("table_name", "partition_id")]


class Emulator:
    def __init__(self, url):
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import bigquery

        self.url = url
        options = {"api_endpoint": url}
        self.client = bigquery.Client("test", AnonymousCredentials(), client_options=options)
        # Each that Weir sent and the emulator took, as JSON.
        self.statements = {}

    def note(self, sql):
        from google.api_core.exceptions import NotFound

        tables = {}
        # BigQuery takes a whole path in one pair of backticks, and ZetaSQL by itself does not.
        sql = re.sub(r"`test\.(\w+)\.([^`]+)`", r"`test`.`\1`.`\2`", sql)
        for dataset, name in set(_TABLE.findall(sql)):
            try:
                fields = self.client.get_table(f"test.{dataset}.{name}").schema
            except NotFound:
                continue
            tables[f"test.{dataset}.{name}"] = [field.to_api_repr() for field in fields]
        if found := re.search(r"`test\.(\w+)`\.INFORMATION_SCHEMA", sql):
            sql = sql.replace(found[0], "test.INFORMATION_SCHEMA")
            tables["test.INFORMATION_SCHEMA.PARTITIONS"] = _PARTITIONS
        written = json.dumps([sql, tables], sort_keys=True)
        self.statements.setdefault(re.sub(r"test_[0-9a-f]{8}", "", written), written)


@pytest.fixture(scope="session")
def bigquery():
    pytest.importorskip("zetasql")
    from checks.engines.bigquery.connection import BigQueryConnection
    from tests.support.clouds.zetasql import fault

    running, dry_run = BigQueryConnection._running, BigQueryConnection.dry_run

    @contextmanager
    def noting_run(connection, sql, size):
        with running(connection, sql, size) as rows:
            emulator.note(sql)
            yield rows

    def noting_dry_run(connection, sql):
        job = dry_run(connection, sql)
        if job.schema:
            emulator.note(sql)
        return job

    with stand_in("bigquery") as url, pytest.MonkeyPatch.context() as patch:
        emulator = Emulator(url)
        patch.setattr(BigQueryConnection, "_running", noting_run)
        patch.setattr(BigQueryConnection, "dry_run", noting_dry_run)
        patch.setattr(BigQuery, "is_tested", True)  # Or each test would take the self-test.
        yield emulator
    sent = list(map(json.loads, emulator.statements.values()))
    refused = [f"{said}\n  {sql[:2000]}" for sql, tables in sent if (said := fault(sql, tables))]
    assert not refused, f"ZetaSQL refused {len(refused)} of {len(sent)}:\n" + "\n".join(refused)


@pytest.fixture
def evaluated(request):
    """Runs a query in ZetaSQL."""
    if "bigquery" not in chosen_engines(request.config):
        pytest.skip("ZetaSQL is slow to start. Ask for it with --engines bigquery.")
    return pytest.importorskip("tests.support.clouds.zetasql").evaluated


class BigQueryWarehouse(Warehouse):
    kind = "bigquery"
    runs_by_default = False
    core_only = True
    gets_wrong = ["NaN"]
    types = {
        **dict.fromkeys(["bigint", "integer", "int", "smallint"], "INT64"),
        "text": "STRING",
        "double": "FLOAT64",
        "boolean": "BOOL",
        "date": "DATE",
        "timestamp": "DATETIME",
        "timestamptz": "TIMESTAMP",
    }
    lacks = {
        "test_stopping::": "The emulator cannot stop a query.",
        "test_lineage::test_a_view_reads": "The emulator does not give a view's query.",
        "test_every_type::": "The emulator has few of its types. ZetaSQL is asked about them.",
        "test_plans::test_a_thousand": "The emulator takes many minutes to read the statements.",
        "test_templates::test_a_four_byte_float": "BigQuery has no such type.",
        "test_schema::test_a_type_is_a_kind": "The emulator keeps no digits of a decimal.",
        "test_fields::test_fields_of_text": "The emulator's JSON_VALUE differs from ZetaSQL's.",
        "test_fields::test_a_column_with_a_dot": "No name of a column has a dot.",
        "test_rows::test_an_object_may_be_a_query": "`execute` takes a WITH's name for a table's.",
        "test_trying_sql::": "GoogleSQL has no bare UNION.",
        "test_googlesql::": "It needs no translation, and the emulator's functions differ.",
        "test_googlesql_times::": "The same.",
        "test_templates::test_nan_breaks": "The emulator's NaN is above every number.",
    }
    quote = MySQLWarehouse.quote

    def __init__(self, emulator):
        self.emulator, self.schema = emulator, f"test_{token_hex(4)}"
        emulator.client.create_dataset(self.schema)
        super().__init__(f"bigquery://test/{self.schema}?anonymous=true&endpoint={emulator.url}")

    @classmethod
    def start(cls, request):
        return cls(request.getfixturevalue("bigquery"))

    def declared(self, type_name):
        name = re.sub(r"(?i)^(decimal|numeric).*", "NUMERIC", type_name)
        return re.sub(r"(?i)^(var)?char.*", "STRING", name)

    def literal(self, value, type_name):
        if value is not None and type_name in ("DATETIME", "TIMESTAMP"):
            value = datetime.fromisoformat(str(value))
        written = "NULL" if value is None else json.dumps(str(value), ensure_ascii=False)
        return f"CAST({written} AS {self.declared(type_name)})"

    def execute(self, *statements):
        """The emulator knows no default dataset."""
        named = r"(?i)\b(TABLE(?: IF EXISTS)?|VIEW|INTO|FROM|UPDATE|JOIN) (?!IF\b)(\w+)\b(?![.(])"
        for statement in statements:
            sql = re.sub(named, rf"\1 `test`.`{self.schema}`.`\2`", statement)
            rows = self.emulator.client.query(sql, job_retry=None).result()
        return [row.values() for row in rows]
