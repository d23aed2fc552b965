"""Each Dataplex rule as one of Weir's. Dataplex says when to pass, and Weir when to alarm."""

from itertools import islice
from math import isfinite

from sqlglot import exp

from checks.base.language import _, use_language
from checks.importers import conditions
from checks.importers.dataplex.spec import RulePart, SpecRule, StatisticRange
from checks.importers.imported import Keys, never_passing
from checks.rules.model import Rule

_TYPES = [
    key for key in SpecRule.model_fields if key.endswith(("expectation", "assertion", "reference"))
]
_FUNCTIONS = {"MEAN": "avg", "MIN": "min", "MAX": "max"}
_ROOM_FOR_A_NAME = 180
_MOST_LABELS, _ROOM_FOR_A_LABEL = 64, 200


def as_rule(rule: SpecRule, *, is_picked: bool) -> Rule:
    """Raises ValueError. Its name may still be that of another."""
    keys = _unsupported(rule) or _by_sql(rule) or _by_column(rule)
    attributes = islice(rule.attributes.items(), _MOST_LABELS)
    described = {
        "name": "unnamed",
        "description": rule.description,
        "dimension": rule.dimension,
        "labels": {key[:_ROOM_FOR_A_LABEL]: text[:_ROOM_FOR_A_LABEL] for key, text in attributes},
        "suspended": rule.suspended or not is_picked,
    }
    found = Rule.model_validate(described | keys)
    with use_language("en"):  # A rule is known by its name, whoever applies the file.
        name = rule.name or keys.get("name") or found.template.suggested_name()
    return found.model_copy(update={"name": name[:_ROOM_FOR_A_NAME]})


def catalog_rules() -> Rule:
    """Stands for the rules that Google would fetch from its catalog."""
    why = "enableCatalogBasedRules asks for rules that are kept at Google. List them under rules."
    return Rule.model_validate(_never_passing("catalog rules", why))


def _unsupported(rule: SpecRule) -> Keys | None:
    """What stands for a rule that Weir cannot run."""
    types: list[RulePart] = [getattr(rule, key) for key in _TYPES if getattr(rule, key)]
    if unknown := [key for part in (rule, *types) for key in part.unsupported]:
        name, why = unknown[0], f"Weir does not know the Dataplex key {unknown[0]}."
    elif len(types) != 1:
        raise ValueError(
            _("A rule needs exactly one type, such as nonNullExpectation: {} or sqlAssertion.")
        )
    elif reference := rule.template_reference:
        name = reference.name.rpartition("/")[2] or "template"
        why = f"The rule template {name} is kept at Google. Write its SQL as an assertion."
    elif (bounds := rule.statistic_range_expectation) and not _are_numbers(bounds):
        name, why = "statistic", "The bounds of a statistic must be numbers. Write an assertion."
    else:
        return None
    return _never_passing(" ".join(filter(None, [rule.column, name])), why) | _about(rule)


def _never_passing(name: str, why: str) -> Keys:
    """An assertion that ends in `error` until someone writes its SQL. It is stored, so English."""
    return {"name": name[:_ROOM_FOR_A_NAME]} | never_passing(why)


def _about(rule: SpecRule) -> Keys:
    return {"about": [rule.column] if rule.column else []}


def _by_sql(rule: SpecRule) -> Keys | None:
    about = _about(rule)
    if assertion := rule.sql_assertion:
        return {"template": "sql_assertion", "sql": assertion.sql_statement} | about
    if condition := rule.table_condition_expectation:
        return {"template": "table_condition", "sql": condition.sql_expression} | about
    if condition := rule.row_condition_expectation:
        keys = {"template": "row_condition", "sql": condition.sql_expression, "alarm": _share(rule)}
        if rule.ignore_null and rule.column:
            column = exp.to_identifier(rule.column, quoted=True).sql("bigquery")
            keys["filter"] = f"{column} IS NOT NULL"
        return keys | about
    return None


def _by_column(rule: SpecRule) -> Keys:
    if rule.column is None:
        raise ValueError(_("A rule of this type needs a column."))
    if statistic := rule.statistic_range_expectation:
        return {"template": "field_metric", "column": rule.column} | _statistic(statistic)
    if rule.non_null_expectation:
        return {"template": "nulls", "columns": [rule.column], "alarm": _share(rule)}
    keys = {"alarm": _share(rule), "ignore_nulls": rule.ignore_null}
    if rule.uniqueness_expectation:
        return {"template": "duplicates", "columns": [rule.column]} | keys
    if bounds := rule.range_expectation:
        strict = bounds.strict_min_enabled, bounds.strict_max_enabled
        return conditions.outside(rule.column, bounds.min_value, bounds.max_value, strict) | keys
    test: Keys = {}
    if rule.set_expectation:
        test = {"allowed": rule.set_expectation.values}
    elif rule.regex_expectation:
        test = {"allowed_regex": rule.regex_expectation.regex}
    return conditions.outliers(rule.column, **test) | keys


def _share(rule: SpecRule) -> str:
    failing = 100 * (1 - rule.threshold) if rule.threshold else rule.threshold
    return f"percent > {failing.normalize():f}%" if failing else "percent > 0%"


def _are_numbers(bounds: StatisticRange) -> bool:
    try:
        return all(isfinite(float(each or 0)) for each in (bounds.min_value, bounds.max_value))
    except ValueError:
        return False


def _statistic(bounds: StatisticRange) -> Keys:
    beyond = {
        "<=" if bounds.strict_min_enabled else "<": bounds.min_value,
        ">=" if bounds.strict_max_enabled else ">": bounds.max_value,
    }
    alarm = " or ".join(f"value {operator} {bound}" for operator, bound in beyond.items() if bound)
    return {"function": _FUNCTIONS[bounds.statistic], "alarm": alarm}
