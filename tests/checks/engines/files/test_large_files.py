"""The short cuts that a large file gets change the time, and never a type or a value."""

import re
from datetime import date

import pytest

from checks.base.errors import CheckError
from checks.engines import statistics
from checks.engines.files.text import column_types, line_pattern, lines
from checks.engines.files.text.spellings import SPELLINGS
from tests.support.rules import duplicates, metric, outliers

USUAL = {
    "id": "7",
    "city": "Köln",
    "amount": "-12.50",
    "ratio": "0.30000000000000004",
    "day": "2024-02-29",
    "seen": "2026-01-17 23:59:59.5",
    "sent": "2026-01-17T08:00:00+05:30",
    "opens": "09:30:00",
    "is_paid": "True",
    "spare": "",
}
ROW = ",".join(USUAL.values())


def row_with(**cells):
    return ",".join((USUAL | cells).values())


@pytest.fixture
def read_both_ways(folder, monkeypatch):
    """Checks that they agree on a file with this last line. Says if the pattern sufficed."""
    monkeypatch.setattr(column_types, "_SAMPLE_ROWS", 2)
    answers, prove = [], line_pattern.prove
    monkeypatch.setattr(
        line_pattern, "prove", lambda *given: answers.append(prove(*given)) or answers[-1]
    )

    def read(least_bytes):
        monkeypatch.setattr(line_pattern, "MIN_BYTES", least_bytes)
        answers.clear()
        try:
            return repr(folder.read("t.csv"))
        except CheckError as error:
            return str(error)

    def compare(last, saved_as=str.encode):
        folder.write("t.csv", saved_as("\n".join([",".join(USUAL), ROW, ROW, ROW, last])))
        assert read(2**40) == read(0)
        return any(answers)

    return compare


@pytest.mark.parametrize(
    "last",
    [
        ROW + "\n",
        row_with(id="007"),
        row_with(id="1.5"),
        row_with(amount="1.125"),
        row_with(ratio="1e-05"),
        row_with(sent="2026-01-17T08:00:00"),
        row_with(spare="2026-01-17"),
        "\n" + ROW + "\n\n",
        row_with(id="NA", amount="-", day="", seen="\\N"),
        row_with(id='"8"', city='"a, ""b"""', amount="9" * 16 + ".9", ratio="-" + "9" * 14),
    ],
)
def test_one_pattern_proves_the_types_of_a_tidy_file(read_both_ways, last):
    assert read_both_ways(last)


def test_it_proves_those_of_a_german_file_from_windows(read_both_ways):
    def german(text):
        text = text.replace(",", ";").replace("12.5", "12,5").replace("0.3", "0,3")
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    assert read_both_ways(ROW, german)


@pytest.mark.parametrize(
    "last",
    [
        row_with(id="9" * 19),
        row_with(amount="-" + "9" * 16),
        row_with(ratio="0.123456789012345678"),
        row_with(ratio="-" + "9" * 15),
        row_with(day="2100-02-29"),
        row_with(seen="2026-04-31 00:00:00"),
        row_with(city='"never closed'),
        row_with(city='"two\nlines"'),
        row_with(spare="NA"),
        ROW + ",more",
        ROW + "\r\n" + ROW,
        "7,Köln",
        ", ,,,,,,,,\n" + ROW,
        "\\N,\\N,,,,,,,,\n" + ROW,
    ],
)
def test_a_late_line_that_does_not_fit_is_read_as_in_a_small_file(read_both_ways, last):
    assert not read_both_ways(last)


def test_a_line_is_found_among_many_chunks(read_both_ways, monkeypatch):
    monkeypatch.setattr(lines, "_CHUNK_BYTES", 200)
    rows = [ROW] * 50
    assert read_both_ways("\n".join([*rows, row_with(id="1.5"), *rows, row_with(day="soon")]))
    assert not read_both_ways("\n".join([*rows, "7,Köln", *rows]))


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("cp1252", ["Köln", "São Paulo", "Málaga", "Besançon", "Zürich"]),
        ("cp1251", ["Москва", "Уфа", "Санкт-Петербург", "Новосибирск"]),
    ],
)
def test_an_encoding_is_told_from_lines_far_apart(folder, monkeypatch, encoding, cities):
    monkeypatch.setattr(lines, "_CHUNK_BYTES", 200)
    cells = [cities[0], *["London"] * 100, *cities * 20]
    text = "id,city\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))
    folder.place("t.csv").write_bytes(text.encode(encoding))

    (result,) = folder.run(outliers("city", allowed=cities))

    assert result.value == 100


def test_the_pattern_for_days_knows_the_calendar():
    days = re.compile(next(each.surely for each in SPELLINGS if each.type == "date"))
    for year in (1900, 1996, 2000, 2023, 2024, 2100):
        written = [f"{year}-{month:02}-{day:02}" for month in range(14) for day in range(33)]
        first, last = date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal()
        real = [str(date.fromordinal(n)) for n in range(first, last + 1)]
        assert list(filter(days.fullmatch, written)) == real


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_files_first_rows_choose_the_shapes(folder, monkeypatch, kind):
    monkeypatch.setattr(statistics, "MIN_ROWS", 1000)
    rows = "SELECT n // 2 AS id, hash(n) >> 8 AS sparse, 's' || n % 5 AS s FROM range(3000) r(n)"
    folder.execute(f"COPY ({rows}) TO '{folder.place('t')}.{kind}'")
    dense, sparse, pattern = folder.run(
        duplicates("id"), duplicates("sparse"), outliers("s", allowed_regex="[1-4]")
    )
    assert [each.value for each in (dense, sparse, pattern)] == [1500, 0, 600]
    assert "BIT_COUNT" in dense.statements[0]
    assert "BIT_COUNT" not in sparse.statements[0]
    assert "GROUP BY" in pattern.statements[0]
    assert (pattern.statements == dense.statements) == (kind == "csv")


def test_totals_beside_a_dense_key_are_those_of_all_rows(folder, monkeypatch):
    monkeypatch.setattr(statistics, "MIN_ROWS", 1000)
    rows = "SELECT nullif(n, 5) AS id, n / 4 - 1 AS x, n % 2 AS odd FROM range(3000) r(n)"
    folder.execute(f"COPY ({rows}) TO '{folder.place('t.csv')}'")
    totals = [metric(function, "x") for function in ("min", "max", "sum", "avg")]
    results = folder.run(
        metric("count_distinct", "id"), *totals, metric("min", "x") | {"filter": "odd = 1"}
    )
    assert [each.value for each in results] == [2999, -1, 748.75, 1121625, 373.875, -0.75]
    assert len({sql for each in results for sql in each.statements}) == 1
