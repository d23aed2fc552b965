"""Weir as its users start it: `weir serve`, or the commands of docker-compose.yml as processes."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests
import yaml

from tests.support.servers import eventually, free_port, is_listening, running

ROOT = Path(__file__).parents[2]
PASSWORD = "correct horse battery"
BIN = Path(sys.executable).parent


class Site:
    def __init__(self, folder, **settings):
        self.folder, self.port, self.log = folder, free_port(), folder / "weir.log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **{name: value for name, value in os.environ.items() if "DJANGO" not in name},
            "WEIR_HOME": str(folder / "home"),
            "WEIR_URL": self.url,
            "WEIR_PUBLIC_URL": self.url,
            "WEIR_WEBHOOK_NETWORKS": "127.0.0.1/32",
            **settings,
        }

    def weir(self, *arguments):
        command = [BIN / "weir", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=120
        )

    def process(self, command, is_ready=lambda: True):
        program, *arguments = command
        return running(
            [BIN / program, *arguments], self.log, is_ready, env=self.environment, cwd=self.folder
        )

    def serving(self, command="serve"):
        return self.process(["weir", command, "--port", str(self.port)], self.is_healthy)

    def migrated_cluster(self):
        """The other services' commands. Needs a store, a broker and a key among the settings."""
        services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
        commands = {
            name: shlex.split(each["command"].replace("0.0.0.0:8000", f"127.0.0.1:{self.port}"))
            for name, each in services.items()
            if "build" in each
        }
        migrated = self.weir(*commands.pop("migrate")[1:])
        assert migrated.returncode == 0, migrated.stderr
        self.log.write_text(migrated.stdout)
        return commands

    @contextmanager
    def clustered(self):
        with ExitStack() as stack:
            processes = {
                name: stack.enter_context(self.process(command))
                for name, command in self.migrated_cluster().items()
            }
            stack.callback(lambda: [process.terminate() for process in processes.values()])
            eventually(self.is_healthy)
            yield processes

    @contextmanager
    def demo(self):
        """The demo's password, once it has done the runs that it starts with."""
        with self.serving("demo"):
            self.environment["WEIR_HOME"] += "/demo"
            self.environment["WEIR_TOKEN"] = self.weir("token", "demo").stdout.strip()
            unfinished = ["runs/?state=queued", "runs/?state=running"]
            eventually(
                lambda: not any(self.api("get", each)["count"] for each in unfinished), 240, 0.5
            )
            yield re.search(r"with the password (\S+)", self.log.read_text())[1]

    def is_healthy(self):
        return is_listening(self.port) and requests.get(f"{self.url}/healthz", timeout=300).ok

    def first_admin(self):
        """A browser's session, signed in through the setup link. Call it before `set_up`."""
        link = re.search(r"http\S+/setup/\S+", self.log.read_text())[0]
        browser = requests.Session()
        browser.get(link)
        form = {"username": "first", "csrfmiddlewaretoken": browser.cookies["weir_csrf"]}
        passwords = dict.fromkeys(["password1", "password2"], PASSWORD)
        assert browser.post(link, form | passwords).url.endswith("/projects/new/")
        return browser

    def set_up(self, warehouse_url):
        """An admin's token, and the project `shop` with the source `default`."""
        self.environment["WEIR_TOKEN"] = self.weir("token", "root", "--create-admin").stdout.strip()
        self.api("post", "/projects/", name="shop")
        self.api("post", "sources/", name="default", url=warehouse_url)

    def request(self, method, path, **body):
        path = path if path.startswith("/") else f"/projects/shop/{path}"
        headers = {"Authorization": f"Bearer {self.environment['WEIR_TOKEN']}"}
        url = f"{self.url}/api/v1{path}"
        return requests.request(method, url, json=body or None, headers=headers, timeout=60)

    def api(self, method, path, **body):
        response = self.request(method, path, **body)
        assert response.ok, (response.status_code, response.text, self.log.read_text())
        return response.json() if response.content else None

    def apply(self, text, *options):
        file = self.folder / "rules.yaml"
        file.write_text(text)
        return self.weir("apply", file, "--project", "shop", *options)

    def finished(self, run):
        eventually(lambda: self.api("get", f"runs/{run['id']}/")["state"] == "done")
        return self.api("get", f"runs/{run['id']}/")


@pytest.fixture
def site(tmp_path):
    """Not yet started."""
    return Site(tmp_path)


@pytest.fixture
def cluster_settings(postgres, redis_url):
    return {
        "WEIR_DATABASE_URL": postgres.new_database(),
        "WEIR_BROKER_URL": redis_url,
        "WEIR_SECRET_KEY": "only for tests",
    }
