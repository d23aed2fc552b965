"""Starting a stand-in. What it needs beyond Weir's packages, or in other versions, is installed
into a folder of its own on first use."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from tests.support.servers import find_program, free_port, is_listening, running

_HERE = Path(__file__).parent
_CACHE = Path.home() / ".cache/weir-engines"
_AZURITE = "azurite@3.35.0"
_PACKAGES = {
    "bigquery": """annotated-doc==0.0.7 bqemulator==1.4.0 fastapi==0.170.10 fastavro==1.16.0
        google-cloud-bigquery-storage==2.44.0 grpcio-health-checking==1.86.0 h11==0.16.0
        httpcore==1.0.9 httpx==0.29.0 opentelemetry-sdk==1.46.2 orjson==3.13.0 protobuf==7.37.1
        opentelemetry-semantic-conventions==0.67b2 pydantic-settings==2.17.0 python-dotenv==1.2.5
        sqlglot==30.11.0 starlette==1.11.2 structlog==26.1.0 uvicorn==0.58.0""",
    "oidc": """authlib==1.6.12 blinker==1.9.0 flask==3.1.3 h11==0.16.0 htpy==26.5.1 httpcore==1.0.9
        httpx==0.29.0 itsdangerous==2.2.0 jinja2==3.1.6 oidc-provider-mock==0.3.4""",
    "snowflake": """asn1crypto==1.5.1 fakesnow==0.12.1 h11==0.16.0 platformdirs==4.16.0
        pyopenssl==26.5.1 snowflake-connector-python==4.8.1 sqlglot==30.22.0 starlette==1.11.2
        uvicorn==0.58.0""",
    "storage": """blinker==1.9.0 flask==3.1.3 flask-cors==6.1.0 gcp-storage-emulator==2026.7.19
        itsdangerous==2.2.0 jinja2==3.1.6 moto==5.2.7 py-partiql-parser==0.6.3 responses==0.26.3
        xmltodict==1.1.1""",
}


def _installed(name):
    packages = _PACKAGES[name].split()
    folder = _CACHE / f"{name}-{sha256(repr((packages, sys.version)).encode()).hexdigest()[:8]}"
    with FileLock(f"{folder}.lock"):
        if not (folder / "complete").exists():
            pip = [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--upgrade", "--target", folder, *packages], check=True)
            (folder / "complete").touch()
    return folder


@contextmanager
def stand_in(name, *arguments):
    """Yields its URL. It is `servers/NAME_server.py`, which takes a port and the arguments."""
    port = free_port()
    command = [sys.executable, _HERE / f"servers/{name}_server.py", str(port), *arguments]
    environment = os.environ | {"PYTHONPATH": str(_installed(name)), "TZ": "UTC"}
    with (
        tempfile.TemporaryDirectory(prefix=f"weir-{name}-") as home,
        running(command, Path(home, "log"), lambda: is_listening(port), cwd=home, env=environment),
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def azurite(account, key):
    """Yields the URL of Microsoft's stand-in for Azure's blobs."""
    folder, port = _CACHE / _AZURITE, free_port()
    with FileLock(f"{folder}.lock"):
        if not (folder / "package-lock.json").exists():
            options = ["--silent", "--no-audit", "--ignore-scripts", "--prefix", folder]
            subprocess.run([find_program("npm", "npm"), "install", *options, _AZURITE], check=True)
    command = [folder / "node_modules/.bin/azurite-blob", "--blobPort", str(port), "--silent"]
    command += ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck"]
    environment = os.environ | {"AZURITE_ACCOUNTS": f"{account}:{key}"}
    with (
        tempfile.TemporaryDirectory(prefix="weir-azurite-") as home,
        running(command, Path(home, "log"), lambda: is_listening(port), cwd=home, env=environment),
    ):
        yield f"http://127.0.0.1:{port}"
