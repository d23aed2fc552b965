"""The console in this process: a project with a warehouse, a clock to move, a worker to turn."""

import threading
from contextlib import nullcontext
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import time_machine
from django.db import connection
from django.test import Client
from django.utils import timezone

from monitor.jobs import next_job, worker
from monitor.models import Run, Source
from monitor.models.jobs import WarehouseJob
from monitor.sources import sources
from monitor.watches import alerting
from projects.jobs.jobs import job_models, run_tick
from projects.models import Project, Token, User
from tests.support.warehouses import NOW, SQLiteWarehouse
from weir.celery import app


class Clock:
    def __init__(self, traveller):
        self._traveller = traveller

    def now(self):
        return timezone.now()

    def advance(self, **span):
        self._traveller.shift(timedelta(**span))

    def move_to(self, moment):
        self._traveller.move_to(moment)


def tick():
    """Tick while no worker is free."""
    run_tick(timezone.now())


def work():
    """Tick, and do all that is due, as the workers would."""
    for module in app.conf.include:
        import_module(module)
    tick()
    senders = [kind for kind in job_models() if not issubclass(kind, WarehouseJob)]
    for _ in range(1000):
        due = [
            job
            for kind in senders
            for job in kind.objects.filter(dispatch_at__isnull=False).order_by("dispatch_at")
            if job.due_at <= timezone.now()
        ]
        for job in sorted(due, key=lambda job: (job.due_at, job.pk)):
            app.tasks[job.task_name].run(job.pk)
        if not (any(work_once(queue, goes_on=True) for queue in worker.QUEUES) or due):
            return
        alerting.send_due(timezone.now())  # As the next tick would.
    raise AssertionError(f"These stay due: {due}")


def work_once(queue, goes_on=False):
    """Carry out the queue's next job, if it has one that can start."""
    if started := next_job.start_next(queue, [], 1, timezone.now()):
        carry_out(started.job, goes_on)
    return started


def work_on(run_id, goes_on=False):
    """Carry out this run."""
    run = Run.objects.get(pk=run_id)
    assert run.start(timezone.now(), slots=[])
    carry_out(run, goes_on)


def carry_out(job, goes_on):
    """`goes_on` lets other runs follow a run, however long that took."""
    # The thread that renews a lease cannot see a test's uncommitted job, and would stop it.
    renew_every = timedelta(hours=1) if connection.in_atomic_block else worker._RENEW_EVERY
    with (
        patch("monitor.followers.following.QUICK_SECONDS", 1000 if goes_on else 0),
        patch.object(worker, "_RENEW_EVERY", renew_every),
    ):
        worker.carry_out(job, threading.Event())


class Api:
    """Calls as one user. A path is under the project unless it starts with a slash."""

    def __init__(self, user, project="shop"):
        self.client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')[1]}"})
        self.project = project

    def call(self, method, path, body=None, expect=None):
        url = (
            f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/{self.project}/{path}"
        )
        sent = {} if body is None else {"data": body, "content_type": "application/json"}
        response = getattr(self.client, method)(url, **sent)
        is_expected = response.status_code == expect if expect else response.status_code < 300
        assert is_expected, (response.status_code, response.content)
        return response.json() if response.content else None

    def get(self, path, expect=None):
        return self.call("get", path, expect=expect)

    def list(self, path):
        return self.get(path)["results"]

    def post(self, path, expect=None, **body):
        return self.call("post", path, body, expect)

    def patch(self, path, expect=None, **body):
        return self.call("patch", path, body, expect)

    def delete(self, path, expect=None):
        return self.call("delete", path, expect=expect)

    def refusal(self, path, method="post", **body):
        """The message of a 400."""
        return self.call(method, path, body, 400)["error"]["message"]

    def run(self, rule, date="", **options):
        """Run one rule to its end, and give its result."""
        run = self.post("runs/", object=rule["object"], rules=[rule["id"]], date=date, **options)
        work()
        return self.get(f"runs/{run['id']}/")["results"][0]


def member(project, role, username=None):
    name = username or role
    user = User.objects.create_user(name, f"{name}@example.com")
    project.memberships.create(user=user, role=role)
    return user


def signed_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def connect(project, url, name="default", schemas=None, **limits):
    source = Source(name=name, **limits)
    sources.set_url(source, url)
    sources.save_source(source, [project], schemas)
    return source


@pytest.fixture
def clock():
    """It stands at 06:30 UTC on 2026-02-01 until it is moved."""
    with time_machine.travel(NOW, tick=False) as traveller:
        yield Clock(traveller)


@pytest.fixture
def unisolated(monkeypatch):
    """Sources are read in this process, for a test that patches what reads them."""
    monkeypatch.setattr("checks.isolation.calls.call", lambda function, *limits: function())
    call = SimpleNamespace(on_cancel=lambda cancel: None, within=nullcontext)
    monkeypatch.setattr("checks.isolation.child.current", lambda: call)


@pytest.fixture
def project(db, clock):
    return Project.objects.create(name="shop")


@pytest.fixture
def site_admin(db):
    return User.objects.create_superuser("root", "root@example.com", "a long password")


@pytest.fixture
def api(project, site_admin):
    return Api(site_admin)


@pytest.fixture
def pages(project, site_admin):
    return signed_in(site_admin)


@pytest.fixture
def hook(api, receiver):
    return api.post("channels/", name="hook", kind="webhook", url=receiver.url)["name"]


@pytest.fixture
def shop(request, project):
    """The source `default`. Its `orders` has four rows on 2026-01-30, and four on the 31st of
    which one lacks an email."""
    warehouse = SQLiteWarehouse.start(request)
    rows = [(n, f"{n}@example.com", 10 * n, f"2026-01-{30 + n // 5}") for n in range(1, 9)]
    rows[-1] = (8, None, 80, "2026-01-31")
    warehouse.create(
        {"id": "integer", "email": "text", "amount": "integer", "dt": "text"}, rows, "orders"
    )
    connect(project, warehouse.url)
    return warehouse


@pytest.fixture
def orders(api, shop):
    """The monitored object, once it has been inspected."""
    (added,) = api.post("objects/add-tables/", tables=["orders"])
    work()
    return api.get(f"objects/{added['id']}/")


@pytest.fixture
def add_rule(api, orders):
    """By default, a daily rule that passes on 2026-01-30 and alarms on the 31st."""

    def add(name="email filled", **keys):
        template = {} if "template" in keys else {"template": "nulls", "columns": ["email"]}
        spec = {"name": name, "partition": "dt=${yyyy-MM-dd}", **template, **keys}
        return api.post("rules/", object=orders["id"], **spec)

    return add


def begin(instance, clock):
    """A worker begins to measure the instance's last rule, and does not finish."""
    run = Run.claim(instance["rules"][-1]["run"], clock.now())
    run.update(started_at=clock.now(), due_at=clock.now() + timedelta(days=1))
    return run
