"""One comparison by one tool, in that tool's environment. Prints its time, memory and finding.

Arguments: the tool, a PostgreSQL URL and its table, then a URL or a Parquet file and its table.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

KEY = "order_id"
VALUES = "dt customer email phone currency state channel country total rebate items placed_at note"
# No tool's imports are timed.
_LOADED_ON_FIRST_USE = """checks.compare.comparison checks.templates.dataset_match pyarrow.compute
    checks.engines.files.transfer checks.engines.postgresql.transfer
    checks.engines.postgresql.catalogue checks.engines.postgresql.dialect"""

# It connects and compares, and gives the number of keys that differ.
Comparison = Callable[[], int]


def weir(source: str, table: str, target: str, other: str) -> Comparison:
    from checks.engines.sources import Address, Source
    from checks.importers.reader import read_rules
    from checks.run.runner import run_checks
    from checks.tables.session import Session

    for module in _LOADED_ON_FIRST_USE.split():
        import_module(module)
    if "://" not in target:
        target, other = f"folder://{Path(target).parent}", Path(target).name
    against = {"source": "new", "table": other}
    rule = {"name": "same", "template": "dataset_match", "keys": [KEY], "against": against}
    content = json.dumps({"objects": [{"table": table, "rules": [rule]}]}).encode()
    sources = {"default": Source(Address.parse(source)), "new": Source(Address.parse(target))}

    def run() -> int:
        with Session(sources) as session:
            checks = read_rules(content, "rules.json").checks()
            (result,) = run_checks(session, checks, at=None, now=datetime.now(UTC))
        if result.value is None:
            raise SystemExit(result.message)
        return int(result.value)

    return run


def datacompy(source: str, table: str, target: str, other: str) -> Comparison:
    polars, compare = import_module("polars"), import_module("datacompy").PolarsCompare
    import_module("adbc_driver_postgresql.dbapi")

    def read(place: str, name: str) -> Any:
        if "://" not in place:
            return polars.read_parquet(place)
        frame = polars.read_database_uri(f"SELECT * FROM {name}", place, engine="adbc")
        total = polars.col("total").cast(polars.String).cast(polars.Decimal(12, 2))
        return frame.with_columns(total)

    def run() -> int:
        found = compare(read(source, table), read(target, other), join_columns=KEY)
        alone = len(found.df1_unq_rows) + len(found.df2_unq_rows)
        return int(len(found.intersect_rows) - found.count_matching_rows() + alone)

    return run


def reladiff(source: str, table: str, target: str, other: str) -> Comparison:
    tool = import_module("reladiff")
    import_module("psycopg2")

    def run() -> int:
        places = (source, table), (target, other)
        sides = [tool.connect_to_table(url, name, KEY, thread_count=2) for url, name in places]
        options = {"max_threadpool_size": 2, "skip_sort_results": True}  # Its sort fails on NULL.
        rows = tool.diff_tables(*sides, extra_columns=tuple(VALUES.split()), **options)
        return len({row[0] for _, row in rows})

    return run


def main() -> None:
    tools = {each.__name__: each for each in (weir, datacompy, reladiff)}
    run = tools[sys.argv[1]](*sys.argv[2:])
    start = time.perf_counter()
    differing = run()
    seconds = time.perf_counter() - start
    # getrusage would count the parent's memory too.
    kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(
        json.dumps({"seconds": seconds, "differing": differing, "peak_mb": int(kilobytes) // 1024})
    )


if __name__ == "__main__":
    main()
