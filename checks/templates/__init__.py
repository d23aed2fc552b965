"""The rule templates, by name."""

from checks.base.errors import suggestion
from checks.base.fields import invalid
from checks.base.language import _
from checks.templates.base import Template
from checks.templates.continuity import Continuity
from checks.templates.dataset_match import DatasetMatch
from checks.templates.duplicates import Duplicates
from checks.templates.field_metric import FieldMetric
from checks.templates.freshness import Freshness
from checks.templates.nulls import Nulls
from checks.templates.outliers import Outliers
from checks.templates.reference import Reference
from checks.templates.row_condition import RowCondition
from checks.templates.row_count import RowCount
from checks.templates.schema import Schema
from checks.templates.sql_assertion import SqlAssertion
from checks.templates.sql_metric import SqlMetric
from checks.templates.table_condition import TableCondition
from checks.templates.watch import Watch

TEMPLATES: dict[str, type[Template]] = {
    "row_count": RowCount,
    "duplicates": Duplicates,
    "nulls": Nulls,
    "outliers": Outliers,
    "field_metric": FieldMetric,
    "freshness": Freshness,
    "schema": Schema,
    "row_condition": RowCondition,
    "table_condition": TableCondition,
    "sql_assertion": SqlAssertion,
    "sql_metric": SqlMetric,
    "reference": Reference,
    "continuity": Continuity,
    "dataset_match": DatasetMatch,
    "watch": Watch,
}


def template_class(name: object) -> type[Template]:
    if isinstance(name, str) and name in TEMPLATES:
        return TEMPLATES[name]
    hint = suggestion(str(name), TEMPLATES) or _(" Use one of {names}.").format(
        names=", ".join(TEMPLATES)
    )
    problem = (
        _("A rule needs a template.")
        if name is None
        else _("There is no template '{name}'.").format(name=name)
    )
    raise invalid("template", problem + hint)
