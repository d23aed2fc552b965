"""PostgreSQL's quick ways of sending texts and hashing rows change no value."""

import random

import pyarrow.parquet as pq
import pytest

from checks.engines.postgresql.packing import END, NULL
from checks.tables.workspace import LocalWorkspace
from tests.support.comparing import counts, exported, match, run_across

pytestmark = pytest.mark.engines("postgresql")

TEXTS = [None, "", " ", "a", "é🙂", "\\N", "\t\n", "x" * 300]


@pytest.mark.others("folder")
@pytest.mark.parametrize("odd", ["", END, NULL, f"a{NULL}", f"{NULL}a", END + NULL], ids=ascii)
def test_texts_arrive_as_they_are(warehouse, other, tmp_path, monkeypatch, odd):
    monkeypatch.setattr("checks.engines.postgresql.transfer._BATCH_BYTES", 2_000)
    chance, names = random.Random(1), [*"abncdefgh"]
    rows = [[n if name == "n" else chance.choice(TEXTS) for name in names] for n in range(60)]
    rows[40][3] = odd
    warehouse.create(dict.fromkeys(names, "text") | {"n": "bigint"}, rows)

    assert exported(warehouse, other, tmp_path, table="u.parquet") == 60

    written = pq.read_table(next(tmp_path.rglob("u.parquet"))).to_pylist()
    assert [tuple(row.values()) for row in written] == warehouse.execute("SELECT * FROM t")


@pytest.mark.others("folder")
def test_more_texts_than_a_function_takes(warehouse, other, tmp_path):
    row = {f"c{n}": str(n) if n % 7 else None for n in range(97)}
    warehouse.create(dict.fromkeys(row, "text"), [list(row.values())])

    exported(warehouse, other, tmp_path, table="u.parquet")

    assert pq.read_table(next(tmp_path.rglob("u.parquet"))).to_pylist() == [row]


@pytest.mark.others("postgresql")
def test_hashes_tell_every_two_values_apart(warehouse, other):
    values = {
        "double precision": ["0", "5", "-5", "NaN", "Infinity", "0.3", "0.30000000000000004"],
        "real": ["0", "0.1", "-0.1", "NaN"],
        "date": ["2000-01-01", "1999-12-31", "2000-01-02", "infinity", "-infinity"],
        "uuid": ["0" * 32, "0" * 31 + "1", "1" + "0" * 31],
    }
    cells = [(kind, each) for kind, listed in values.items() for each in [None, *listed]]
    pairs = [(one, two) for one in cells for two in cells if one[0] == two[0]]
    types = {"id": "int"} | {kind.split()[0] + "_value": kind for kind in values}
    for side, (source, table) in enumerate([(warehouse, "t"), (other, "u")]):
        rows = [
            [n, *(pair[side][1] if kind == pair[side][0] else None for kind in values)]
            for n, pair in enumerate(pairs)
        ]
        source.create(types, [*rows, *([-n, *[None] * 4] for n in range(1, 201))], table)

    heard = {}
    workspace = LocalWorkspace(None, heard.__setitem__)
    (result,) = run_across(warehouse, other, match(source="other", keys="id"), workspace=workspace)

    changed = sum(one != two for one, two in pairs)
    assert counts(result)["changed"] == heard["Reading t in default"] == changed


@pytest.mark.parametrize(("key", "outcome"), [("1", "changed"), ("中", "extra")])
def test_texts_in_two_encodings_are_compared_by_their_letters(warehouse, postgres, key, outcome):
    """The two values have the same bytes, and Latin-1 cannot hold the second key."""
    latin = type(warehouse)(postgres.new_database("TEMPLATE template0 ENCODING LATIN1"))
    latin.execute("CREATE TABLE t AS SELECT '1' AS id, 'Ã©' AS v")
    warehouse.execute(f"CREATE TABLE u AS SELECT '{key}' AS id, 'é' AS v")

    (result,) = run_across(latin, warehouse, match(source="other", keys="id"))

    assert counts(result).get(outcome) == 1


@pytest.mark.others("postgresql")
def test_every_type_of_key_picks_out_just_the_rows_that_differ(warehouse, other):
    rows = """CREATE TABLE {} AS SELECT n, '"\\,' || n AS word, DATE '2026-01-01' + n AS day,
        (n / 2.0)::numeric(9, {}) AS half, n::char(5) AS padded, md5(n::text)::uuid AS id, 0 AS v
        FROM unnest(ARRAY(SELECT generate_series(10, 50)) || ARRAY[{}]) n"""
    warehouse.execute(rows.format("t", 1, "1, 2, 10, 3, 3, NULL"))
    other.execute(rows.format("u", 3, "4, 11, NULL"), "UPDATE u SET v = 1 WHERE n IS NULL")
    outcomes = {"matched": 39, "changed": 1, "missing": 2, "extra": 1, "duplicated": 3}
    for key in ("n", "word", "day", "half", "padded", "id"):
        heard = {}
        rule = match(source="other", keys=key, columns="v")
        workspace = LocalWorkspace(None, heard.__setitem__)

        (result,) = run_across(warehouse, other, rule, workspace=workspace)

        assert counts(result) == outcomes | {"columns": {"v": 1}}, key
        assert (heard["Reading t in default"], heard["Reading u in other"]) == (8, 5), key
