"""What the peers that work on Polars share."""

from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.runners.protocol import Job


def column_of(rule: dict[str, Any]) -> str:
    return str(rule.get("column") or rule["columns"][0])


def read(job: Job) -> Any:
    """The columns that the rules name."""
    path = Path(job.url, job.table)
    scan = pl.scan_csv if path.suffix == ".csv" else pl.scan_parquet
    return scan(path).select(*dict.fromkeys(map(column_of, job.rules))).collect()
