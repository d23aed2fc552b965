"""Snowflake's connector on fakesnow, which takes much SQL that Snowflake would refuse."""

from contextlib import contextmanager
from secrets import token_hex
from urllib.parse import urlsplit

import pytest

from checks.engines.snowflake import Snowflake
from tests.support.clouds.stand_ins import stand_in
from tests.support.warehouses import Warehouse


@contextmanager
def running_fakesnow():
    from snowflake import connector

    login = {"account": "test", "user": "weir", "password": "test-secret", "database": "db"}
    quiet = {"CLIENT_TELEMETRY_ENABLED": False, "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}
    with stand_in("snowflake") as url:
        server = {"protocol": "http", "host": "127.0.0.1", "port": urlsplit(url).port}
        with connector.connect(session_parameters=quiet, **login, **server) as connection:
            yield url, connection


@pytest.fixture(scope="session")
def fakesnow():
    pytest.importorskip("snowflake.connector")
    with running_fakesnow() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Snowflake, "is_tested", True)  # Or each test would take the self-test.
        yield server


class SnowflakeWarehouse(Warehouse):
    kind = "snowflake"
    runs_by_default = False
    core_only = True
    types = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp_tz"}
    lacks = {
        "test_stopping::": "fakesnow cannot stop a query.",
        "test_every_type::": "fakesnow has few of its types.",
        "test_schema::test_a_type_is_a_kind": "Every whole-number type is NUMBER(38,0).",
        "test_googlesql::test_two_tables_are_never": "Its message has the name in capitals.",
        "test_googlesql::test_a_length_in_bytes": "fakesnow's OCTET_LENGTH takes no text.",
        "test_guard::test_grants_bind_tables": "Its message has the name in capitals.",
    }

    def __init__(self, server, connection):
        self._connection, self.schema = connection, f"TEST_{token_hex(4).upper()}"
        connection.cursor().execute(f"CREATE SCHEMA db.{self.schema}")
        super().__init__(f"snowflake://weir:test-secret@test/db/{self.schema}?endpoint={server}")

    @classmethod
    def start(cls, request):
        return cls(*request.getfixturevalue("fakesnow"))

    def execute(self, *statements):
        cursor = self._connection.cursor()
        for statement in (f"USE SCHEMA db.{self.schema}", *statements):
            cursor.execute(statement)
        return cursor.fetchall()

    def literal(self, value, type_name):
        return super().literal(value, type_name).replace("\\", "\\\\")
