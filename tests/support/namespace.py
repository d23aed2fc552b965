"""Over HTTP, Spark listens on every interface, whatever it is told.

So tests marked `in_namespace` run only in a network namespace that has nothing but loopback.
`pytest --engines databricks` moves into one. Otherwise test_namespace.py starts a second pytest.
"""

import os
import sys
from pathlib import Path

import pytest

from tests.support.servers import IS_ROOT, find_program

_LEFT = "WEIR_TEST_LEFT_NAMESPACE"
# The ids of the tests that are left to the second pytest.
PUT_OFF = pytest.StashKey[list[str]]()


def _namespace():
    return str(Path("/proc/self/ns/net").readlink())


def is_isolated():
    return _LEFT in os.environ and os.environ[_LEFT] != _namespace()


def isolated(module, *arguments):
    """The command that runs the module in a namespace of its own."""
    unshare, ip = find_program("unshare", "util-linux"), find_program("ip", "iproute2", "/usr/sbin")
    start = [unshare, "--net" if IS_ROOT else "-rn", "sh", "-c", '"$0" link set lo up && exec "$@"']
    left = f"{_LEFT}={_namespace()}"
    return [*start, ip, "env", left, sys.executable, "-m", module, *map(str, arguments)]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    if "databricks" in (config.getoption("engines") or "").split(",") and not is_isolated():
        config.pluginmanager.getplugin("capturemanager").stop_global_capturing()
        command = isolated("pytest", *config.invocation_params.args)
        os.execv(command[0], command)


def pytest_configure(config):
    config.addinivalue_line("markers", "in_namespace: it needs a network namespace of its own")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    put_off = {item for item in items if item.get_closest_marker("in_namespace")}
    put_off = set() if is_isolated() else put_off
    # xdist adds a test's group to its `nodeid`, and leaves its name alone.
    config.stash[PUT_OFF] = [f"{each.path}::{each.name}" for each in items if each in put_off]
    if not put_off:
        put_off = {item for item in items if item.path.name == "test_namespace.py"}
    config.hook.pytest_deselected(items=list(put_off))
    items[:] = [item for item in items if item not in put_off]
