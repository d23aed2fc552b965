"""Prints Soda 3's verdicts on a file, in the file's order. Takes the file, a URL and a table."""

import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import setuptools  # noqa: F401  Soda needs its distutils.
from soda.scan import Scan

if __name__ == "__main__":
    at = urlsplit(sys.argv[2])
    login = {"host": at.hostname, "port": at.port, "username": at.username, "password": at.password}
    source = {"type": "postgres", "database": at.path[1:], "schema": "shop", **login}
    scan = Scan()
    scan.disable_telemetry()
    scan.set_data_source_name("shop")
    scan.add_configuration_yaml_str(json.dumps({"data_source shop": source}))
    scan.add_sodacl_yaml_str(Path(sys.argv[1]).read_text())
    scan.execute()
    checks = sorted(scan._checks, key=lambda check: check.check_cfg.location.line)
    print(json.dumps([[c.name, c.outcome.value if c.outcome else "error"] for c in checks]))
