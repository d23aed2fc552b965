"""Two sources in one test. A test that takes `warehouse` and `other` runs on every pair."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from checks.run.runner import run_checks
from checks.tables.rows import Rows
from checks.tables.selection import Selection
from checks.tables.session import Session
from checks.tables.workspace import LocalWorkspace
from checks.transfer.destination import Destination
from checks.transfer.export import export
from tests.support.folders import FolderWarehouse
from tests.support.warehouses import WAREHOUSES, checks_of, chosen_engines, parameter


def pytest_generate_tests(metafunc):
    if "other" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("others")
        chosen = [*sorted(chosen_engines(metafunc.config)), "folder"]
        kinds = [kind for kind in chosen if not mark or kind in mark.args]
        metafunc.parametrize("other", list(map(parameter, kinds)), indirect=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "others(*kinds): the engines of a test's second source")


@pytest.fixture
def other(request, tmp_path):
    """A second source, which is never the first even if its engine is the same."""
    (home := tmp_path / "other").mkdir()
    if request.param == "folder":
        return FolderWarehouse(home / "lake")
    if request.param in ("duckdb", "sqlite"):
        made = WAREHOUSES[request.param](f"{request.param}:///{home}/other.db")
        made.connect().close()
        return made
    return WAREHOUSES[request.param].start(request)


def match(table="u", source=None, **keys):
    against = {"table": table, "source": source} | keys.pop("against", {})
    return {"template": "dataset_match", "against": against, **keys}


def run_across(warehouse, other, *rules, workspace=None, **on_object):
    """The second source is called `other`, and can be written to."""
    sources = {"default": warehouse.source(), "other": other.source(is_writable=True)}
    with Session(sources, workspace) as session:
        return run_checks(session, checks_of(*rules, **on_object), at=None, now=datetime.now(UTC))


class Keeping(LocalWorkspace):
    """Keeps each rule's differing rows in a file of its name."""

    def differences_path(self, rule):
        return self.folder / f"{rule}.parquet"


def counts(result):
    """The outcomes that any key has, and the changes by column."""
    assert result.status != "error", result.message
    names = ("matched", "changed", "missing", "extra", "duplicated", "columns")
    return {name: result.details[name] for name in names if result.details[name]}


def exported(warehouse, other, folder, selection=None, **destination):
    sources = {"default": warehouse.source(), "other": other.source(is_writable=True)}
    with Session(sources, LocalWorkspace(folder)) as session:
        selection = Selection(**selection or {"table": "t"})
        rows = Rows.open(session, selection, datetime(2026, 1, 31), ZoneInfo("UTC"))
        return export(rows, Destination(source="other", **destination))
