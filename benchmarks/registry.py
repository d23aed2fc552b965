"""The benchmarks, by name. A new one is a module with a function that races, and a line here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks import (
    alerts,
    comparisons,
    datasets,
    dbt,
    explain,
    files,
    history,
    manifests,
    measures,
    pages,
    profiling,
    scale,
    scans,
    shapes,
    warehouses,
    watched_schema,
    watching,
    workloads,
)
from benchmarks.features import measuring, rules
from benchmarks.race import Outcome
from benchmarks.workspace import Workspace


@dataclass(frozen=True)
class Benchmark:
    work: str
    # The ratio to the fastest other contender that Weir aims for.
    target: float
    # One with no contenders gives the lines of its report.
    measure: Callable[[Workspace], Outcome | Sequence[object]]


_ORDERS, _FEW_ORDERS = datasets.orders(2_000_000), datasets.orders(10_000)
_MANY_ORDERS = datasets.orders(10_000_000)

BENCHMARKS = {
    "postgresql": Benchmark(
        "30 mixed rules, PostgreSQL, 2M rows",
        4,
        partial(scans.on_postgresql, _ORDERS, workloads.ORDERS),
    ),
    "duckdb": Benchmark(
        "30 mixed rules, DuckDB, 10M rows",
        3,
        partial(scans.on_duckdb, _MANY_ORDERS, workloads.ORDERS),
    ),
    "trino": Benchmark(
        "30 mixed rules, Trino, 2M rows", 2, partial(warehouses.on_trino, _ORDERS, workloads.ORDERS)
    ),
    "clickhouse": Benchmark(
        "30 mixed rules, ClickHouse, 2M rows",
        2,
        partial(warehouses.on_clickhouse, _ORDERS, workloads.ORDERS),
    ),
    "warm": Benchmark(
        "30 mixed rules, PostgreSQL, 10,000 rows, warm worker",
        2,
        partial(scans.in_warm_worker, _FEW_ORDERS, workloads.ORDERS),
    ),
    "process": Benchmark(
        "30 mixed rules, PostgreSQL, 10,000 rows, whole process",
        2,
        partial(scans.as_whole_process, _FEW_ORDERS, workloads.ORDERS),
    ),
    "plain": Benchmark(
        "26 rules with no distinct count, PostgreSQL, 2M rows",
        2,
        partial(scans.on_postgresql, _ORDERS, workloads.ORDERS_WITHOUT_KEYS),
    ),
    "plain-duckdb": Benchmark(
        "26 rules with no distinct count, DuckDB, 10M rows",
        2,
        partial(scans.on_duckdb, _MANY_ORDERS, workloads.ORDERS_WITHOUT_KEYS),
    ),
    "uuid": Benchmark(
        "25 mixed rules, PostgreSQL, 2M rows with UUID, sparse and text keys",
        3,
        partial(scans.on_postgresql, datasets.events(2_000_000), workloads.EVENTS),
    ),
    "wide": Benchmark(
        "40 mixed rules, PostgreSQL, 1M rows of 60 columns",
        3,
        partial(scans.on_postgresql, datasets.accounts(1_000_000), workloads.ACCOUNTS),
    ),
    "profile": Benchmark(
        "a profile of 14 columns against the 30 rules, PostgreSQL, 2M rows",
        0.33,
        partial(profiling.measure, _ORDERS),
    ),
    "segments": Benchmark(
        "4 rules for each country, PostgreSQL, 2M rows", 1, partial(measures.by_segment, _ORDERS)
    ),
    "statistics": Benchmark(
        "a median and a standard deviation of amounts, PostgreSQL, 2M rows",
        1,
        partial(measures.statistics, _ORDERS, "total"),
    ),
    "statistics-distinct": Benchmark(
        "the same of values that all differ, PostgreSQL, 2M rows",
        1,
        partial(measures.statistics, _ORDERS, "order_id"),
    ),
    "dbt": Benchmark(
        "160 generic tests on 8 dbt models of 250,000 rows, PostgreSQL, whole process", 5, dbt.tests
    ),
    "dbt-import": Benchmark("applying a manifest of 5,000 models", 1, manifests.measure),
    "watch": Benchmark("watching 60 days of 100,000 rows, PostgreSQL", 1, watching.daily),
    "watch-budget": Benchmark("watching very wide and very long tables", 1, watching.past_budget),
    "explain": Benchmark("200 planted and 200 evenly spread faults", 1, explain.measure),
    "history": Benchmark("30 days of history for a new rule, 2M rows", 1, history.measure),
    "alerts": Benchmark("from a stored result to a webhook", 1, alerts.measure),
    "scale-rules": Benchmark("many rules due in one minute", 1, scale.many_rules),
    "scale-watch": Benchmark("watching a schema of small tables", 1, watched_schema.measure),
    "scale-tables": Benchmark("adding many tables", 1, rules.many_tables),
    "scale-history": Benchmark("backfilling, pruning and deleting", 1, rules.long_history),
    "scale-gates": Benchmark("one gate, and many at once", 1, scale.many_gates),
    "scale-rest": Benchmark("starting, and doing nothing", 1, scale.at_rest),
    "scale-memory": Benchmark("memory over many runs", 1, scale.many_runs),
}
BENCHMARKS |= {
    f"features-{name}": Benchmark(
        "each feature, on a small, a usual and a large input", 1, partial(measuring.measure, each)
    )
    for name, each in measuring.SUBJECTS.items()
}
BENCHMARKS["features-databricks"] = Benchmark("the same on Databricks", 1, measuring.on_databricks)
BENCHMARKS |= {
    f"file-{suffix}": Benchmark(
        f"10 rules, a {label} file of 5M rows and 8 columns, whole process",
        2,
        partial(files.measure, suffix, datasets.sales(5_000_000), workloads.SALES),
    )
    for suffix, label in {"csv": "CSV", "parquet": "Parquet"}.items()
}
BENCHMARKS |= {
    f"pages-{store}": Benchmark(
        f"the slowest pages, p95, on {store}", 1, partial(pages.measure, store)
    )
    for store in ("sqlite", "postgresql")
}
BENCHMARKS |= {
    f"shape-{name}": Benchmark(trial.work, 1, trial.measure)
    for name, trial in shapes.TRIALS.items()
}
BENCHMARKS |= {
    f"compare-{target}-{per_mille / 10:g}": Benchmark(
        f"PostgreSQL against {label}, 1M rows of 14 columns, {per_mille / 10:g}% changed",
        3 if target == "postgresql" else 2,
        partial(comparisons.measure, 1_000_000, per_mille, target),
    )
    for target, label in {"postgresql": "PostgreSQL", "parquet": "Parquet"}.items()
    for per_mille in (0, 1, 100)
}
BENCHMARKS["compare-large"] = Benchmark(
    "PostgreSQL against Parquet, 10M rows, 10% changed; Weir alone, for its memory",
    1,
    partial(comparisons.measure, 10_000_000, 100, "parquet", has_peers=False),
)
