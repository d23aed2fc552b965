"""The self-test's questions: SQL on constants whose answers are known, and what relies on each.

They are written with the dialect's own methods, so they test the SQL that rules would send.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlglot import exp

from checks.base.columns import TEMPORAL, ColumnInfo, Kind, Value
from checks.base.language import gettext_noop
from checks.engines.dialect import Dialect
from checks.sql import build
from checks.sql.build import Sql

CONSTANTS, ROWS = "weir_constants", 4

# Aggregates, each with its right answer.
Questions = list[tuple[Sql, float | None]]
# By a method of the dialect, a test of its arguments: whether that call relies on the answers.
Needs = Mapping[str, Callable[..., bool]]

_UTC, _NEW_YORK = ZoneInfo("UTC"), ZoneInfo("America/New_York")
_LARGEST = 2**63 - 1
_AWKWARD = "a\\'b\\n\"%:x?"


@dataclass(frozen=True, eq=False)
class Probe:
    topic: str
    kind: Kind
    # The ROWS values of the column that it asks about.
    values: Sequence[Value | None]
    ask: Callable[[Dialect, Sql, ColumnInfo], Questions]
    needs: Needs
    # For one that takes a statement of its own: what it adds to the query on the constants.
    extend: Callable[[Dialect, exp.Select, Sql], exp.Select] | None = None
    # Whether an error is a right answer too.
    may_fail: bool = False

    def column(self, dialect: Dialect) -> ColumnInfo:
        """Its text is loose, like that of a column whose collation is not known."""
        type_name = dialect.stored_types.get(self.kind, self.kind.value).lower()
        return ColumnInfo(self.topic, self.kind, type_name, loose=self.kind is Kind.TEXT)

    def applies_to(self, dialect: Dialect) -> bool:
        has = {Kind.FLOAT: dialect.has_nan, Kind.INSTANT: dialect.has_instants}
        return has.get(self.kind, True)


def _on(kinds: set[Kind] | frozenset[Kind], *methods: str) -> Needs:
    def is_about_one(*arguments: object) -> bool:
        return any(isinstance(each, ColumnInfo) and each.kind in kinds for each in arguments)

    return dict.fromkeys(methods, is_about_one)


def _statements_with(is_such: Callable[[Sql], object]) -> Needs:
    return {"render": lambda tree: any(map(is_such, tree.walk()))}


def _literals(is_such: Callable[[str], bool]) -> Needs:
    return _statements_with(lambda node: node.is_string and is_such(node.name))


def _numbers(*values: int | str | None) -> list[Value | None]:
    return [None if each is None else Decimal(each) for each in values]


def _distinct(value: Sql) -> Sql:
    return exp.Count(this=exp.Distinct(expressions=[value]))


def _nulls(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    is_one = dialect.is_in(value, column, [Decimal(1), Decimal(5)], _UTC)
    return [
        (exp.Count(this=value), 3),
        (_distinct(value), 2),
        (build.count(build.is_null(value)), 1),
        (build.count(build.negate(is_one)), 2),
        (build.count(build.negate(build.is_true(is_one))), 3),
    ]


def _no_rows(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    found = [dialect.aggregate(function, value, column) for function in ("sum", "min", "max")]
    return [(build.count(), 0), *((each, None) for each in found)]


def _without_rows(dialect: Dialect, query: exp.Select, value: Sql) -> exp.Select:
    return query.where(build.compare(value, "<", build.number(0)))


def _orphans(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    return [(build.count(build.is_null(build.column("weir_partners", "n"))), 3)]


def _with_partners(dialect: Dialect, query: exp.Select, value: Sql) -> exp.Select:
    partners = build.subquery(dialect.one_row([build.alias(build.number(1), "n")]), "weir_partners")
    is_partner = build.compare(value, "=", build.column("weir_partners", "n"))
    return query.join(exp.Join(this=partners, side="LEFT", on=is_partner))


def _told_apart(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    return [
        (_distinct(dialect.comparable(value, column)), ROWS),
        (build.count(dialect.is_in(value, column, ["a"], _UTC)), 1),
        (build.count(dialect.is_in(value, column, ["a", "z"], _UTC)), 1),
    ]


def _text_order(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    bound = dialect.literal("a", column)
    return [(build.count(build.compare(dialect.bounded(value, column), "<", bound)), 2)]


def _lengths(total: int) -> Callable[[Dialect, Sql, ColumnInfo], Questions]:
    return lambda dialect, value, column: [
        (exp.Count(this=value), ROWS),
        (exp.Sum(this=exp.Length(this=value)), total),
    ]


def _characters(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    is_second = build.compare(build.substring(value, 2, 1), "=", build.text("x"))
    return [*_lengths(8)(dialect, value, column), (build.count(is_second), ROWS)]


def _patterns(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    text = dialect.exact_text(value, column)
    found = {"b": 3, r"^[a-z]{2}\d$": 1, "a.b": 0, "(?i)^AB": 3, r"^(x|A)B\d+$": 1}
    return [(build.count(dialect.matches(text, pattern)), n) for pattern, n in found.items()]


def _escape(topic: str, letter: str, pattern: str, count: int) -> Probe:
    """For an escape such as \\b, which only some patterns have, and some servers refuse."""

    def ask(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
        return [(build.count(dialect.matches(dialect.exact_text(value, column), pattern)), count)]

    needs = {"matches": lambda text, written: f"\\{letter}" in written.lower()}
    return Probe(topic, Kind.TEXT, ["a b", "ab", "é", "b_1"], ask, needs, may_fail=True)


def _replacing(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    replaced = dialect.replace_all(dialect.exact_text(value, column), r"\s*[0-9]+", "#")
    return [(exp.Sum(this=exp.Length(this=replaced)), 9)]


def _division(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    half = dialect.from_googlesql(exp.Div(this=value, expression=build.number(2)))
    return [(exp.Max(this=half), 3.5), (dialect.aggregate("avg", value, column), 3.25)]


def _large_numbers(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    is_listed = dialect.is_in(value, column, [Decimal(_LARGEST - 1)], _UTC)
    return [(build.count(is_listed), 1), (dialect.aggregate("min", value, column), _LARGEST - 3)]


def _large_sums(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    """A sum that comes in parts is split so that none can overflow, and is not asked for."""
    (total, _factor), *other_parts = dialect.sums(value, column)
    return [(build.count(), ROWS)] if other_parts else [(total, ROWS * _LARGEST)]


def _nan(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    is_large = build.compare(value, ">", dialect.literal(Decimal(2), column))
    return [
        (build.count(dialect.not_a_number(value, column)), 1),
        (build.count(is_large), 1 + dialect.nan_is_largest),
        (dialect.aggregate("max", value, column), math.nan),
        (dialect.aggregate("sum", value, column), math.nan),
    ]


def _days(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    bound = dialect.literal(date(2026, 2, 1), column)
    is_iso = build.compare(dialect.as_text(value), "=", build.text("2026-01-31"))
    is_later = build.compare(dialect.bounded(value, column), ">=", bound)
    return [(build.count(is_later), 2), (build.count(is_iso), 1)]


def _times(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    is_later = dialect.compare_time(value, column, ">", datetime(2026, 2, 1), _UTC)
    day = dialect.day(dialect.wall_clock(value, column, _UTC), column)
    return [(build.count(is_later), 2), (_distinct(day), 2)]


def _zones(dialect: Dialect, value: Sql, column: ColumnInfo) -> Questions:
    """In New York, the four are either side of a midnight in winter and of one in summer."""
    midnight = datetime(2026, 7, 1, tzinfo=_NEW_YORK)
    day = dialect.day(dialect.wall_clock(value, column, _NEW_YORK), column)
    first = dialect.literal(date(2026, 1, 31), replace(column, kind=Kind.DATE, type_name="date"))
    return [
        (build.count(dialect.compare_time(value, column, ">=", midnight, _NEW_YORK)), 1),
        (_distinct(day), ROWS),
        (build.count(build.compare(day, "=", first)), 1),
    ]


_EXACT_TEXT = _on({Kind.TEXT, Kind.ENUM}, "exact_text", "comparable", "is_in")
_AGGREGATES = ("aggregate", "sums")

LETTER_CASE = Probe(
    gettext_noop("letter case"), Kind.TEXT, ["a", "A", "á", "b"], _told_apart, _EXACT_TEXT
)
TRAILING_SPACES = Probe(
    gettext_noop("trailing spaces"), Kind.TEXT, ["a", "a ", "a  ", "b"], _told_apart, _EXACT_TEXT
)
PATTERNS = Probe(
    gettext_noop("patterns"),
    Kind.TEXT,
    ["ab1", "ab1\n", "a\nb", "AB12"],
    _patterns,
    {"matches": lambda *arguments: True},
)
LARGE_SUMS = Probe(
    gettext_noop("large sums"),
    Kind.INTEGER,
    _numbers(*[_LARGEST] * ROWS),
    _large_sums,
    _on({Kind.INTEGER}, "sums"),
    may_fail=True,
)
NAN = Probe(
    "NaN",
    Kind.FLOAT,
    _numbers(1, "NaN", 3, None),
    _nan,
    _on({Kind.FLOAT}, "not_a_number", "bounded", *_AGGREGATES),
)
TIMES = Probe(
    gettext_noop("times"),
    Kind.TIMESTAMP,
    [
        datetime(2026, 1, 31, 23, 59, 59, 999_000),
        *(datetime(2026, 2, 1, 0, 0, 0, microsecond) for microsecond in (0, 1000, 500_000)),
    ],
    _times,
    _on({Kind.TIMESTAMP}, "literal", "compare_time", "wall_clock"),
)
TIME_ZONES = Probe(
    gettext_noop("time zones"),
    Kind.INSTANT,
    [
        datetime(2026, month, 1, hour, minute, tzinfo=UTC)
        for month, hour, minute in [(2, 4, 59), (2, 5, 0), (7, 3, 59), (7, 4, 0)]
    ],
    _zones,
    _on({Kind.INSTANT}, "literal", "compare_time", "wall_clock"),
)
PROBES = [
    Probe(
        gettext_noop("NULLs"),
        Kind.INTEGER,
        _numbers(1, 2, 2, None),
        _nulls,
        _statements_with(
            lambda node: (
                isinstance(node, exp.Is | exp.In | exp.Coalesce | exp.Distinct)
                or (isinstance(node, exp.Count) and not isinstance(node.this, exp.Star))
            )
        ),
    ),
    Probe(
        gettext_noop("aggregates of no rows"),
        Kind.INTEGER,
        _numbers(1, 2, 3, 4),
        _no_rows,
        _statements_with(lambda node: isinstance(node, exp.Sum | exp.Avg | exp.Min | exp.Max)),
        extend=_without_rows,
    ),
    Probe(
        gettext_noop("outer joins"),
        Kind.INTEGER,
        _numbers(1, 2, 3, 4),
        _orphans,
        _statements_with(lambda node: isinstance(node, exp.Join) and node.side),
        extend=_with_partners,
    ),
    LETTER_CASE,
    TRAILING_SPACES,
    Probe(
        gettext_noop("the order of text"),
        Kind.TEXT,
        ["B", "Z", "a", "é"],
        _text_order,
        _on({Kind.TEXT}, "bounded"),
    ),
    Probe(
        gettext_noop("empty text"),
        Kind.TEXT,
        ["", "a", "b", "c"],
        _lengths(3),
        _literals(lambda text: not text),
    ),
    Probe(
        gettext_noop("backslashes"),
        Kind.TEXT,
        [_AWKWARD, "\\\\", "a", "b"],
        _lengths(len(_AWKWARD) + 4),
        _literals(lambda text: "\\" in text or not text.isprintable()),
    ),
    Probe(
        gettext_noop("characters beyond ASCII"),
        Kind.TEXT,
        ["éx", "金x", "ßx", "ax"],
        _characters,
        _statements_with(
            lambda node: (
                isinstance(node, exp.Length | exp.Substring)
                or (node.is_string and not node.name.isascii())
            )
        ),
    ),
    PATTERNS,
    _escape(gettext_noop("word edges in patterns"), "b", r"\bb", 2),
    _escape(gettext_noop("letters in patterns"), "w", r"^\w+$", 2),
    Probe(
        gettext_noop("replacing by pattern"),
        Kind.TEXT,
        ["a12b345", "a  1", "77", "bc"],
        _replacing,
        {"replace_all": lambda *arguments: True},
    ),
    Probe(
        gettext_noop("division"),
        Kind.INTEGER,
        _numbers(1, 2, 3, 7),
        _division,
        {
            "from_googlesql": lambda node: isinstance(node, exp.Div | exp.SafeDivide | exp.Avg),
            "aggregate": lambda function, *rest: function == "avg",
        },
    ),
    Probe(
        gettext_noop("large numbers"),
        Kind.INTEGER,
        _numbers(*range(_LARGEST - 3, _LARGEST + 1)),
        _large_numbers,
        _on({Kind.INTEGER}, "literal", "comparable", *_AGGREGATES),
    ),
    LARGE_SUMS,
    NAN,
    Probe(
        gettext_noop("dates"),
        Kind.DATE,
        [date(1999, 12, 31), date(2026, 1, 31), date(2026, 2, 1), date(2026, 10, 1)],
        _days,
        _on(TEMPORAL, "literal", "wall_clock"),
    ),
    TIMES,
    TIME_ZONES,
]
