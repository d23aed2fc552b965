"""Generated tables with planted faults. Every value follows from the row's number, `i`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dataset:
    table: str
    rows: int
    # Each column's type, which DuckDB and PostgreSQL must both know, and its DuckDB expression.
    columns: dict[str, tuple[str, str]]

    @property
    def name(self) -> str:
        return f"{self.table}_{self.rows}"

    def query(self) -> str:
        items = (f"({sql})::{kind} AS {name}" for name, (kind, sql) in self.columns.items())
        return f"SELECT {', '.join(items)} FROM range({self.rows}) numbers(i)"

    def definition(self) -> str:
        return ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())


def draw(seed: str, below: int, of: str = "i") -> str:
    """A number from 0, spread evenly. Different seeds give unrelated numbers."""
    return f"(hash(hash({of}, '{seed}')) % {below})::bigint"


def pick(seed: str, options: list[str]) -> str:
    return f"{options}[1 + {draw(seed, len(options))}]"


def spoiled(sql: str, faults: dict[str, int]) -> str:
    """The expression, with each fault in its place in one of so many rows."""
    seed = "".join(filter(str.isalnum, sql))
    cases = (f"WHEN {draw(f'{seed}{n}', n)} = 0 THEN {fault}" for fault, n in faults.items())
    return f"CASE {' '.join(cases)} ELSE {sql} END"


CURRENCIES = ["USD", "EUR", "CHF", "SEK", "CAD"]
STATES = ["open", "paid", "packed", "sent", "returned"]
CHANNELS = ["site", "phone", "shop"]
COUNTRIES = ["US", "CA", "SE", "CH", "NL", "ES", "KR", "MX"]
ACTIONS = ["view", "click", "scroll", "search", "add", "remove", "buy", "share", "rate", "leave"]
DEVICES = ["ios", "android", "desktop", "tv"]
GRADES = ["a", "b", "c", "d", "e", "f"]

# The row's number, but now and then its neighbour's, which repeats a key.
_SERIAL = spoiled("i", {"i + 1": 1500})


def _day(rows: int, days: int = 30) -> str:
    return f"DATE '2026-03-01' + (i * {days} // {rows})::int"


def _email(people: int) -> str:
    address = f"'buyer' || {draw('who', people)} || '@mail' || {draw('host', 25)} || '.org'"
    return spoiled(address, {"NULL": 90, "'none'": 350, "'buyer' || i || '.mail.org'": 280})


def orders(rows: int, days: int = 30) -> Dataset:
    """14 columns, a serial key and about ten orders for each customer."""
    customer = f"printf('K%08d', {draw('customer', rows // 10)})"
    phone = f"'+4' || (1000000000 + {draw('phone', 10**9)})"
    placed = f"{_day(rows, days)} + to_seconds({draw('second', 86400)})"
    note = f"'call before noon, gate code ' || {draw('gate', 900)}"
    columns = {
        "dt": ("date", _day(rows, days)),
        "order_id": ("bigint", f"5000000 + {_SERIAL}"),
        "customer": ("text", spoiled(customer, {"NULL": 450, "''": 1100})),
        "email": ("text", _email(rows // 2)),
        "phone": ("text", spoiled(phone, {"NULL": 45, "'ext. ' || i % 999": 320})),
        "currency": ("text", spoiled(pick("currency", CURRENCIES), {"NULL": 850, "'eur'": 650})),
        "state": ("text", spoiled(pick("state", STATES), {"NULL": 750, "'gone'": 550})),
        "channel": ("text", spoiled(pick("channel", CHANNELS), {"'post'": 1200})),
        "country": ("text", spoiled(pick("country", COUNTRIES), {"'??'": 1400})),
        "total": ("numeric(12,2)", spoiled(f"{draw('total', 60000)} / 100", _BAD_AMOUNTS)),
        "rebate": ("float8", spoiled(f"{draw('rebate', 40)} / 100", {"NULL": 25, "2.5": 2800})),
        "items": ("int", spoiled(f"1 + {draw('items', 12)}", {"0": 1600, "7000": 2100})),
        "placed_at": ("timestamp", spoiled(placed, {"NULL": 4500})),
        "note": ("text", spoiled(f"if({draw('noted', 3)} = 0, {note}, NULL)", {"''": 10})),
    }
    return Dataset("orders", rows, columns)


def events(rows: int) -> Dataset:
    """A UUID key, sparse 63-bit user ids and hexadecimal session ids."""
    user = draw("id", 2**62, of=draw("user", rows // 8))
    path = f"'/shop/' || {draw('aisle', 40)} || '/item/' || {draw('item', 50000)}"
    seen = f"{_day(rows)} + to_microseconds({draw('instant', 86400 * 10**6)})"
    version = f"'7.' || {draw('minor', 12)} || '.' || {draw('patch', 4)}"
    columns = {
        "event_id": ("uuid", f"md5(({_SERIAL})::text)"),
        "user_id": ("bigint", spoiled(user, {"NULL": 60})),
        "session_id": ("text", spoiled(f"md5({draw('session', rows // 4)}::text)", {"''": 700})),
        "seen_at": ("timestamp", spoiled(seen, {"NULL": 9000})),
        "action": ("text", spoiled(pick("action", ACTIONS), {"NULL": 2000, "'ping'": 900})),
        "device": ("text", spoiled(pick("device", DEVICES), {"'bot'": 300})),
        "version": ("text", spoiled(version, {"'dev'": 800})),
        "path": ("text", spoiled(path, {"NULL": 200, "'about:blank'": 500})),
        "millis": ("int", spoiled(draw("millis", 30000), {"NULL": 40, "-1": 1000})),
        "price": ("numeric(12,2)", spoiled(f"{draw('price', 20000)} / 100", _BAD_AMOUNTS)),
    }
    return Dataset("events", rows, columns)


def accounts(rows: int) -> Dataset:
    """60 columns and a sparse integer key."""
    columns = {
        "account_id": ("bigint", draw("account", 2**62, of=_SERIAL)),
        "email": ("text", _email(rows * 4)),
        "branch": ("int", draw("branch", 5000)),
        "opened": ("date", f"DATE '2012-01-01' + {draw('opened', 5000)}::int"),
    }
    for n in range(14):
        columns |= {
            f"grade_{n}": ("text", spoiled(pick(f"grade{n}", GRADES), {"NULL": 70, "'x'": 600})),
            f"balance_{n}": ("numeric(12,2)", spoiled(draw(f"balance{n}", 9000), _BAD_AMOUNTS)),
            f"visits_{n}": ("int", spoiled(draw(f"visits{n}", 700), {"NULL": 30})),
            f"label_{n}": ("text", spoiled(f"'L' || {draw(f'label{n}', 10**6)}", {"NULL": 8})),
        }
    return Dataset("accounts", rows, columns)


def readings(rows: int) -> Dataset:
    """A dense key in no order, and a meter's readings over 90 days."""
    columns = {
        "reading_id": ("int", f"({_SERIAL}) * 7919 % {rows}"),
        "meter": ("bigint", draw("meter id", 2**62, of=draw("meter", rows // 60))),
        "day": ("date", spoiled(f"DATE '2025-11-20' + {draw('day', 90)}::int", {"NULL": 5000})),
        "model": ("text", spoiled(f"'MX-' || {draw('model', 300)}", {"'unknown'": 400})),
    }
    return Dataset("readings", rows, columns)


def members(rows: int) -> Dataset:
    """Unique texts, and a key without gaps that another column refers to."""
    columns = {
        "member_id": ("int", "i"),
        "invited_by": ("int", draw("inviter", rows)),
        "token": ("text", "md5(i::text)"),
        "email": ("text", "'member' || i || '@mail' || i % 25 || '.org'"),
    }
    return Dataset("members", rows, columns)


def sales(rows: int) -> Dataset:
    """8 columns, as in an exported file: a serial key, and 100,000 product codes."""
    product = f"printf('SKU-%06d', {draw('product', 100_000)})"
    sold = f"{_day(rows)} + to_seconds({draw('second', 86400)})"
    columns = {
        "sale_id": ("bigint", f"1 + {_SERIAL}"),
        "customer_id": ("bigint", spoiled(draw("customer", rows // 10), {"NULL": 450})),
        "product": ("text", spoiled(product, {"NULL": 900, "'sku ' || i % 99": 700})),
        "state": ("text", spoiled(pick("state", STATES), {"NULL": 750, "'gone'": 550})),
        "country": ("text", spoiled(pick("country", COUNTRIES), {"NULL": 1400})),
        "total": ("float8", spoiled(f"{draw('total', 60000)} / 100", _BAD_AMOUNTS)),
        "items": ("int", f"1 + {draw('items', 12)}"),
        "sold_at": ("timestamp", spoiled(sold, {"NULL": 4500})),
    }
    return Dataset("sales", rows, columns)


_BAD_AMOUNTS = {"NULL": 950, "-20": 1300, "777777": 2700}
