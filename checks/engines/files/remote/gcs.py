"""Arrow's client for Google Cloud Storage, with a listing that shows every sub-folder."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import requests
from pyarrow import fs

from checks.engines.cloud.settings import scheme_and_host


class Gcs(fs.GcsFileSystem):  # type: ignore[misc]
    """Unless it lists all that is below, Arrow's leaves out folders that have no marker object."""

    def __init__(self, endpoint: str, token: str, patience_seconds: int) -> None:
        """With no token it is anonymous."""
        scheme, server = scheme_and_host(endpoint or "https://storage.googleapis.com")
        super().__init__(
            anonymous=not token,
            access_token=token or None,
            credential_token_expiration=datetime.now(UTC) + timedelta(days=1) if token else None,
            scheme=scheme,
            endpoint_override=server if endpoint else None,
            retry_time_limit=timedelta(seconds=patience_seconds),
        )
        self._api, self._seconds = f"{scheme}://{server}/storage/v1", 2 * patience_seconds
        self._session = requests.Session()
        self._session.headers.update({"Authorization": f"Bearer {token}"} if token else {})

    def get_file_info(self, wanted: fs.FileSelector | str) -> Any:
        if isinstance(wanted, str) or wanted.recursive:
            return super().get_file_info(wanted)
        bucket, _slash, prefix = f"{wanted.base_dir}/".partition("/")
        found = []
        for page in self._pages(bucket, prefix):
            found += [
                fs.FileInfo(f"{bucket}/{name}", fs.FileType.Directory)
                for name in page.get("prefixes", [])
            ]
            found += [
                fs.FileInfo(f"{bucket}/{each['name']}", fs.FileType.File, size=int(each["size"]))
                for each in page.get("items", [])
            ]
        if prefix and not found and not wanted.allow_not_found:
            raise FileNotFoundError(wanted.base_dir)
        return [each for each in found if each.path != f"{bucket}/{prefix}"]

    def _pages(self, bucket: str, prefix: str) -> Iterator[dict[str, Any]]:
        asked = {"prefix": prefix, "delimiter": "/"}
        while True:
            answer = self._session.get(
                f"{self._api}/b/{bucket}/o", params=asked, timeout=self._seconds
            )
            if answer.status_code == 404:
                raise FileNotFoundError(bucket)
            if not answer.ok:
                cause = "PERMISSION_DENIED" if answer.status_code == 403 else answer.reason
                raise OSError(f"{cause} (status {answer.status_code})")
            yield (page := answer.json())
            if "nextPageToken" not in page:
                return
            asked["pageToken"] = page["nextPageToken"]
