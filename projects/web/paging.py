from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

MOST_COUNTED = 20_000


class QuickPaginator(Paginator[Any]):
    """Counts only so far past the page that is asked for, since millions take long to count."""

    # The URL's parameter that holds the page's number.
    key = "page"
    _reach = MOST_COUNTED

    def validate_number(self, number: Any) -> int:
        if str(number).isdecimal() and len(str(number)) < 10 and "count" not in vars(self):
            self._reach = MOST_COUNTED + int(number) * self.per_page
        return super().validate_number(number)

    @cached_property
    def count(self) -> int:
        rows = self.object_list
        if isinstance(rows, QuerySet):
            return rows.order_by().values("pk")[: self._reach].count()
        return len(rows)

    @property
    def is_exact(self) -> bool:
        return self.count < self._reach
