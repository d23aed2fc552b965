"""A contract's quality rules and service levels."""

import re
from decimal import Decimal

from checks.importers import conditions
from checks.importers.conditions import name
from checks.importers.imported import Keys, UntranslatableError, keys_of, list_of, text_of
from checks.importers.thresholds import Zone, is_number, number

_OPERATORS = {
    "mustBe": "=",
    "mustNotBe": "!=",
    "mustBeGreaterThan": ">",
    "mustBeGreaterOrEqualTo": ">=",
    "mustBeLessThan": "<",
    "mustBeLessOrEqualTo": "<=",
}
# What version 3.0 called them, under `rule`.
_FORMER = {"duplicateCount": "duplicateValues", "validValues": "invalidValues"}
_PERCENT_PLACES = 6
_DAY = 86_400
_SECONDS_IN = {
    **dict.fromkeys(("y", "yr", "year", "years"), 365 * _DAY),
    **dict.fromkeys(("mo", "month", "months"), 30 * _DAY),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("min", "minute", "minutes"), 60),
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
}
_DURATION = re.compile(
    "P(?=.*[0-9])#Y)?#M)?#W)?#D)?(?:T#H)?#M)?#S)?)?".replace("#", r"(?:(\d{1,9})")
)
_DURATION_SECONDS = (365 * _DAY, 30 * _DAY, 7 * _DAY, _DAY, 3600, 60, 1)


def metric_of(quality: Keys) -> str:
    written = str(quality.get("metric") or quality.get("rule") or "")
    return _FORMER.get(written, written)


def failing(quality: Keys) -> Zone:
    """The values for which the rule fails."""
    given = [key for key in quality if key.startswith("must") and quality[key] is not None]
    if not given and quality.get("rule") == "validValues":
        return Zone.of(">", 0)
    if len(given) != 1:
        raise UntranslatableError("The rule needs exactly one operator, such as mustBe.")
    key = given[0]
    if key in _OPERATORS:
        bound = {"true": 1, "false": 0}.get(str(quality[key]).lower(), quality[key])
        return Zone.of(_OPERATORS[key], bound).inverse
    bounds = quality[key] if key in ("mustBeBetween", "mustNotBeBetween") else None
    if not (isinstance(bounds, list) and len(bounds) == 2 and all(map(is_number, bounds))):
        raise UntranslatableError(f"Weir cannot read {key}.")
    zone = Zone.between(bounds[0], bounds[1])
    return zone.inverse if key == "mustBeBetween" else zone


def library_rule(quality: Keys, column: str | None, columns: dict[str, str]) -> Keys:
    """`columns` has the physical name of each property."""
    metric, zone = metric_of(quality), failing(quality)
    arguments = keys_of(quality.get("arguments"), "arguments")
    is_percent = str(quality.get("unit")).strip().lower() in ("percent", "percentage", "%")
    if metric == "rowCount" and not is_percent:
        return {"template": "row_count", "alarm": zone.alarm()}
    if metric == "duplicateValues":
        key = [column] if column else list_of(arguments.get("properties"), "arguments.properties")
        return _duplicates([columns.get(each, each) for each in key], zone, is_percent)
    if metric not in ("nullValues", "missingValues", "invalidValues"):
        raise UntranslatableError(f"Weir does not know the metric {metric} in this form.")
    if not column:
        raise UntranslatableError(f"{metric} must be under a property.")
    keys: Keys = {"allow_empty": not zone.holds(0), "alarm": zone.alarm()}
    if is_percent:
        is_fine = any(bound != round(bound, 4) for _sign, bound in zone.comparisons)
        keys["alarm"] = (zone.before_rounding(_PERCENT_PLACES) if is_fine else zone).alarm(
            "percent"
        )
    if metric == "invalidValues":
        values = arguments.get("validValues", quality.get("validValues"))
        return keys | _invalid(column, values, arguments.get("pattern"), is_percent)
    listed = arguments.get("missingValues") if metric == "missingValues" else None
    values = list(dict.fromkeys([None, *list_of(listed or [], "missingValues")]))
    return keys | {"template": "nulls", "columns": [column], "null_values": values}


def _duplicates(columns: list[str], zone: Zone, is_percent: bool) -> Keys:
    """It counts the keys that repeat, among the rows that have no NULL in the key."""
    keys: Keys = {"alarm": zone.alarm()}
    if zone.tells_only_none_from_some and not is_percent:
        keys |= {"template": "duplicates", "columns": columns, "ignore_nulls": True}
        return keys | {"allow_empty": not zone.holds(0)}
    names = list(map(name, columns))
    is_filled = " AND ".join(f"{each} IS NOT NULL" for each in names)
    keys |= {"about": columns, "dimension": "uniqueness"}
    if is_percent:
        sql = conditions.percent_repeated("COUNT(*)", names, is_filled)
        return keys | {"template": "sql_metric", "sql": sql}
    return keys | {"template": "sql_assertion", "sql": conditions.repeated_keys(names, is_filled)}


def _invalid(column: str, values: object, pattern: object, is_percent: bool) -> Keys:
    """A NULL is not invalid, but it is one of the rows of which a percentage is taken."""
    allowed = None if values is None else list_of(values, "validValues")
    if pattern is None:
        if allowed is None:
            raise UntranslatableError("invalidValues needs validValues or a pattern.")
        allowed = list(dict.fromkeys([*allowed, None]))
        return {"template": "outliers", "column": column, "allowed": allowed}
    if allowed is None and not is_percent:
        return conditions.matching(column, pattern)
    text = f"CAST({name(column)} AS STRING)"
    sql = conditions.matches(column, pattern)
    sql += "" if allowed is None else f" AND {text} IN {conditions.literals([*allowed, None])}"
    return {
        "template": "row_condition",
        "sql": f"{name(column)} IS NULL OR {sql}",
        "about": [column],
    }


def service_level(level: Keys, column: str) -> Keys:
    is_retention = level.get("property") == "retention"
    seconds = _seconds(level, "month" if is_retention else "minute")
    if is_retention:
        earliest = f"TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL {int(seconds)} SECOND)"
        keys = {"template": "table_condition", "sql": f"MIN({name(column)}) > {earliest}"}
        return keys | {"about": [column], "dimension": "freshness"}
    alarm = Zone.of(">=", float(seconds / 60)).alarm()
    return {"template": "freshness", "column": column, "include_future": True, "alarm": alarm}


def _seconds(level: Keys, meaning_of_m: str) -> Decimal:
    value, unit = text_of(level.get("value"), "value"), str(level.get("unit") or "d").lower()
    if found := _DURATION.fullmatch(value.strip().upper()):
        parts = zip(found.groups(), _DURATION_SECONDS, strict=True)
        return Decimal(sum(int(amount or 0) * seconds for amount, seconds in parts))
    if not (seconds := _SECONDS_IN.get(meaning_of_m if unit == "m" else unit)):
        raise UntranslatableError(f"Weir does not know the unit {unit}.")
    return number(value, "value") * seconds
