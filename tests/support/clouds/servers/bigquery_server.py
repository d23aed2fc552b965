"""bqemulator, which runs GoogleSQL on DuckDB."""

import sys

from bqemulator.cli import main
from bqemulator.storage.engine import DuckDBEngine


def download_no_extension(engine):
    engine.execute("SET autoinstall_known_extensions = false")


DuckDBEngine._load_spatial = DuckDBEngine._load_format_extensions = download_no_extension
hosts = ["--rest-host", "127.0.0.1", "--grpc-host", "127.0.0.1"]
main(["start", *hosts, "--rest-port", sys.argv[1], "--grpc-port", "0", "--log-level", "error"])
