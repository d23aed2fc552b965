"""A suite's expectations as the rules of one table."""

from functools import partial
from typing import Any

from checks.base.fields import mistake_at, shaped
from checks.base.language import _
from checks.importers.conditions import DIALECT
from checks.importers.expectations import aggregates, schema, several_columns, values
from checks.importers.expectations.row_conditions import as_filter
from checks.importers.imported import (
    Collector,
    Keys,
    UntranslatableError,
    all_of,
    as_description,
    keys_of,
    translate_with,
)

_TRANSLATORS = values.TRANSLATORS | several_columns.TRANSLATORS
_TRANSLATORS |= aggregates.TRANSLATORS | schema.TRANSLATORS
# These cannot change a verdict.
_DESCRIPTIVE = {"result_format", "catch_exceptions", "include_config", "batch_id", "meta", "notes"}
_DESCRIPTIVE |= {"description", "condition_parser", "severity", "id", "output_strftime_format"}
# Weir's quantiles are exact, as they are for Great Expectations on PostgreSQL.
_DESCRIPTIVE |= {"allow_relative_error"}
# These change nothing while they are off.
_SWITCHES = {"parse_strings_as_datetimes", "allow_cross_type_comparisons", "auto"}


def add_expectations(collector: Collector, suite: Keys, table: str | None) -> None:
    """`suite` has its numbers as numbers. Raises ValidationError."""
    if not table:
        raise mistake_at((), _("A suite names no table. Give one as Table, or with --table."))
    parameters = suite.get("suite_parameters") or suite.get("evaluation_parameters")
    for position, entry in enumerate(shaped(suite["expectations"], list, ("expectations",))):
        expectation = shaped(entry, dict, ("expectations", position))
        translate = partial(_rule, expectation, parameters, table)
        collector.add({"table": table} | DIALECT, _described(expectation), translate)


def _kind(expectation: Keys) -> str:
    return str(expectation.get("type") or expectation.get("expectation_type") or "expectation")


def _described(expectation: Keys) -> Keys:
    given = expectation["kwargs"] if isinstance(expectation.get("kwargs"), dict) else {}
    columns = [given.get(key) for key in ("column", "column_A", "column_B")]
    if "table" not in _kind(expectation) and isinstance(given.get("column_list"), list):
        columns += given["column_list"]
    about = ", ".join(each for each in columns if isinstance(each, str))
    severity = str(expectation.get("severity") or given.get("severity")).lower()
    texts = (expectation.get("description"), given.get("description"), expectation.get("notes"))
    return {
        "name": _kind(expectation) + (f"({about})" if about else ""),
        "description": next(filter(None, map(as_description, texts)), None),
        **({"strength": "weak"} if severity in ("warning", "info") else {}),
    }


def _rule(expectation: Keys, parameters: object, table: str) -> Keys:
    kind = _kind(expectation)
    if not (translate := _TRANSLATORS.get(kind.lower())):
        raise UntranslatableError(f"Weir has no rule that would give the verdict of {kind}.")
    written = keys_of(expectation.get("kwargs"), "kwargs")
    given = {
        key: _filled(each, parameters) for key, each in written.items() if key not in _DESCRIPTIVE
    }
    given = {key: each for key, each in given.items() if _is_given(key, each)}
    condition = given.pop("row_condition", None)
    keys = translate_with(translate, "expectation_type" in expectation, **given)
    if keys["template"] == "sql_assertion":  # Its query is in the database's own dialect.
        if condition:
            raise UntranslatableError("Put the row_condition into the query.")
        return keys | {"object": {"table": table}}
    if keys["template"] == "schema" or not condition:
        return keys
    return keys | {"filter": all_of([as_filter(condition), keys.get("filter")])}


def _is_given(key: str, value: object) -> bool:
    """A null stands for the default, but turns `exact_match` off."""
    return bool(value) if key in _SWITCHES else value is not None or key == "exact_match"


def _filled(value: Any, parameters: object) -> Any:
    if not (isinstance(value, dict) and "$PARAMETER" in value):
        return value
    name = str(value["$PARAMETER"])
    known = keys_of(parameters, "The parameters of the suite")
    if name not in known:
        raise UntranslatableError(f"The suite does not say what the parameter {name} is.")
    return known[name]
