"""A folder in a stand-in for S3 or Google Cloud Storage. Tests write its files as local ones."""

from secrets import token_hex
from urllib.parse import urlencode

import pytest
import requests
from pyarrow import fs

from checks.engines.sources import Address
from tests.support.clouds.stand_ins import stand_in
from tests.support.folders import FolderWarehouse

S3_LOGIN = {"access_key_id": "weir", "secret_access_key": "test-secret"}


@pytest.fixture(scope="session")
def aws():
    with stand_in("storage", "aws") as url:
        requests.put(f"{url}/lake", timeout=30).raise_for_status()
        yield url


@pytest.fixture(scope="session")
def gcs():
    with stand_in("storage", "google") as url:
        yield url


class Bucket(FolderWarehouse):
    """Its local files are uploaded when a source is asked for."""

    def __init__(self, path, scheme, options):
        from checks.engines import engine_class

        super().__init__(path)
        self.prefix, self._sent = f"lake/{token_hex(4)} files", {}
        self.url = f"{scheme}://{self.prefix}?{urlencode(options)}"
        self.settings = engine_class(scheme).settings_model.read(Address.parse(self.url))
        self.files = self.settings.file_system()

    def source(self, **options):
        now = {each: each.read_bytes() for each in self.path.rglob("*") if each.is_file()}
        for path in now.keys() | self._sent.keys():
            key = f"{self.prefix}/{path.relative_to(self.path)}"
            if path not in now:
                self.files.delete_file(key)
            elif now[path] != self._sent.get(path):
                with self.files.open_output_stream(key, compression=None) as file:
                    file.write(now[path])
        self._sent = now
        return super().source(**options)

    def names(self):
        listed = self.files.get_file_info(fs.FileSelector(self.prefix, recursive=True))
        return sorted(each.path.removeprefix(f"{self.prefix}/") for each in listed if each.is_file)


@pytest.fixture
def s3(aws, tmp_path):
    return Bucket(tmp_path / "lake", "s3", S3_LOGIN | {"endpoint": aws})


@pytest.fixture
def gs(gcs, tmp_path):
    return Bucket(tmp_path / "lake", "gs", {"anonymous": "true", "endpoint": gcs})
