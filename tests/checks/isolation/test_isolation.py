"""Calls in child processes. Their functions are lambdas, which travel by value."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

from checks.base import language
from checks.base.crashes import CrashError
from checks.base.errors import (
    CancelledError,
    CheckError,
    DataError,
    MemoryLimitError,
    TimedOutError,
)
from checks.base.memory import capacity_mb
from checks.base.scratch import remove_abandoned
from checks.isolation import calls, child, pool
from checks.isolation.calls import Callback, ChildDiedError, MemoryLimits
from tests.support.servers import eventually

LIMITS = MemoryLimits(each_mb=400, together_mb=4000)


def call(function, limits=LIMITS, cancelled=None):
    return calls.call(function, limits, cancelled or threading.Event())


def test_a_warm_child_is_used_again_and_can_call_back():
    double = Callback(lambda number: (2 * number, os.getpid()))
    with pool.borrowed() as used:
        used.kill()  # loky retires a child that earlier tests have made grow.

    assert call(os.getpid) == call(os.getpid) != os.getpid()
    assert call(lambda: double(21)) == (42, os.getpid())


def test_an_error_arrives_whole_and_in_the_callers_language():
    def fail():
        raise DataError("DuckDB", "a cause", "a row")

    with language.use_language("zh_Hans"), pytest.raises(DataError) as raised:
        call(fail)
    with language.use_language("zh_Hans"):
        assert str(raised.value) == str(DataError("DuckDB", "a cause"))
    assert raised.value.withheld == "a row"


def test_a_crash_is_logged_by_the_parent(caplog):
    with caplog.at_level(logging.ERROR), pytest.raises(CrashError, match="ZeroDivisionError"):
        call(lambda: 1 / 0)

    assert "division by zero" in caplog.text


def test_a_greedy_call_names_the_limit_leaves_no_file_and_harms_no_other():
    folders = []
    note = Callback(folders.append)

    def eat():
        Path(tempfile.gettempdir(), "rows").write_text("secret")
        note(tempfile.gettempdir())
        eaten = [b"x" * 2**20 + bytes(n) for n in range(600)]
        time.sleep(60 * bool(eaten))

    with pytest.raises(MemoryLimitError, match="400 MB"):
        call(eat)

    assert not Path(folders[0]).exists()
    assert call(lambda: 1) == 1


def test_the_largest_call_is_stopped_when_all_together_need_too_much():
    with pytest.raises(ChildDiedError, match=r"Together.* 50 MB"):
        call(lambda: (b"x" * (100 * 2**20 + os.getpid()), time.sleep(60)), MemoryLimits(400, 50))


def test_a_child_that_is_killed_costs_at_most_its_own_call():
    with pytest.raises(ChildDiedError, match="400 MB"):
        call(lambda: os.kill(os.getpid(), signal.SIGKILL))
    idle = psutil.Process(call(os.getpid))
    idle.kill()
    idle.wait(30)

    assert call(os.getpid) != idle.pid


def test_a_statement_that_ignores_its_time_out_is_killed(monkeypatch):
    monkeypatch.setattr(calls, "GRACE_SECONDS", 0.2)

    def hang():
        with child.current().within(0.1):
            time.sleep(60)

    with pytest.raises(TimedOutError, match=r"0\.1 s"):
        call(hang)


def test_a_call_that_waits_outside_any_statement_is_killed(monkeypatch):
    monkeypatch.setattr(calls, "GRACE_SECONDS", 0.2)
    monkeypatch.setattr(calls, "_QUIET_SECONDS", 0.1)

    with pytest.raises(TimedOutError):
        call(lambda: time.sleep(60))


def test_a_call_that_ignores_a_cancel_is_killed(monkeypatch):
    monkeypatch.setattr(calls, "GRACE_SECONDS", 0.2)
    cancelled = threading.Event()
    cancel = Callback(cancelled.set)

    def hang():
        with child.current().within(3600):
            cancel()
            time.sleep(60)

    with pytest.raises(CancelledError):
        call(hang, cancelled=cancelled)


def test_a_callbacks_refusal_is_raised_in_the_child():
    def refuse():
        raise CheckError("No.")

    remote = Callback(refuse)
    with pytest.raises(CheckError, match="No"):
        call(lambda: remote())


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 2**29}),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": 2**29}),
        ("4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": 2**29}),
    ],
)
def test_the_memory_there_is_follows_the_cgroup(tmp_path, groups, files):
    assert capacity_mb(tmp_path) == psutil.virtual_memory().total // 2**20
    written = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, text in {"proc/self/cgroup": groups, **written}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    assert capacity_mb(tmp_path) == 512


def test_rows_are_removed_once_their_process_has_been_killed_and_not_before(tmp_path):
    script = """
import pathlib, time
from checks.base.scratch import scratch_folder
with scratch_folder() as folder:
    pathlib.Path(folder, "rows").touch()
    time.sleep(60)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as process:
        (rows,) = eventually(lambda: list(tmp_path.rglob("rows")))
        remove_abandoned(tmp_path)
        process.kill()
    assert rows.exists()

    remove_abandoned(tmp_path)

    assert not list(tmp_path.iterdir())
