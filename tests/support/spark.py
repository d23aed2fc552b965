"""Spark's HiveServer2 endpoint, started from the pyspark wheel."""

import os
import re
import tempfile
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from secrets import token_hex

import pytest
from pyhive import hive

from tests.support.namespace import is_isolated
from tests.support.servers import find_program, free_port, is_listening, running

_LOGGING = """
rootLogger.level = error
rootLogger.appenderRef.out.ref = out
appender.out.type = Console
appender.out.name = out
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = %m%n%ex{1}
logger.tasks.name = org.apache.spark.executor.Executor
logger.tasks.level = info
"""
_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    # A task hears that it is cancelled between rows, or with this reader between batches.
    "spark.sql.parquet.enableVectorizedReader": "false",
}


class HiveServer:
    def __init__(self, port, login):
        self.port, self.login = port, login

    def connect(self, database="default"):
        return hive.connect("127.0.0.1", self.port, database=database, auth=self.login)

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{token_hex(4)}"
        with closing(self.connect()) as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return f"hive://127.0.0.1:{self.port}/{name}?auth={self.login}"


class Spark(HiveServer):
    def __init__(self, port, log):
        super().__init__(port, "NONE")
        self.log = log

    def tasks(self):
        """The numbers of the tasks that were started, and of those that have ended."""
        log = self.log.read_text()
        ends = "Finished|Executor killed|Executor interrupted and killed|Exception in"
        return [
            set(re.findall(rf"^(?:{words}) task .*?\(TID (\d+)\)", log, re.MULTILINE))
            for words in ("Running", ends)
        ]

    def has_running_tasks(self):
        started, ended = self.tasks()
        return bool(started - ended)


def pyspark_folder():
    package = find_spec("pyspark") or pytest.skip("pyspark was not found: pip install pyspark")
    return Path(package.origin).parent


@contextmanager
def spark_server(hive_settings=None, spark_settings=None):
    find_program("java", "default-jre-headless (Java 17 or later)")
    programs, port = pyspark_folder(), free_port()
    with tempfile.TemporaryDirectory(prefix="weir-spark-") as folder:
        home = Path(folder)
        (home / "log4j2.properties").write_text(_LOGGING)
        spark = _SETTINGS | {"spark.local.dir": home} | (spark_settings or {})
        server = {
            "hive.server2.thrift.bind.host": "127.0.0.1",
            "hive.server2.thrift.port": port,
            "hive.server2.thrift.http.port": port,
            "hive.exec.scratchdir": home / "scratch",
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            **(hive_settings or {}),
        }
        assert server.get("hive.server2.transport.mode") != "http" or is_isolated()
        java = f"-Duser.timezone=UTC -Djava.io.tmpdir={home} -XX:TieredStopAtLevel=1"
        command = [
            programs / "bin/spark-submit",
            *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"),
            *("--master", "local[2]", "--driver-java-options", f"{java} -XX:+UseSerialGC"),
            *_options("--conf", spark),
            "spark-internal",
            *_options("--hiveconf", server),
        ]
        environment = {
            **os.environ,
            "SPARK_HOME": str(programs),
            "SPARK_CONF_DIR": folder,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "localhost",
        }
        log = home / "log"
        with running(
            command, log, lambda: is_listening(port), seconds=180, cwd=home, env=environment
        ):
            yield Spark(port, log)


def _options(flag, settings):
    return [word for name, value in settings.items() for word in (flag, f"{name}={value}")]


@pytest.fixture(scope="session")
def spark():
    with spark_server() as server:
        yield server
