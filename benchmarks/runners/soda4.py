"""Soda 4, which takes its checks as a data contract."""

import json
import logging
from collections.abc import Callable
from typing import Any

from soda_core.common.yaml import ContractYamlSource, DataSourceYamlSource
from soda_core.contracts.contract_verification import ContractVerificationSession

from benchmarks.runners.protocol import Job, Values, serve

_NOT_NEGATIVE = {"threshold": {"must_be_greater_than_or_equal": 0}}


def _check(rule: dict[str, Any]) -> tuple[str | None, str, dict[str, Any]]:
    """The column that the check stands under, if any, then its type and its settings."""
    match rule:
        case {"template": "row_count"}:
            return None, "row_count", {}
        case {"template": "nulls", "columns": [column], "null_values": [None, *blanks]}:
            return column, "missing", {"missing_values": blanks} if blanks else {}
        case {"template": "duplicates", "columns": [column]}:
            return column, "duplicate", {}
        case {"template": "duplicates", "columns": columns}:
            return None, "duplicate", {"columns": columns}
        case {"allowed": values, "column": column}:
            return column, "invalid", {"valid_values": values}
        case {"allowed_regex": pattern, "column": column}:
            return column, "invalid", {"valid_format": {"name": "pattern", "regex": pattern}}
        case {"min": low, "max": high, "column": column}:
            return column, "invalid", {"valid_min": low, "valid_max": high}
        case {"function": "count_distinct", "column": column}:
            return None, "metric", {"expression": f"COUNT(DISTINCT {column})", **_NOT_NEGATIVE}
    return rule["column"], "aggregate", {"function": rule["function"], **_NOT_NEGATIVE}


def _contract(job: Job, dataset: str) -> str:
    checks: dict[str | None, list[Any]] = {}
    for rule in job.rules:
        column, kind, settings = _check(rule)
        named = {"name": rule["name"], "qualifier": rule["name"]}
        checks.setdefault(column, []).append({kind: named | settings})
    columns = [{"name": name, "checks": listed} for name, listed in checks.items() if name]
    return json.dumps({"dataset": dataset, "checks": checks[None], "columns": columns})


def prepare(job: Job) -> Callable[[], Values]:
    logging.disable()
    if job.duckdb_path:
        kind, schema = "duckdb", "main"
        connection = {"database": job.duckdb_path, "read_only": True}
    elif job.is_on_trino:
        connection = job.trino_login("user") | {"auth_type": "NoAuthentication"}
        kind, schema = "trino", f"{connection['catalog']}/{connection['schema']}"
    else:
        connection = job.login("user")
        kind, schema = "postgres", f"{connection['database']}/public"
    source = json.dumps({"name": "bench", "type": kind, "connection": connection})
    contract = _contract(job, f"bench/{schema}/{job.table}")

    def run() -> Values:
        session = ContractVerificationSession.execute(
            contract_yaml_sources=[ContractYamlSource.from_str(contract)],
            data_source_yaml_sources=[DataSourceYamlSource.from_str(source)],
        )
        if errors := session.get_errors_str():
            raise RuntimeError(errors)
        (verified,) = session.contract_verification_results
        return {each.check.name: each.threshold_value for each in verified.check_results}

    return run


if __name__ == "__main__":
    serve(prepare)
