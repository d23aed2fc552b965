"""The generic engine, on the servers that run here, through SQLAlchemy's dialects for them."""

from dataclasses import replace

from checks.engines.sources import Address
from tests.support.trino import TrinoWarehouse
from tests.support.warehouses import MySQLWarehouse, PostgreSQLWarehouse, SQLiteWarehouse

_LACKS = {
    "test_fields::": "It looks into no JSON.",
    "test_rule::test_one_source_takes_one_statement": "It compares nothing inside the source.",
    "test_writing::": "It writes no exports.",
}
_WITH_ZONES = dict.fromkeys(
    ["test_rows::test_a_window_on_zoned_times", "test_times::test_times_with_a_zone"],
    "The server fails the self-test on time zones.",
)
_WITH_PATTERNS = dict.fromkeys(
    """test_shapes:: test_breaks:: test_profiling::test_every_engine test_text::test_every_format
    test_untidy_values::test_a_word_among_dates""".split(),
    "The server fails the self-test on patterns.",
)


class _Generic:
    """`url` goes through SQLAlchemy, while the tests' own statements use the plain driver."""

    runs_by_default, core_only = False, True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._plain = replace(Address.parse(self.url), driver="").as_url()
        self.url = f"sqlalchemy+{self.dialect}://{self.url.partition('://')[2]}"

    def connect(self):
        generic, self.url = self.url, self._plain
        try:
            return super().connect()
        finally:
            self.url = generic


class GenericPostgreSQL(_Generic, PostgreSQLWarehouse):
    kind, dialect = "generic-postgresql", "postgresql+psycopg"
    lacks = _LACKS


class GenericMySQL(_Generic, MySQLWarehouse):
    kind, dialect = "generic-mysql", "mysql+pymysql"
    gets_wrong = ["time zones"]  # The server has no time-zone tables.
    lacks = _LACKS | _WITH_ZONES


class GenericSQLite(_Generic, SQLiteWarehouse):
    kind, dialect = "generic-sqlite", "sqlite"
    gets_wrong = ["patterns", "replacing by pattern", "time zones"]
    lacks = _LACKS | _WITH_ZONES | _WITH_PATTERNS


class GenericTrino(_Generic, TrinoWarehouse):
    kind, dialect, group = "generic-trino", "trino", "trino"
    core_among = (
        "test_errors test_guard test_self_test test_stopping test_templates test_text".split()
    )
    lacks = _LACKS
