"""An operator for Airflow 2 and 3 that fails its task unless a Weir gate opens."""

from __future__ import annotations

from datetime import tzinfo
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from airflow.exceptions import AirflowException

from weir_gate.client import Client
from weir_gate.gate import call_gate
from weir_gate.intervals import date_of_interval

try:
    from airflow.sdk import BaseHook, BaseOperator
except ImportError:  # Before Airflow 3.1.
    from airflow.hooks.base import BaseHook
    from airflow.models import BaseOperator


class WeirGateOperator(BaseOperator):  # type: ignore[misc]
    """Each try checks the data anew. It returns the task instance that Weir's API gives.

    :param project: The Weir project.
    :param gate: The Weir task whose gate to call.
    :param date: The business date. By default, the start of the run's data interval.
    :param conn_id: A connection whose host is Weir's URL and whose password is a token.
        By default, WEIR_URL and WEIR_TOKEN are read from the environment.
    :param timeout_seconds: How long to wait for a verdict. By default, without a limit.
    """

    template_fields = ("project", "gate", "date")

    def __init__(
        self,
        *,
        project: str,
        gate: str,
        date: str | None = None,
        conn_id: str | None = None,
        timeout_seconds: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.project, self.gate, self.date = project, gate, date
        self.conn_id, self.timeout_seconds = conn_id, timeout_seconds

    def execute(self, context: Any) -> dict[str, Any]:
        start, end = context.get("data_interval_start"), context.get("data_interval_end")
        verdict = call_gate(
            self._client(),
            self.gate,
            date_of_interval(start, end, self._zone()) if self.date is None else self.date,
            timeout_seconds=self.timeout_seconds,
            on_waiting=lambda url: self.log.info("Waiting for %s", url),
        )
        if not verdict.is_open:
            raise AirflowException(str(verdict))
        self.log.info("%s", verdict)
        return verdict.instance

    def _zone(self) -> tzinfo:
        """A timetable may have its own. The DAG's is only that of its `start_date`, or UTC."""
        timetable = self.dag.timetable
        own = getattr(timetable, "timezone", None) or getattr(timetable, "_timezone", None)
        zone: tzinfo = ZoneInfo(own) if isinstance(own, str) else own or self.dag.timezone
        return zone

    def _client(self) -> Client:
        if self.conn_id is None:
            return Client(self.project)
        connection = BaseHook.get_connection(self.conn_id)
        url = connection.host or ""
        if "://" not in url:  # Airflow takes a connection's URI apart.
            is_plain = (connection.schema or connection.conn_type) == "http"
            url = f"{'http' if is_plain else 'https'}://{url}"
        parts = urlsplit(url)
        if connection.port and not parts.port:
            url = parts._replace(netloc=f"{parts.netloc}:{connection.port}").geturl()
        return Client(self.project, url, connection.password or "")
