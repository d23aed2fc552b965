"""SQL that the source accepts as it is typed must also work in a rule."""

import pytest

from tests.support.rules import custom, row_count


@pytest.mark.engines(but=["hive"])
def test_a_condition_may_begin_with_a_word_that_begins_statements(warehouse):
    warehouse.create({"comment": "text", "copy": "bigint"}, [["a", 1], [None, 2], ["b", 2]])
    rules = [
        custom("row_condition", "comment IS NOT NULL;"),
        custom("row_condition", "-- One each\ncopy = 1"),
        custom("row_condition", "replace(comment, 'a', 'b') = 'b'"),
        row_count(filter="comment <> 'a'"),
    ]
    assert warehouse.values(*rules) == [1, 2, 1, 1]


@pytest.mark.engines(but=["hive"])
def test_an_assertion_may_return_two_columns_of_one_name(warehouse):
    warehouse.create({"id": "bigint"}, [1, 2, 2])
    returned = {
        "SELECT * FROM t a JOIN t b ON a.id = b.id ORDER BY a.id": 5,
        "SELECT *, id FROM t": 3,
        "SELECT id, id FROM t UNION DISTINCT SELECT id, 1 FROM t": 3,
        "SELECT count(*), count(*) FROM t": 1,
    }
    found = warehouse.values(*(custom("sql_assertion", sql) for sql in returned))
    assert dict(zip(returned, found, strict=True)) == returned
