"""A rule's SQL is tried on its source before the rule is saved."""

from datetime import datetime

import pytest

from checks.base.errors import CheckError
from checks.run.rendering import rendered_sql
from checks.tables.session import Session
from tests.support.warehouses import checks_of

QUERIES = [
    "SELECT max(COLUMN) FROM ${data()}",
    "(SELECT COLUMN FROM t ORDER BY COLUMN LIMIT 1)",
    "SELECT max(COLUMN) AS n FROM t UNION SELECT 1",
    "WITH x AS (SELECT COLUMN FROM t) SELECT count(*) FROM x",
]


def test_queries_of_each_shape_are_accepted_unless_a_column_is_missing(warehouse):
    warehouse.create({"id": "integer"}, [1])

    def attempt(session, sql):
        (check,) = checks_of({"template": "sql_metric", "sql": sql, "alarm": "value < 0"})
        return rendered_sql(session, check, datetime(2026, 1, 31))

    with Session({"default": warehouse.source()}) as session:
        for sql in QUERIES:
            assert "LIMIT 0" not in attempt(session, sql.replace("COLUMN", "id"))
            with pytest.raises(CheckError):
                attempt(session, sql.replace("COLUMN", "idd"))
