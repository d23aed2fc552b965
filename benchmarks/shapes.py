"""Each special shape of statement against the simplest one, on two unlike tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from unittest.mock import patch

from benchmarks import datasets
from benchmarks.datasets import Dataset
from benchmarks.race import WEIR, Contender, Outcome, Run, race, timed
from benchmarks.runners.weir import check
from benchmarks.workloads import SALES, Rule, metrics, rule_file, unique, valid
from benchmarks.workspace import Workspace
from checks.measure.planner import Step, simplest
from checks.measure.scan import Request


@dataclass(frozen=True)
class Trial:
    shape: str
    engine: str
    dataset: Dataset
    rules: list[Rule]

    @property
    def work(self) -> str:
        return f"{self.shape}, {self.engine}, {self.dataset.rows:,} {self.dataset.table}"

    def measure(self, workspace: Workspace) -> Outcome:
        if self.engine == "CSV":
            path = workspace.csv(self.dataset)
            url, table = f"folder://{path.parent}", path.name
        else:
            load = workspace.duckdb if self.engine == "DuckDB" else workspace.postgresql
            url, table = load(self.dataset), self.dataset.table
        content = rule_file(table, self.rules).encode()

        def tuned() -> Run:
            return timed(lambda: check(content, url))

        def simple() -> Run:
            with (
                patch("checks.measure.execute.plan", _simplest_plan),
                patch("checks.sql.regex.split_count", return_value=None),
                patch("checks.measure.antijoin._seems_gapless", return_value=False),
            ):
                return tuned()

        return race({WEIR: Contender(tuned), "simplest shape": Contender(simple)}, workspace.rounds)


def _simplest_plan(scan: object, requests: Sequence[Request], statistics: object) -> list[Step]:
    plain = [request for request in requests if not request.key]
    return [simplest(part) for part in [*([r] for r in requests if r.key), plain] if part]


_INVITED = {
    "name": "invited",
    "template": "reference",
    "columns": {"invited_by": "member_id"},
    "against": {"table": "members"},
}
_MEMBERS = datasets.members(1_000_000)
_ORDERS, _EVENTS = datasets.orders(2_000_000), datasets.events(2_000_000)
_READINGS = datasets.readings(2_000_000)
_MANY_ORDERS, _MANY_READINGS = datasets.orders(10_000_000), datasets.readings(10_000_000)
_BY_VALUE, _SORTED = "A test for each value", "A sorted key"
_BITS, _BITS_IN_GROUPS = "A bitmap of a dense key", "A bitmap of the days of a key"
_PAIR, _LENGTH = "A key inside another", "A length for a counted repeat"
_HASHES = "Hashes of a unique text"

TRIALS = {
    "value-1": Trial(
        _BY_VALUE, "PostgreSQL", _EVENTS, [valid("version", allowed_regex=r"^\d\.\d")]
    ),
    "value-2": Trial(
        _BY_VALUE, "DuckDB", _MANY_READINGS, [valid("model", allowed_regex=r"X-\d+$")]
    ),
    "sort-1": Trial(_SORTED, "PostgreSQL", _EVENTS, [unique("event_id")]),
    "sort-2": Trial(_SORTED, "PostgreSQL", _READINGS, [unique("reading_id")]),
    "pair-1": Trial(
        _PAIR,
        "PostgreSQL",
        _EVENTS,
        [unique("user_id", "seen_at"), *metrics("user_id", "count_distinct")],
    ),
    "pair-2": Trial(
        _PAIR, "PostgreSQL", _ORDERS, [unique("order_id", "total"), unique("order_id")]
    ),
    "dense-1": Trial(_BITS, "DuckDB", _MANY_ORDERS, [unique("order_id")]),
    "dense-2": Trial(_BITS, "DuckDB", _MANY_READINGS, [unique("reading_id")]),
    "days-1": Trial(_BITS_IN_GROUPS, "DuckDB", _MANY_ORDERS, [unique("customer", "dt")]),
    "days-2": Trial(_BITS_IN_GROUPS, "PostgreSQL", _READINGS, [unique("meter", "day")]),
    "length-1": Trial(
        _LENGTH, "PostgreSQL", _ORDERS, [valid("phone", allowed_regex=r"^\+\d{11}$")]
    ),
    "length-2": Trial(
        _LENGTH, "PostgreSQL", _EVENTS, [valid("session_id", allowed_regex="^[0-9a-f]{32}$")]
    ),
    "hash-1": Trial(_HASHES, "PostgreSQL", _MEMBERS, [unique("token")]),
    "hash-2": Trial(_HASHES, "PostgreSQL", _MEMBERS, [unique("email")]),
    "ends": Trial("The ends of a key without gaps", "PostgreSQL", _MEMBERS, [_INVITED]),
    "joined": Trial("A dense key beside other totals", "CSV", datasets.sales(5_000_000), SALES),
}
