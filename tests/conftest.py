import gc
import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.servers",
    "tests.support.namespace",
    "tests.support.mysql",
    "tests.support.spark",
    "tests.support.apache_hive",
    "tests.support.warehouses",
    "tests.support.trino",
    "tests.support.clickhouse",
    "tests.support.generic",
    "tests.support.folders",
    "tests.support.clouds",
    "tests.support.flights",
    "tests.support.console",
    "tests.support.everything",
    "tests.support.receivers",
    "tests.support.providers",
    "tests.support.sites",
    "tests.support.sign_on",
    "tests.support.browser",
    "tests.support.comparing",
]

settings.register_profile(
    "weir", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("weir")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Under WEIR_TEST_EVERYTHING, a test that cannot run has failed."""
    report = yield
    if report.skipped and os.environ.get("WEIR_TEST_EVERYTHING"):
        report.outcome = "failed"
        report.longrepr = f"Skipped: {report.longrepr[-1]}"
    return report


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of ids: a compressed file holds the time, so workers would collect apart."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    """All that is loaded by now lasts, and the collector would walk it again and again."""
    gc.freeze()
