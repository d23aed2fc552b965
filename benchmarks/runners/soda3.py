"""Soda Core 3, with no sampling of failed rows, which is its fastest setting."""

import json
from collections.abc import Callable
from io import StringIO
from typing import Any

import setuptools  # noqa: F401  Soda needs its distutils.
from ruamel.yaml import YAML
from soda.scan import Scan

from benchmarks.runners.protocol import Job, Values, serve

_TESTS = {
    "allowed": "valid values",
    "allowed_regex": "valid regex",
    "min": "valid min",
    "max": "valid max",
}


def _check(rule: dict[str, Any]) -> dict[str, Any]:
    name, unsampled = {"name": rule["name"]}, {"name": rule["name"], "samples limit": 0}
    match rule:
        case {"template": "row_count"}:
            return {"row_count > 0": name}
        case {"template": "nulls", "columns": [column], "null_values": [None, *blanks]}:
            listed = {"missing values": blanks} if blanks else {}
            return {f"missing_count({column}) = 0": unsampled | listed}
        case {"template": "duplicates", "columns": columns}:
            return {f"duplicate_count({', '.join(columns)}) = 0": unsampled}
        case {"template": "outliers", "column": column}:
            tests = {theirs: rule[ours] for ours, theirs in _TESTS.items() if ours in rule}
            return {f"invalid_count({column}) = 0": unsampled | tests}
        case {"function": "count_distinct", "column": column, "name": metric}:
            return {f"{metric} >= 0": name | {f"{metric} expression": f"COUNT(DISTINCT {column})"}}
    return {f"{rule['function']}({rule['column']}) >= 0": name}


def prepare(job: Job) -> Callable[[], Values]:
    checks = StringIO()
    YAML().dump({f"checks for {job.table}": [_check(rule) for rule in job.rules]}, checks)
    if job.duckdb_path:
        source = {"type": "duckdb", "path": job.duckdb_path, "read_only": True}
    elif job.is_on_trino:
        source = {"type": "trino", "auth_type": "NoAuthentication", **job.trino_login("username")}
    else:
        source = {"type": "postgres", "schema": "public", **job.login("username")}

    def run() -> Values:
        scan = Scan()
        scan.disable_telemetry()
        scan.set_data_source_name("bench")
        scan.add_configuration_yaml_str(json.dumps({"data_source bench": source}))
        scan.add_sodacl_yaml_str(checks.getvalue())
        scan.execute()
        scan.assert_no_error_logs()
        found = scan.get_scan_results()["checks"]
        return {check["name"]: check["diagnostics"]["value"] for check in found}

    return run


if __name__ == "__main__":
    serve(prepare)
