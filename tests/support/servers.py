"""Throw-away servers on free loopback ports. A test is skipped if its server is not installed."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
import psycopg
import pytest

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_program(name, package, *other_folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, other_folders)]))
    return found or pytest.skip(f"{name} was not found: install {package}")


def eventually(probe, seconds=60, every=0.05):
    """The probe's first true answer. For waiting on other processes, never on the clock."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every)
    return answer


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, is_ready, stop=signal.SIGTERM, seconds=90, **options):
    """A process, from when it is ready until the block ends."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        eventually(lambda: process.poll() is not None or is_ready(), seconds)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def frozen(pid):
    """A server that a test started, with its children: it holds its connections and is silent."""
    server = psutil.Process(pid)
    server.suspend()
    processes = [server, *server.children()]
    try:
        for each in processes:
            each.suspend()
        yield
    finally:
        for each in processes:
            each.resume()


class Postgres:
    password = "test-secret"

    def __init__(self, port):
        self.port = port
        self._numbers = count()

    def url(self, database="postgres"):
        return f"postgresql://weir:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def is_ready(self):
        return psycopg.pq.PGconn.ping(self.url().encode()) == psycopg.pq.Ping.OK


def new_postgres(home):
    """A server with its data in this empty folder, and a function that runs it for a block."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    programs = Path(find_program("initdb", "postgresql", *folders)).resolve().parent
    server = Postgres(free_port())
    (home / "password").write_text(server.password)
    options = {"cwd": home}
    if IS_ROOT:  # PostgreSQL refuses to run as root.
        shutil.chown(home, "nobody")
        options["user"] = "nobody"
    create = "-D data -U weir -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
    subprocess.run(
        [programs / "initdb", *create.split()], check=True, capture_output=True, **options
    )
    serve = f"-D data -h 127.0.0.1 -p {server.port} -k {home} -F -c timezone=UTC"
    command = [programs / "postgres", *serve.split()]
    return server, lambda log: running(command, log, server.is_ready, signal.SIGINT, **options)


def running_redis(home, port):
    program = find_program("redis-server", "redis-server")
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", home]
    return running(command, home / "redis.log", lambda: is_listening(port))


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory(prefix="weir-postgres-") as folder:
        server, run = new_postgres(Path(folder))
        with run(Path(folder, "log")):
            yield server


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    port = free_port()
    with running_redis(tmp_path_factory.mktemp("redis"), port):
        yield f"redis://127.0.0.1:{port}/0"
