"""PostgreSQL's cheaper ways to judge references, keys and patterns give the plain way's values."""

import random
from collections import Counter

import pytest
import re2

from tests.support.rules import duplicates, outliers, reference

pytestmark = pytest.mark.engines("postgresql")


@pytest.fixture
def analysed(warehouse):
    """Statistics that say all keys are close together, unique and matched. Rows are added after."""
    warehouse.execute(
        "CREATE TABLE dim WITH (autovacuum_enabled = off) AS "
        "SELECT n::bigint AS k, 'k' || n AS s FROM generate_series(-200, 200) n",
        "CREATE TABLE t WITH (autovacuum_enabled = off) AS SELECT * FROM dim",
        "ANALYZE t, dim",
    )
    return warehouse


@pytest.mark.parametrize("gap", [0, 999])
def test_matched_keys_need_no_join_unless_the_partners_have_a_gap(analysed, gap):
    analysed.execute(
        "INSERT INTO t VALUES (NULL, NULL), (63, 'x')", f"INSERT INTO dim VALUES ({gap}, 'x')"
    )

    (result,) = analysed.run(reference(["k"]))

    assert (result.value, result.rows, result.null_rows) == (0, 402, 1)
    assert any("EXISTS" in sql for sql in result.statements) == bool(gap)


@pytest.mark.parametrize(
    ("change", "unmatched"),
    [
        ("INSERT INTO t VALUES (201), (201), (-201), (9223372036854775807), (NULL)", 4),
        ("DELETE FROM dim WHERE k IN (-200, 200)", 2),
        ("UPDATE dim SET k = 1 WHERE k = 0", 1),
        ("UPDATE dim SET k = NULL", 401),
        ("DELETE FROM dim", 401),
        ("UPDATE t SET k = nullif(k, k)", 0),
    ],
)
def test_partners_that_seemed_to_have_no_gap_are_still_judged_exactly(analysed, change, unmatched):
    analysed.execute(change)

    assert analysed.values(reference(["k"])) == [unmatched]


@pytest.mark.parametrize("seed", range(3))
def test_unmatched_keys_are_counted_whatever_the_statistics_say(analysed, seed):
    draw = random.Random(seed)
    gone = draw.sample([-129, -65, -64, -1, 0, 63, 64, 127], 3)
    far = draw.choices([2**63 - 1, -(2**63), 201, *range(1000, 9000, 500)], k=20)
    added = ", ".join(f"({key}, 'k{key}')" for key in far)
    analysed.execute(
        f"DELETE FROM dim WHERE k IN {tuple(gone)}",
        f"INSERT INTO t VALUES {added}, (NULL, NULL)",
        "INSERT INTO dim SELECT * FROM dim UNION ALL SELECT NULL, NULL",
    )

    by_number, by_text = analysed.run(reference(["k"]), reference(["s"]))

    expected = Counter(gone + far)
    for result in (by_number, by_text):
        assert (result.value, result.rows, result.null_rows) == (23, 421, 1)
        assert result.details["unmatched_keys"] == len(expected)
    listed = {int(each["values"]["k"]): each["rows"] for each in by_number.details["unmatched"]}
    assert listed == expected


def test_a_text_that_seemed_unique_is_still_counted_exactly(analysed):
    rules = duplicates("s"), duplicates("s", ignore_nulls=True), duplicates("s", filter="k > 0")
    assert analysed.values(*rules) == [0, 0, 0]

    analysed.execute("INSERT INTO t VALUES (1, 'k1'), (0, 'k1'), (1, 'K1'), (0, NULL), (0, NULL)")

    results = analysed.run(*rules)
    assert [result.value for result in results] == [3, 2, 1]
    assert "HASHTEXTEXTENDED" in results[0].statements[0].upper()


def test_a_length_in_place_of_a_counted_repeat_finds_the_same_rows(warehouse):
    draw = random.Random(0)
    values = ["".join(draw.choices("0000012aé+ \n", k=draw.randint(0, 8))) for _ in range(600)]
    warehouse.create({"s": "text"}, values)
    by_length = [r"^\d{4}$", r"^[+]\d{3,5}$", r"^.{0,4}0$", r"^0{2}[^a]{4}?\d$"]
    others = [r"^\+?\d{4}$", r"^\d{4}|a$", r"^\d{4}", r"^\d{4,}$", r"^0{1,2}.{4}$", r"^(0.){2,4}$"]
    for pattern in by_length + others:
        result = warehouse.one(outliers("s", forbidden_regex=pattern))
        assert result.value == sum(map(bool, map(re2.compile(pattern).search, values))) > 0, pattern
        assert ("LENGTH" in result.statements[0]) == (pattern in by_length), pattern
