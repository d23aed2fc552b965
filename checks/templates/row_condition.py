from checks.base.fields import SqlText, parameter
from checks.base.language import _, gettext_noop
from checks.measure.metrics import Reading
from checks.sql import build
from checks.sql.build import Sql
from checks.tables.rows import Rows
from checks.templates.base import RowTemplate, share_of_rows
from checks.templates.custom import SqlTemplate


class RowCondition(SqlTemplate, RowTemplate):
    label = gettext_noop("Row condition")
    summary = gettext_noop("Rows for which a SQL condition is not true.")

    sql: SqlText = parameter(
        "sql",
        gettext_noop("Condition"),
        gettext_noop("True for a good row, such as shipped_at >= ordered_at. NULL fails."),
    )

    def breaks(self, rows: Rows) -> Sql:
        return build.negate(build.is_true(self._condition(rows)))

    def as_query(self, rows: Rows) -> Sql:
        return rows.select(where=self.breaks(rows))

    def to_try(self, rows: Rows) -> Sql:
        """With one item, as the source would describe each column of a wide table for each rule."""
        return rows.select(build.alias(build.number(1), "one"), where=self.breaks(rows))

    def is_null(self, rows: Rows) -> Sql:
        return build.is_null(self._condition(rows))

    def _condition(self, rows: Rows) -> Sql:
        return rows.session.once((rows, "condition", self.sql), lambda: rows.condition(self.sql))

    def describe(self, reading: Reading) -> str:
        return _("The condition is not met in {share}").format(share=share_of_rows(reading))
