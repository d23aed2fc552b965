"""Running statements on BigQuery, each as a job with a label and a cap on what it may cost."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TypeVar
from uuid import uuid4

import requests
from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError, RetryError
from google.auth.exceptions import GoogleAuthError, TransportError
from google.cloud import bigquery

from checks.base.errors import (
    CheckError,
    DataError,
    QuotingError,
    SourceError,
    SourceUnavailableError,
    cannot_connect,
    says,
)
from checks.base.language import _
from checks.engines.bigquery.settings import BigQuerySettings
from checks.engines.connection import Connection, Row
from checks.engines.sources import Source

Job = TypeVar("Job", bigquery.QueryJob, bigquery.LoadJob)

LABELS = {"application": "weir"}
_REQUEST_SECONDS = 60
# By default, the client tries for ten minutes to reach a server that is down.
_RETRY = bigquery.DEFAULT_RETRY.with_timeout(10)
PATIENCE: dict[str, Any] = {"retry": _RETRY, "timeout": _REQUEST_SECONDS}
# The reasons are those of https://cloud.google.com/bigquery/docs/error-messages.
_TEMPORARY = set(
    """backendError internalError jobBackendError jobInternalError jobRateLimitExceeded
    rateLimitExceeded tableUnavailable""".split()
)
_ABOUT_NO_ROW = set(
    """accessDenied billingNotEnabled billingTierLimitExceeded blocked duplicate notFound
    quotaExceeded resourcesExceeded responseTooLarge stopped timeout""".split()
)


class BigQueryConnection(Connection):
    # Jobs do not wait for each other, and most of a small one's time is spent starting it.
    runs_two_at_once = True

    def __init__(self, source: Source, settings: BigQuerySettings) -> None:
        super().__init__(source)
        self.settings = settings
        self._scans: list[int] = []
        with self.asking():
            self.client = bigquery.Client(
                settings.billing_project or settings.project_id,
                settings.credentials(),
                location=settings.job_location or None,
                client_options={"api_endpoint": settings.endpoint or None},
            )

    def execute(self, sql: str) -> list[Row]:
        with self._running(sql, None) as rows:
            return [row.values() for row in rows]

    def stream(self, sql: str, size: int) -> Generator[Sequence[Row]]:
        with self._running(sql, size) as rows:
            for page in rows.pages:
                self.watchdog.refuse_if_cancelled()
                if part := [row.values() for row in page]:
                    yield part

    def dry_run(self, sql: str) -> bigquery.QueryJob:
        """It is free, and reads no row."""
        self.watchdog.refuse_if_cancelled()
        with self.asking():
            config = bigquery.QueryJobConfig(dry_run=True, use_query_cache=False)
            return self.client.query(sql, config, job_retry=None, **PATIENCE)

    def second_connection(self) -> Connection:
        return self

    def scanned_bytes(self) -> int:
        return sum(self._scans)

    def close(self) -> None:
        self.client.close()

    @contextmanager
    def job(self, start: Callable[[str], Job]) -> Iterator[Job]:
        """`start` takes the job's id. Only the job tells the location in which to cancel it."""
        started: list[Job] = []

        def cancel() -> None:
            for each in started:
                self.client.cancel_job(each.job_id, each.project, each.location, **PATIENCE)

        with self.watchdog.watching(cancel):
            with self.asking():
                started.append(start(f"weir_{uuid4().hex}"))
            yield started[0]

    @contextmanager
    def asking(self, *, reads_rows: bool = False) -> Iterator[None]:
        try:
            yield
        except (GoogleAPIError, GoogleAuthError, requests.RequestException) as error:
            raise self._error(error, reads_rows) from None

    @contextmanager
    def _running(self, sql: str, page_size: int | None) -> Iterator[Any]:
        config = bigquery.QueryJobConfig(labels=LABELS, job_timeout_ms=1000 * self.backstop_seconds)
        if most := int(Decimal(self.settings.max_gb_billed or 0) * 10**9):
            config.maximum_bytes_billed = most

        def start(job_id: str) -> bigquery.QueryJob:
            return self.client.query(sql, config, job_id, job_retry=None, **PATIENCE)

        with self.job(start) as job:
            try:
                with self.asking(reads_rows=True):
                    rows = job.result(page_size, retry=_RETRY, job_retry=None)
                    self._scans.append(job.total_bytes_processed or 0)
                    yield rows
            except DataError:
                # Wrong SQL and a wrong value have one reason. A dry run finds only the first.
                self.dry_run(sql)
                raise

    def _error(self, error: Exception, reads_rows: bool) -> CheckError:
        cause = error.cause if isinstance(error, RetryError) else error
        if not isinstance(cause, GoogleAPICallError):
            is_network = isinstance(cause, requests.RequestException | TransportError)
            is_temporary = is_network and not isinstance(cause, requests.exceptions.SSLError)
            return cannot_connect(self.settings.redacted(cause), is_temporary=is_temporary)
        first: dict[str, str] = next(iter(cause.errors), {})
        reason = first.get("reason", "")
        said = self.settings.redacted(first.get("message") or cause.message)
        if cause.code == 401:
            return says("BigQuery", said, SourceError)
        if reason in _TEMPORARY or (not reason and (cause.code or 0) >= 429):
            return says("BigQuery", reason or f"HTTP {cause.code}", SourceUnavailableError)
        if reason == "bytesBilledLimitExceeded":
            return CheckError(
                _(
                    "The query would be billed for more than the source's max_gb_billed of "
                    "{most} GB, so it did not run. Give the rule a partition, or raise the limit."
                ).format(most=self.settings.max_gb_billed)
            )
        if reads_rows and reason not in _ABOUT_NO_ROW:
            return DataError("BigQuery", reason, said)
        return says("BigQuery", said, QuotingError)
