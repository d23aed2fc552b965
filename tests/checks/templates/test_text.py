"""Blanks, lengths and formats."""

import ipaddress
import itertools
from contextlib import suppress
from datetime import date
from fractions import Fraction
from typing import get_args

import pytest

from checks.base.errors import InputError
from checks.sql.formats import Format, pattern_of
from checks.sql.regex import compile_re2
from tests.support.rules import metric, nulls, outliers
from tests.support.warehouses import checks_of

# For each format, what is in it and then what is not.
EXAMPLES = {
    "email": (
        ["ann@a.example", "a+b@例.cn"],
        ["ann@", "a b@c.de", "a@b", "a@b..c", "a@b.c\n"],
    ),
    "uuid": (["123e4567-E89B-12d3-a456-426614174000"], ["123e4567e89b12d3a456426614174000"]),
    "url": (["https://a.example/b?c#d", "HTTP://a"], ["ftp://a", "https://", "http://a b"]),
    "ipv4": (["0.10.199.255"], ["1.2.3.256", "1.2.3", "01.2.3.4"]),
    "ipv6": (["::", "fe80::1", "::ffff:1.2.3.4", "1:2:3:4:5:6:7:8"], ["1::2::3", "1:2:3"]),
    "phone": (["+86 138-0013-8000", "(020) 555.0199"], ["12345", "call 5550199", "5550199-"]),
    "integer": (["-12", "+007"], ["1.0", "1 ", "", "١٢"]),
    "decimal": (["-12", "1.5", ".5"], ["1,5", ".", "1e3"]),
    "date": (["2024-02-29"], ["2026-02-29", "2026-1-31", "31/01/2026"]),
    "time": (["13:05", "23:59:59.250"], ["24:00", "1:05"]),
    "timestamp": (["2026-01-31T13:05:00Z", "2026-01-31 13:05+08:00"], ["2026-01-31"]),
}


@pytest.mark.core
def test_every_format_means_the_same_on_every_engine(warehouse):
    assert set(EXAMPLES) == set(get_args(Format))
    rows = [
        [name, is_bad, text]
        for name, both in EXAMPLES.items()
        for is_bad, texts in enumerate(both)
        for text in texts
    ]
    warehouse.create({"f": "text", "bad": "bigint", "s": "text"}, rows)
    rules = [
        outliers("s", format=name, filter=f"f = '{name}' AND bad = {is_bad}")
        for name in EXAMPLES
        for is_bad in (0, 1)
    ]
    assert warehouse.values(*rules) == [
        n for _good, bad in EXAMPLES.values() for n in (0, len(bad))
    ]


def accepts(read, text):
    with suppress(ValueError):
        return read(text) is not None
    return False


def test_dates_and_addresses_agree_with_pythons():
    years = (1900, 1996, 2000, 2023, 2024, 2100)
    days = [f"{y}-{m:02}-{d:02}" for y in years for m in range(14) for d in range(33)]
    groups = (each for size in range(1, 10) for each in itertools.product(["", "a1"], repeat=size))
    addresses = [":".join(each) + end for each in groups for end in ("", ":1.2.3.4")]
    tried = [("date", date.fromisoformat, days), ("ipv6", ipaddress.IPv6Address, addresses)]
    for name, read, texts in tried:
        pattern = compile_re2(pattern_of(name))
        assert [text for text in texts if bool(pattern.search(text)) != accepts(read, text)] == []


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("email", ["a", "@", ".", "b.c", "\n"]),
        ("url", ["http", "S", "://", "/", "a", " "]),
        ("integer", "1+-.a"),
        ("decimal", "1+-.a"),
    ],
)
def test_plain_sqlite_lists_the_rows_that_the_pattern_refuses(warehouse, name, pieces):
    texts = {"".join(each) for each in itertools.product([*pieces, ""], repeat=5)}
    warehouse.create({"s": "text"}, texts)
    pattern = compile_re2(pattern_of(name))
    listed = warehouse.failing_rows(warehouse.one(outliers("s", format=name)))
    assert texts - {text for (text,) in listed} == set(filter(pattern.search, texts)) != set()


@pytest.mark.core
def test_lengths_count_characters_and_trailing_spaces(warehouse):
    warehouse.create({"s": "text"}, ["", "数据", "ab ", "abcdef", None])
    assert warehouse.values(
        outliers("s", min_length=3),
        outliers("s", min_length=2, max_length=3, ignore_nulls=True),
        outliers("s", max_length=0, ignore_nulls=True),
        *(metric(f"{each}_length", "s") for each in ("min", "max", "avg")),
    ) == [3, 2, 3, 0, 6, Fraction(11, 4)]


@pytest.mark.core
def test_trim_takes_white_space_off_both_ends_and_nothing_else(warehouse):
    texts = ["", " \t\r\n", "\tn/a ", "n /a", "N/A", "tn/at", None]
    warehouse.create({"s": "text", "n": "bigint"}, [[text, 1] for text in texts])
    listed = ["", "n/a "]
    trimmed, plain = warehouse.run(
        nulls("s", "n", null_values=listed, trim=True), nulls("s", null_values=listed)
    )
    assert (trimmed.value, len(warehouse.failing_rows(trimmed)), plain.value) == (3, 3, 1)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"format": "mail"}, "should be 'email'"),
        ({"format": "email", "max_length": 0}, "exactly one"),
        ({"min_length": 3, "max_length": 2}, "less than min_length"),
        ({"min_length": -1}, "greater than or equal to 0"),
    ],
)
def test_a_test_that_cannot_be_meant_is_refused(keys, problem):
    with pytest.raises(InputError, match=problem):
        checks_of(outliers("s", **keys))
