"""The manual's examples, run as they are written."""

import re
import subprocess

import pytest

from tests.support.sites import BIN, ROOT
from tests.support.warehouses import SQLiteWarehouse


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def shell(request, site):
    """Runs a script in a folder that holds shop.sqlite and the rules.yaml of Getting started."""
    rows = [("a@example.com", day) for day in ("2026-01-24", "2026-01-31")]
    SQLiteWarehouse.start(request).create({"email": "text", "dt": "text"}, rows, "orders")
    (site.folder / "rules.yaml").write_text(blocks("getting-started.md", "yaml")[0])
    environment = site.environment | {"PATH": f"{BIN}:{site.environment['PATH']}"}

    def run(*scripts):
        script = "\n".join(scripts).replace("http://127.0.0.1:8000", site.url)
        command = ["bash", "-e", "-c", script]
        done = subprocess.run(
            command, cwd=site.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_first_check(shell):
    assert "email filled" in shell(blocks("getting-started.md", "sh")[-1])


def test_the_api_apply_and_backup_examples(site, shell):
    (backup,) = (each for each in blocks("operations.md", "sh") if "weir backup" in each)
    with site.serving():
        output = shell(*blocks("api.md", "sh"), backup)

    assert "+ orders / email filled" in output
    assert "- name: email filled" in output
    assert "Restored" in output


def test_every_setting_is_listed():
    read = set(re.findall(r'\("(WEIR_\w+)"', (ROOT / "weir/settings.py").read_text()))

    assert read - set(re.findall(r"WEIR_\w+", (ROOT / "docs/operations.md").read_text())) == set()
