"""The rule templates, by name. Each is imported on first use, so a command starts sooner."""

from functools import cache
from pkgutil import resolve_name

from checks.base.errors import suggestion_or_all
from checks.base.fields import invalid
from checks.base.language import _
from checks.templates.base import Template

TEMPLATES = {
    "row_count": "checks.templates.row_count:RowCount",
    "duplicates": "checks.templates.duplicates:Duplicates",
    "nulls": "checks.templates.nulls:Nulls",
    "outliers": "checks.templates.outliers:Outliers",
    "field_metric": "checks.templates.field_metric:FieldMetric",
    "freshness": "checks.templates.freshness:Freshness",
    "schema": "checks.templates.schema:Schema",
    "row_condition": "checks.templates.row_condition:RowCondition",
    "table_condition": "checks.templates.table_condition:TableCondition",
    "sql_assertion": "checks.templates.sql_assertion:SqlAssertion",
    "sql_metric": "checks.templates.sql_metric:SqlMetric",
    "reference": "checks.templates.reference:Reference",
    "continuity": "checks.templates.continuity:Continuity",
    "dataset_match": "checks.templates.dataset_match:DatasetMatch",
    "watch": "checks.templates.watch:Watch",
}


def template_class(name: object) -> type[Template]:
    if isinstance(name, str) and name in TEMPLATES:
        return _imported(TEMPLATES[name])
    hint = suggestion_or_all(str(name), TEMPLATES)
    problem = (
        _("A rule needs a template.")
        if name is None
        else _("There is no template '{name}'.").format(name=name)
    )
    raise invalid("template", problem + hint)


def template_classes() -> dict[str, type[Template]]:
    return {name: template_class(name) for name in TEMPLATES}


@cache
def _imported(path: str) -> type[Template]:
    found: type[Template] = resolve_name(path)
    return found
