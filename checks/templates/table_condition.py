from fractions import Fraction
from typing import ClassVar

from sqlglot import exp

from checks.base.errors import CheckError
from checks.base.fields import SqlText, parameter
from checks.base.language import _, gettext_noop
from checks.measure.metrics import Expression, Metric, Reading
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.templates.custom import SqlTemplate

# Aggregates that sqlglot reads as plain calls.
_OTHER_AGGREGATES = frozenset({"every", "product", "total"})


class TableCondition(SqlTemplate):
    label = gettext_noop("Table condition")
    summary = gettext_noop("A SQL condition on aggregates of all the rows.")
    has_a_trend = False
    can_be_grouped = True
    default_dimension = "accuracy"
    is_judged_on_no_rows: ClassVar[bool] = True

    sql: SqlText = parameter(
        "sql",
        gettext_noop("Condition"),
        gettext_noop("True for a good table, such as sum(debit) = sum(credit). NULL fails."),
    )

    def metric(self, rows: Rows) -> Metric:
        condition = rows.condition(self.sql)
        _refuse_bare_columns(condition, rows.table.engine.source.functions)
        return Expression(
            build.when(condition, build.number(0), build.number(1)),
            lambda cell, count: Reading(Fraction(cell != 0), count),
        )

    def as_query(self, rows: Rows) -> Sql:
        return rows.select(build.alias(rows.condition(self.sql), "is_met"))

    def describe(self, reading: Reading) -> str:
        return _("The condition is not met") if reading.value else _("The condition is met")


def _refuse_bare_columns(condition: Sql, site_functions: frozenset[str]) -> None:
    """SQLite and MySQL would judge such a column by one row of their choice."""

    def takes_many_rows(node: Sql) -> bool:
        if isinstance(node, exp.Max | exp.Min) and node.expressions:
            return False
        if isinstance(node, exp.Anonymous):
            return node.name.lower() in _OTHER_AGGREGATES | site_functions
        is_over_the_result = isinstance(node.parent, exp.Window)
        kinds = (exp.AggFunc, exp.Filter, exp.WithinGroup, exp.Query)
        return isinstance(node, kinds) and not is_over_the_result

    for node in condition.walk(prune=takes_many_rows):
        if isinstance(node, exp.Column):
            raise CheckError(
                _(
                    "{column} must be inside an aggregate, such as min({column}). To test every "
                    "row, use a row condition."
                ).format(column=node.name)
            )
