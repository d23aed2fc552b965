from typing import ClassVar

from checks.base.language import _, gettext_noop, ngettext
from checks.measure.metrics import Aggregate, Metric, Reading
from checks.tables.rows import Rows
from checks.templates.base import Template


class RowCount(Template):
    label = gettext_noop("Row count")
    summary = gettext_noop("How many rows there are.")
    default_dimension = "volume"
    default_alarm = "value = 0"
    can_be_grouped = True
    is_judged_on_no_rows: ClassVar[bool] = True
    is_count: ClassVar[bool] = True
    adds_up: ClassVar[bool] = True

    def metric(self, rows: Rows) -> Metric:
        return Aggregate("count")

    def describe(self, reading: Reading) -> str:
        return ngettext("{count:,} row", "{count:,} rows", reading.rows).format(count=reading.rows)

    def suggested_name(self) -> str:
        return _("row count")
