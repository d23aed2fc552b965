"""A file as people save it reads like a clean one, or the message says what is in the way."""

import gzip
from datetime import date, datetime
from decimal import Decimal

import pytest

from checks.base.errors import CheckError
from tests.support.rules import metric, nulls, outliers, row_count

CLEAN = "id,city,amount,day\n1,Köln,1234.5,2026-01-17\n2,Zürich,-0.25,2026-02-03\n"
ROWS = [
    ("id", "city", "amount", "day"),
    (1, "Köln", Decimal("1234.5"), date(2026, 1, 17)),
    (2, "Zürich", Decimal("-0.25"), date(2026, 2, 3)),
]
SAVED_AS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "title": "Orders of 2026\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n2", "\n\n,,,\n2") + "\n\n",
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "german": "id;city;amount;day\n1;Köln;1.234,5;17.01.2026\n2;Zürich;-0,25;03.02.2026\n",
    "american": 'id,city,amount,day\n1,Köln,"1,234.5",1/17/2026\n2,Zürich,(0.25),2/3/2026\n',
    "month names": CLEAN.replace("2026-01-17", "17 Jan 2026").replace("2026-02-03", "3 Feb 2026"),
}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(folder, saved):
    folder.write("t.csv", SAVED_AS[saved])
    assert folder.read("t.csv") == ROWS


def test_gzip_json_and_workbooks_read_the_same(folder):
    one = '{"id": 1, "city": "Köln", "amount": 1234.5, "day": "2026-01-17"}'
    two = '{"id": 2, "city": "Zürich", "amount": -0.25, "day": "2026-02-03"}'
    folder.write("t.csv.gz", gzip.compress(CLEAN.encode()))
    folder.write("t.jsonl", f"\ufeff{one}\n\n{two}\n")
    folder.write("t.json", f"[{one},\n{two}]")
    folder.write_workbook("t.xlsx", orders=[["Orders"], [], *ROWS])
    for name in ("t.csv.gz", "t.jsonl", "t.json", "t.xlsx"):
        assert folder.read(name) == ROWS, name


@pytest.mark.parametrize(("word", "encoding"), [("Köln", "cp1252"), ("Москва", "cp1251")])
def test_one_word_that_fits_two_encodings_is_not_guessed_at(folder, word, encoding):
    folder.write("t.csv", f"id,city,total,day\n17,{word},12.5,2026-01-01\n".encode(encoding))
    rule = outliers("city", allowed=[word])
    assert "too few special letters" in folder.one(rule, table="t.csv").message
    assert folder.values(rule, table="t.csv", format={"encoding": encoding}) == [0]


def test_gbk_text_is_recognised(folder):
    folder.write("t.csv", "编号,城市\n1,北京市朝阳区\n2,上海市浦东新区\n".encode("gbk"))
    assert folder.read("t.csv") == [("编号", "城市"), (1, "北京市朝阳区"), (2, "上海市浦东新区")]


@pytest.mark.parametrize(
    ("written", "options", "values"),
    [
        (["01234", "80331"], {}, ["01234", "80331"]),
        (["NA", "DE"], {}, ["NA", "DE"]),
        (["NA", "DE"], {"null_values": ["NA"]}, [None, "DE"]),
        (["1", "NA", "-", "n/a"], {}, [1, None, None, None]),
        (["1.5", "-"], {}, [Decimal("1.5"), None]),
        (["2026-01-02", "N/A"], {}, [date(2026, 1, 2), None]),
        (["true", "NULL"], {}, [True, None]),
        (["0", "1e-05", "inf"], {}, [0, 1e-05, float("inf")]),
        (["+4912345", "+8613800138000"], {}, ["+4912345", "+8613800138000"]),
        (["+1", "-2"], {}, [1, -2]),
        (["#1", "b"], {}, ["#1", "b"]),
        (["9" * 30], {}, [int("9" * 30)]),
        (["2026-02-31"], {}, ["2026-02-31"]),
        (["01/02/24"], {"date_order": "dmy"}, [date(2024, 2, 1)]),
        (["1/13/2026 1:05 PM"], {}, [datetime(2026, 1, 13, 13, 5)]),
        (["46027"], {"types": {"v": "date"}}, [date(2026, 1, 5)]),
        (["007"], {"types": {"v": "number"}}, [7]),
        (["7"], {"types": {"v": "text"}}, ["7"]),
        (['"$1,200.50"', "-$3", "($4)", "$(5)"], {"types": {"v": "number"}}, [1200.5, -3, -4, -5]),
    ],
)
def test_no_value_is_changed(folder, written, options, values):
    folder.write("t.csv", "k,v\n" + "".join(f"a,{value}\n" for value in written))
    assert [row[1] for row in folder.read("t.csv", **options)[1:]] == values


def test_types_are_settled_over_all_rows(folder):
    folder.write("t.csv", "n,code\n" + "1,1\n" * 30_000 + "1.7,x\n")
    total, kinds = folder.values(metric("sum", "n"), metric("count_distinct", "code"))
    assert (total * 10, kinds) == (300_017, 2)


def test_a_line_break_in_a_first_cell_survives(folder):
    folder.write_workbook("t.xlsx", s=[["k", "v"], [1, "a\nb"], [2, "c"]])
    assert folder.read("t.xlsx")[1:] == [(1, "a\nb"), (2, "c")]


@pytest.mark.parametrize(
    ("content", "says", "options", "rows"),
    [
        ("a,b\n1,2\n3\n", "Line 3 .*short_rows", {"short_rows": "pad"}, [(1, 2), (3, None)]),
        ("a,b\nx,2\nTotal,2\n", "footer_rows", {"footer_rows": 1}, [("x", 2)]),
        ("1,2\n3,4\n", "header_row", {"header_row": 0}, [(1, 2), (3, 4)]),
        ("a;b\nx;1.234\n", "line 2 .* «1.234».* decimal", {"decimal": ","}, [("x", 1234)]),
        ("a\n01/02/2024\n", "line 2 .* date_order", {"date_order": "mdy"}, [(date(2024, 1, 2),)]),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(folder, content, says, options, rows):
    folder.write("t.csv", content)
    with pytest.raises(CheckError, match=says):
        folder.read("t.csv")
    assert folder.read("t.csv", **options)[1:] == rows


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n1,2\n3,4,5\n", "Line 3 of t.csv has 3 values"),
        ("t.csv", 'a,b\n1,2\n3,"open\n', "Line 3 of t.csv has a quote"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        ("t.jsonl", '{"a": 1}\n{"a": \n{"a": 3}\n', "Line 2 of t.jsonl"),
        ("t.jsonl", '{"a": 1, "a": 2}\n', "a key twice"),
        ("t.xlsx", "a,b\n", "not an xlsx workbook"),
        ("t.parquet", "a,b\n", "t.parquet"),
    ],
)
def test_a_broken_file_is_an_error_that_names_the_place(folder, name, content, says):
    folder.write(name, content)
    result = folder.one(row_count(), table=name)
    assert result.status == "error"
    assert says in result.message
    assert str(folder.path) not in result.message


def test_a_workbook_with_several_sheets_needs_one_named(folder):
    folder.write_workbook("t.xlsx", notes=[["Read me"]], orders=ROWS)
    assert "notes, orders" in folder.one(row_count()).message
    assert folder.values(row_count(), format={"sheet": "orders"}) == [2]


def test_a_stray_word_fails_only_the_rules_that_need_a_number(folder):
    folder.write("t.csv", "id,amount\n1,9\n2,10\n3,#DIV/0!\n")
    needing = [metric("sum", "amount"), outliers("amount", max=9), row_count(filter="amount > 9")]
    *messages, rows = folder.values(*needing, row_count())
    assert all("line 4 of t.csv, amount holds «#DIV/0!»" in message for message in messages)
    assert rows == 3


def test_a_file_with_only_a_header_has_no_data(folder):
    folder.write("t.csv", "id,amount,day\n")
    rules = [
        metric("sum", "amount"),
        metric("avg", "amount"),
        outliers("amount", min=0),
        outliers("id", allowed_regex="x"),
        nulls("id", filter="amount > 5 and id <> 'x'"),
        {"template": "freshness", "column": "day", "alarm": "value > 5"},
    ]
    assert [
        (each.status, each.message) for each in folder.run(*rules) if each.status != "no_data"
    ] == []


def test_a_key_that_only_a_late_row_has_is_a_column(folder):
    folder.write("t.jsonl", '{"a": 1}\n' * 30_000 + '{"a": 1, "b/c": "x"}\n')
    assert folder.values(nulls("b/c")) == [30_000]
