"""Settling the types of text columns over all rows.

A sample proposes spellings, and DuckDB looks through every row for a value that refutes them. So a
clean file takes one pass, and a column of words none.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress, product

from sqlglot import exp

from checks.engines.connection import Row
from checks.engines.file_format import FileFormat, TypeName
from checks.engines.files import sql
from checks.engines.files.text.lines import TextTable
from checks.engines.files.text.spellings import (
    AS_TEXT,
    NULL_WORDS,
    SPACES,
    SPELLINGS,
    Spelling,
    trimmed,
)
from checks.sql import build
from checks.sql.build import Sql

_SAMPLE_ROWS = 300
_FEW_TRIALS = 100
_ROWS_FOR_EACH_TRIAL = 20
_AGGREGATES = ("min", "any_value", "max", "max", "max")
_AMOUNT = re.compile(r"\W{0,3}\d[\d\s.,:/+TZ-]*(\W{1,2}| \w{1,3})?")


@dataclass(frozen=True)
class Digits:
    """The most that any number of a column has."""

    whole: int
    scale: int
    significant: int

    @property
    def type_name(self) -> str | None:
        """None if no type can hold the numbers without rounding."""
        if self.scale == 0:
            return "BIGINT" if self.whole <= 18 else "HUGEINT" if self.whole <= 38 else None
        # So many places come from printing doubles, and as decimals would overflow in a product.
        if self.scale > 12 and self.whole <= 15 and self.significant <= 17:
            return "DOUBLE"
        width = 18 if self.whole + self.scale <= 18 else 38
        return f"DECIMAL({width},{self.scale})" if self.whole + self.scale <= width else None


@dataclass(eq=False)
class TextColumn:
    name: str
    declared: TypeName | None
    # The spellings that no value has refuted yet.
    candidates: list[Spelling]
    sample: list[str] = field(default_factory=list)
    # The value that refuted the last of them.
    misfit: str | None = None
    is_blank: bool = False
    # Those that fit every row.
    proven: dict[Spelling, Digits] = field(default_factory=dict)

    @property
    def contenders(self) -> list[Spelling]:
        """The likeliest spelling, and the likeliest of each that would read it otherwise."""
        if not self.candidates or not self.candidates[0].assumes:
            return self.candidates[:1]
        option = self.candidates[0].assumes[0]
        rivals: dict[str, Spelling] = {}
        for spelling in self.candidates:
            if spelling.assumes and spelling.assumes[0] == option:
                rivals.setdefault(spelling.assumes[1], spelling)
        return list(rivals.values())

    @property
    def is_mostly_figures(self) -> bool:
        figures = sum(1 for value in self.sample if _AMOUNT.fullmatch(value.strip(SPACES)))
        return 2 * figures >= len(self.sample) > 0

    def observe(self, value: str) -> None:
        self.sample.append(value)
        if self.candidates:
            self.candidates = [each for each in self.candidates if each.regex.fullmatch(value)]
            self.misfit = value


Trial = tuple[TextColumn, Spelling]


def survey(
    relation: Sql,
    names: Sequence[str],
    declared: dict[str, TypeName],
    options: FileFormat,
    fetch: sql.Fetch,
    prove: Callable[[Sequence[TextColumn]], bool],
) -> tuple[list[TextColumn], int]:
    """The columns with their spellings proven, and the number of rows that hold nothing.

    `prove` is a quicker way, which says whether it has found all in order.
    """
    columns = [TextColumn(n, declared.get(n), _allowed(declared.get(n), options)) for n in names]
    sample = fetch(build.select(map(sql.column, names), relation).limit(_SAMPLE_ROWS))
    for n, column in enumerate(columns):
        for value in dict.fromkeys(row[n] for row in sample):
            if value is not None and value.strip(SPACES) not in NULL_WORDS:
                column.observe(value)
    if not options.null_values and prove(columns):
        return columns, 0
    # Counting blank rows also makes DuckDB parse every value, so a broken file fails here.
    blank_rows = _try_spellings(relation, columns, is_blank(names), fetch)
    while any(each not in column.proven for column in columns for each in column.contenders):
        _try_spellings(relation, columns, exp.false(), fetch)
    if unseen := [column for column in columns if not column.sample]:
        counts = [build.call("count", sql.column(column.name)) for column in unseen]
        for column, values in zip(unseen, fetch(build.select(counts, relation))[0], strict=True):
            column.is_blank = not values
    return columns, blank_rows


def keep_json_strings(
    columns: Sequence[TextColumn], tables: Sequence[TextTable], fetch: sql.Fetch
) -> None:
    """As numbers, "1.10" and "1.1" would be equal. Plain whole numbers lose nothing."""
    strings = [
        column
        for column in columns
        if column.sample and not column.declared and column.candidates
        if column.candidates[0].type == "number" and column.candidates[0].type_name != "BIGINT"
        if any(column.name.lower() in table.json_types for table in tables)
    ]
    numbers = list(map(build.text, ("DOUBLE", "BIGINT", "UBIGINT", "HUGEINT")))
    for is_sample, table in product((True, False), tables):
        if asked := [column for column in strings if column.name.lower() in table.json_types]:
            rows = build.select([exp.Star()], table.relation)
            rows = rows.limit(_SAMPLE_ROWS) if is_sample else rows
            counts = [
                build.count(build.is_in(table.json_types[c.name.lower()], numbers)) for c in asked
            ]
            (found,) = fetch(build.select(counts, build.subquery(rows, "objects")))
            numeric = set(compress(asked, found))
            strings = [column for column in strings if column not in numeric]
    for column in strings:
        column.candidates = [AS_TEXT]


def is_blank(names: Sequence[str]) -> Sql:
    first = build.call("coalesce", *map(sql.column, names), build.text(""))
    joined = build.call("concat", *map(sql.column, names))
    # Most rows are told by their first value, which saves joining the rest.
    starts_blank = build.compare(first, "<", build.text("!"))
    return build.when(
        starts_blank, build.compare(trimmed(joined), "=", build.text("")), exp.false()
    )


def _allowed(declared: TypeName | None, options: FileFormat) -> list[Spelling]:
    return [
        each
        for each in SPELLINGS
        if (each.type == declared if declared else not each.on_request)
        if not each.assumes or getattr(options, each.assumes[0]) in (None, each.assumes[1])
    ]


def _try_spellings(relation: Sql, columns: list[TextColumn], marked: Sql, fetch: sql.Fetch) -> int:
    """In one pass, which also counts the rows that are marked."""
    trials = [(c, each) for c in columns for each in c.contenders if each not in c.proven]
    run = _unpivoted if _is_wide(relation, len(trials), fetch) else _side_by_side
    counted, found = run(relation, trials, marked, fetch)
    for (column, spelling), (misfit, example, *digits) in zip(trials, found, strict=True):
        if misfit is not None:
            column.candidates = [each for each in column.candidates if each is not spelling]
            column.misfit = misfit
            column.observe(misfit)
            continue
        column.proven[spelling] = Digits(*(count or 0 for count in digits))
        if example is not None and not column.sample:
            column.observe(example)
    return counted


def _is_wide(relation: Sql, trials: int, fetch: sql.Fetch) -> bool:
    """DuckDB's time to plan grows with the square of a query's items. Only many rows repay it."""
    if trials <= _FEW_TRIALS:
        return False
    enough = _ROWS_FOR_EACH_TRIAL * trials
    first = build.subquery(
        build.select([build.number(1)], relation).limit(enough, copy=False), "first"
    )
    return bool(fetch(build.select([build.count()], first))[0][0] < enough)


def _side_by_side(
    relation: Sql, trials: Sequence[Trial], marked: Sql, fetch: sql.Fetch
) -> tuple[int, list[Row]]:
    items: list[Sql] = []
    for column, spelling in trials:
        items += map(build.call, _AGGREGATES, _trial(sql.column(column.name), spelling))
    ((counted, *found),) = fetch(build.select([build.count(marked), *items], relation))
    step = len(_AGGREGATES)
    return counted, [tuple(found[n : n + step]) for n in range(0, len(found), step)]


def _unpivoted(
    relation: Sql, trials: Sequence[Trial], marked: Sql, fetch: sql.Fetch
) -> tuple[int, list[Row]]:
    """The same from one row for each value, so that each spelling is written only once."""
    spellings = list(dict.fromkeys(spelling for _column, spelling in trials))
    lists = {
        "trial": build.call("range", build.number(len(trials))),
        "spelling": exp.convert([spellings.index(spelling) for _column, spelling in trials]),
        "value": exp.Array(expressions=[sql.column(column.name) for column, _spelling in trials]),
    }
    spread = [build.alias(build.call("unnest", each), name) for name, each in lists.items()]
    values = build.select([*spread, build.alias(marked, "marked")], relation)
    is_spelt = [
        build.compare(sql.column("spelling"), "=", build.number(n)) for n in range(len(spellings))
    ]
    ways = zip(*(_trial(sql.column("value"), spelling) for spelling in spellings), strict=True)
    items = []
    for function, way in zip(_AGGREGATES, ways, strict=True):
        ifs = [exp.If(this=test, true=value) for test, value in zip(is_spelt, way, strict=True)]
        items.append(build.call(function, exp.Case(ifs=ifs)))
    trial = sql.column("trial")
    found = fetch(
        build.select(
            [trial, build.count(sql.column("marked")), *items],
            build.subquery(values, "spread"),
            group=[trial],
        ).order_by(trial, copy=False)
    )
    if not found:
        return 0, [(None,) * len(_AGGREGATES)] * len(trials)
    return found[0][1], [row[2:] for row in found]


def _trial(written: Sql, spelling: Spelling) -> list[Sql]:
    """For `_AGGREGATES`: the value if it refutes the spelling, if it fits it, and its digits."""
    fits = build.call("regexp_full_match", written, build.text(spelling.full_pattern))
    value = spelling.value(written)
    if spelling.type != "number":  # A pattern lets 31 February through.
        fits = build.both(
            fits, build.negate(build.is_null(sql.try_cast(value, spelling.type_name)))
        )
    misfit = build.when(fits, exp.Null(), AS_TEXT.value(written))
    found = [misfit, build.when(fits, written)]
    if spelling.type_name:
        return [*found, exp.Null(), exp.Null(), exp.Null()]
    length, point = build.call("strlen", value), build.call("strpos", value, build.text("."))
    has_point = build.compare(point, ">", build.number(0))
    whole = build.when(has_point, exp.Sub(this=point, expression=build.number(1)), length)
    scale = build.when(has_point, exp.Sub(this=length, expression=point))
    is_long = build.compare(length, ">", build.number(17))
    significant = build.when(is_long, build.call("strlen", sql.replace(value, r"^[-0.]+|\.", "")))
    return [*found, whole, scale, significant]
