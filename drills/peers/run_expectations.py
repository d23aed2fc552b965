"""Prints the verdicts of Great Expectations on a suite, in order. Takes it, a URL and a table."""

import json
import sys
from pathlib import Path
from typing import Any

import great_expectations as gx


def _validate(asset: Any, context: Any, written: dict[str, Any]) -> Any:
    """One at a time, as a statement that fails would take others with it."""
    if "type" in written:
        expectation = gx.ExpectationSuite(name="one", expectations=[written]).expectations[0]
        return asset.get_batch(asset.build_batch_request()).validate(expectation)
    validator = context.get_validator(batch_request=asset.build_batch_request())
    one = gx.core.ExpectationConfiguration(**written)
    return validator.graph_validate([one], runtime_configuration={"catch_exceptions": True})[0]


if __name__ == "__main__":
    file, url, table = sys.argv[1:]
    context = gx.get_context(mode="ephemeral")
    sources = context.data_sources if hasattr(context, "data_sources") else context.sources
    source = sources.add_postgres("shop", connection_string=url.replace(":", "+psycopg2:", 1))
    asset, verdicts = source.add_table_asset(table, table_name=table), []
    for each in json.loads(Path(file).read_text())["expectations"]:
        label = json.dumps(list(each.values()))
        try:
            result = _validate(asset, context, each)
        except Exception:
            verdicts.append([label, "error"])
            continue
        failure = "warn" if each.get("severity") == "warning" else "fail"
        has_raised = "'raised_exception': True" in str(result.exception_info)
        verdicts.append([label, "pass" if result.success else "error" if has_raised else failure])
    print(json.dumps(verdicts))
