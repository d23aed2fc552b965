"""Every type of each engine, with values for it and what those mean in plain Python."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction
from ipaddress import ip_address
from uuid import UUID
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/New_York")


@dataclass(frozen=True)
class Sample:
    # As it is inserted. Text that starts with = is SQL.
    stored: object
    # As a rule's list or bound has it.
    written: str
    # Equal for equal values, and in their order if they have one.
    value: object
    number: Fraction | None = None
    moment: datetime | None = None


@dataclass(frozen=True)
class ColumnType:
    # Its name on each engine that has it.
    names: dict[str, str]
    samples: list[Sample]
    is_ordered: bool = True
    can_be_listed: bool = True
    # Whether lists and keys go by the stored text, though bounds go by what it means.
    is_text: bool = False


def on(everywhere=None, /, **engines):
    kinds = ["duckdb", "sqlite", "postgresql", "mysql", "hive", "trino", "clickhouse"]
    names = dict.fromkeys(kinds, everywhere) | engines
    if everywhere:  # The generic engine knows only the types that most servers have.
        names |= {
            f"generic-{kind}": names[kind] for kind in ("postgresql", "mysql", "trino")
        } | engines
    return {engine: name for engine, name in names.items() if name}


def plain(*texts, read=str):
    return [Sample(text, text, read(text)) for text in texts]


def numbers(*texts):
    return [Sample(text, text, Fraction(text), Fraction(text)) for text in texts]


def moment(text):
    found = datetime.fromisoformat(text)
    return found if found.tzinfo else found.replace(tzinfo=ZONE)


def times(*texts, stored=str):
    return [Sample(stored(text), text, moment(text), moment=moment(text)) for text in texts]


def counted(units, stored=int):
    def since_1970(text):
        return (moment(text) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(seconds=1) * units

    return [
        Sample(stored(n), text, n, Fraction(n), moment(text))
        for text, n in zip(CLOCKS, map(since_1970, CLOCKS), strict=True)
    ]


def digits(layout, texts, stored=int):
    found = [int(f"{moment(text):{layout}}") for text in texts]
    return [
        Sample(stored(n), text, n, Fraction(n), moment(text))
        for text, n in zip(texts, found, strict=True)
    ]


def durations(**seconds):
    return [
        Sample(stored, written, length, Fraction(length))
        for length, stored, written in seconds.values()
    ]


def nested(*pairs):
    return [Sample(stored, written, written) for stored, written in pairs]


TEXT = on("text")
DAYS = ["2025-11-01", "2025-11-03", "2026-01-30", "2026-01-31", "2026-02-01"]
CLOCKS = [
    "2025-11-02 00:00:00",
    "2025-11-02 23:59:59",
    "2026-01-30 23:59:59",
    "2026-01-31 00:00:00",
    "2026-01-31 23:00:00",
    "2026-02-01 00:00:00",
]
OFFSETS = [
    "2025-11-02T23:30:00-05:00",
    "2026-01-31T04:59:59.999999Z",
    "2026-01-31T10:30:00+05:30",
    "2026-01-30 22:00-0830",
    "2026-02-01T13:00:00+09",
    "2026-02-01 05:00:00.5+00:00",
]
INSTANTS = [f"{clock}+00:00" for clock in CLOCKS]
UUIDS = [f"{n}a0b0c0d-0000-4000-8000-00000000000a" for n in (0, 1, 2)]
ADDRESSES = ["192.0.2.2", "192.0.2.30", "192.0.2.100"]
BYTES = ["", "00ff", "61", "6162"]
LISTS = ["[]", "[1]", "[1, 2]", "[2, 1]"]

TYPES = {
    "smallint": ColumnType(on("smallint"), numbers("-5", "0", "20", "100")),
    "bigint": ColumnType(on("bigint"), numbers("-7", "9", "20", "3000")),
    "huge": ColumnType(on("bigint"), numbers(str(2**63 - 1), str(2**63 - 2), str(1 - 2**63))),
    "unsigned": ColumnType(
        on(duckdb="ubigint", mysql="bigint unsigned", clickhouse="UInt64"),
        numbers("3", str(2**64 - 1), str(2**64 - 2)),
    ),
    "hugeint": ColumnType(
        on(duckdb="uhugeint", clickhouse="UInt128", trino="decimal(38,0)"),
        numbers("3", str(2**100), str(2**100 + 1)),
    ),
    "decimal": ColumnType(on("decimal(9,2)"), numbers("-0.25", "9.50", "10.00", "100.75")),
    "double": ColumnType(on("double"), numbers("-0.25", "9.5", "10", "100.75")),
    "real": ColumnType(on("float", postgresql="real"), numbers("0.25", "9.5", "10")),
    "money": ColumnType(on(postgresql="money"), numbers("-1.25", "5", "20", "3000.50")),
    "oid": ColumnType(on(postgresql="oid"), numbers("5", "20", "100")),
    "domain": ColumnType(on(postgresql="small_amount"), numbers("5", "20", "100")),
    "year": ColumnType(on(mysql="year"), numbers("1999", "2000", "2026")),
    "bits": ColumnType(
        on(mysql="bit(8)"), [Sample(n, str(n), n, Fraction(n)) for n in (5, 20, 100)]
    ),
    "boolean": ColumnType(
        on("boolean", mysql=None), [Sample(False, "false", False), Sample(True, "true", True)]
    ),
    "truth_words": ColumnType(
        on(sqlite="boolean"),
        [
            Sample(word, str(truth), truth)
            for word, truth in [("TRUE", True), ("f", False), (1, True)]
        ],
    ),
    "words": ColumnType(TEXT, plain("B", "a", "a10", "a9", "é")),
    "padded": ColumnType(on("char(5)", clickhouse="FixedString(5)"), plain("a", "ab", "b")),
    "name": ColumnType(on(postgresql="name"), plain("B", "a", "ab")),
    "text_numbers": ColumnType(
        TEXT, numbers("-3", "5", "20", "020", "100.5", "1e3", "9007199254740993"), is_text=True
    ),
    "date": ColumnType(on("date"), times(*DAYS)),
    "timestamp": ColumnType(
        on("timestamp", clickhouse=None), times(*CLOCKS, "2026-01-31 00:00:00.000001")
    ),
    "instant": ColumnType(
        on("timestamptz", sqlite="datetime", hive=None, **{"generic-mysql": None}), times(*INSTANTS)
    ),
    "short_instant": ColumnType(on(clickhouse="DateTime"), times(*INSTANTS)),
    "short_date": ColumnType(on(clickhouse="Date"), times(*DAYS)),
    "few_words": ColumnType(
        on(clickhouse="LowCardinality(Nullable(String))"), plain("B", "a", "é")
    ),
    "nanoseconds": ColumnType(on(duckdb="timestamp_ns", trino="timestamp(9)"), times(*CLOCKS)),
    "zoned_nanoseconds": ColumnType(
        on(
            duckdb="timestamptz_ns", trino="timestamp(9) with time zone", clickhouse="DateTime64(9)"
        ),
        times(*INSTANTS),
    ),
    "far_dates": ColumnType(on("date"), times("0001-01-01", "2026-01-31", "9999-12-31")),
    "far_times": ColumnType(
        on("timestamp", clickhouse=None),
        times("0001-01-01 00:00:00", CLOCKS[3], "9999-12-31 23:59:59"),
    ),
    "far_instants": ColumnType(
        on(postgresql="timestamptz", duckdb="timestamptz"),
        times("0001-01-01 00:00:00+09:00", INSTANTS[4], "9999-12-31 23:59:59-05:00"),
    ),
    "infinite": ColumnType(
        on(postgresql="date", duckdb="date"),
        [
            Sample("-infinity", "-infinity", date.min),
            *(Sample(day, day, date.fromisoformat(day), moment=moment(day)) for day in DAYS),
            Sample("infinity", "infinity", date.max),
        ],
    ),
    "stored_milliseconds": ColumnType(
        on(sqlite="datetime"),
        [
            Sample(each.stored, each.written, each.moment, None, each.moment)
            for each in counted(1000)
        ],
    ),
    "text_dates": ColumnType(TEXT, times(*DAYS), is_text=True),
    "text_slashes": ColumnType(
        TEXT, times(*DAYS, stored=lambda day: day.replace("-", "/")), is_text=True
    ),
    "text_times": ColumnType(
        TEXT, times(*CLOCKS, "2026-01-31T00:00", "2026-01-31T12:00:00.25"), is_text=True
    ),
    "text_offsets": ColumnType(TEXT, times(*OFFSETS), is_text=True),
    "text_mixed": ColumnType(TEXT, times(*OFFSETS, *CLOCKS, DAYS[3]), is_text=True),
    "text_digits": ColumnType(TEXT, digits("%Y%m%d", DAYS, str), is_text=True),
    "text_seconds": ColumnType(TEXT, counted(1, str), is_text=True),
    "digit_days": ColumnType(on("int"), digits("%Y%m%d", DAYS), is_text=True),
    "digit_hours": ColumnType(
        on("bigint"), digits("%Y%m%d%H", [c for c in CLOCKS if "59" not in c]), is_text=True
    ),
    "digit_seconds": ColumnType(on("bigint"), digits("%Y%m%d%H%M%S", CLOCKS), is_text=True),
    "seconds": ColumnType(on("int"), counted(1), is_text=True),
    "float_seconds": ColumnType(on("double"), counted(1), is_text=True),
    "milliseconds": ColumnType(on("bigint"), counted(10**3), is_text=True),
    "counted_nanoseconds": ColumnType(on("bigint"), counted(10**9), is_text=True),
    "time": ColumnType(
        on("time", hive=None, clickhouse=None),
        plain("08:00:00", "09:30:00", "23:59:59", read=time.fromisoformat),
    ),
    "long_time": ColumnType(
        on(mysql="time"),
        plain("-01:00:00", "08:00:00", "30:00:00", "100:00:00", read=lambda text: int(text[:-6])),
    ),
    "interval": ColumnType(
        on(postgresql="interval", duckdb="interval"),
        durations(
            a=(-60, "-1 minute", "-1 min"),
            b=(5400, "90 minutes", "01:30:00"),
            c=(86400, "1 day", "24h"),
            d=(86400, "24 hours", "1 day"),
            e=(864000, "10 days", "1 week 3 days"),
        ),
    ),
    "uuid": ColumnType(
        on("uuid", sqlite=None, hive=None, clickhouse="UUID"),
        [Sample(each, each.upper(), UUID(each)) for each in UUIDS],
    ),
    "inet": ColumnType(
        on(postgresql="inet", mysql="inet4", clickhouse="IPv4"), plain(*ADDRESSES, read=ip_address)
    ),
    "cidr": ColumnType(on(postgresql="cidr"), plain(*ADDRESSES, read=ip_address)),
    "enum": ColumnType(
        on(
            postgresql="size",
            duckdb="enum('small', 'large')",
            mysql="enum('small', 'large')",
            clickhouse="Enum8('small', 'large')",
        ),
        plain("small", "large"),
        is_ordered=False,
    ),
    "bytes": ColumnType(
        on(duckdb="blob", mysql="varbinary(9)", hive="binary"),
        nested(*((f"=unhex('{each}')", each) for each in BYTES)),
        is_ordered=False,
    ),
    "varbinary": ColumnType(
        on(trino="varbinary"), nested(*((f"=x'{each}'", each) for each in BYTES)), is_ordered=False
    ),
    "trino_array": ColumnType(
        on(trino="array(integer)"),
        nested(*((f"=ARRAY{each}", each) for each in LISTS)),
        is_ordered=False,
    ),
    "blob": ColumnType(
        on(sqlite="blob"), nested(*((f"=x'{each}'", each) for each in BYTES)), is_ordered=False
    ),
    "bytea": ColumnType(
        on(postgresql="bytea"), nested(*((f"\\x{each}",) * 2 for each in BYTES)), is_ordered=False
    ),
    "json": ColumnType(
        on(postgresql="json", duckdb="json", trino="json"),
        nested(
            ('{"a": 1, "b": 2}', '{"a":1,"b":2}'),
            ('{"b":2,"a":1}', '{"a":1,"b":2}'),
            ('"paid"', "paid"),
            ("[]", "[]"),
        ),
        is_ordered=False,
    ),
    "list": ColumnType(on(duckdb="int[]"), plain(*LISTS), is_ordered=False),
    "array": ColumnType(
        on(postgresql="int[]"),
        nested(*((f"{{{each[1:-1]}}}", each) for each in LISTS)),
        is_ordered=False,
    ),
    "struct": ColumnType(
        on(postgresql="pair", duckdb="struct(a int, b int)"),
        nested(("=row(1, 2)", '{"a": 1, "b": 2}'), ("=row(1, NULL)", '{"a": 1, "b": null}')),
        is_ordered=False,
    ),
    "map": ColumnType(
        on(duckdb="map(text, int)"), nested(("{a=1}", '{"a": 1}'), ("{}", "{}")), is_ordered=False
    ),
    "macaddr": ColumnType(
        on(postgresql="macaddr"),
        nested(("08:00:2b:01:02:03", "08-00-2B-01-02-03"), ("08:00:2b:01:02:04",) * 2),
        is_ordered=False,
    ),
    "range": ColumnType(
        on(postgresql="int4range"), nested(("[1,3)", "[1,2]"), ("[5,6)",) * 2), is_ordered=False
    ),
    "point": ColumnType(on(postgresql="point"), plain("(1,2)", "(3,4)"), is_ordered=False),
    "xml": ColumnType(on(postgresql="xml"), plain("<a/>", "<b/>"), is_ordered=False),
    "zoned_time": ColumnType(
        on(duckdb="timetz"),
        plain("08:00:00+01", "09:00:00+00"),
        is_ordered=False,
        can_be_listed=False,
    ),
    "bit_string": ColumnType(
        on(duckdb="bit"), plain("01", "101"), is_ordered=False, can_be_listed=False
    ),
    "geometry": ColumnType(
        on(mysql="point"),
        nested(("=point(1, 2)", "1"), ("=point(3, 4)", "2")),
        is_ordered=False,
        can_be_listed=False,
    ),
}

SETUP = {
    "postgresql": [
        "CREATE DOMAIN amount AS numeric",
        "CREATE DOMAIN small_amount AS amount",
        "CREATE TYPE size AS ENUM ('small', 'large')",
        "CREATE TYPE pair AS (a int, b int)",
    ]
}


def create(warehouse, types, rows, table="t"):
    """A column for each type. A row has a sample, or None, for each of them."""
    names = [each.names[warehouse.kind] for each in types.values()]
    names = [warehouse.types.get(name, name) for name in names]

    def cell(sample, type_name):
        stored = sample and sample.stored
        return stored[1:] if str(stored).startswith("=") else warehouse.literal(stored, type_name)

    warehouse.create(dict(zip(types, names, strict=True)), table=table)
    listed = warehouse.listing([", ".join(map(cell, row, names)) for row in rows])
    warehouse.execute(f"INSERT INTO {table} {listed}")
