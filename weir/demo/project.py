"""The demo's user, source and rules. Its results come from really running them."""

import secrets
from contextlib import suppress
from datetime import date, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

import weir.celery  # noqa: F401  The app that dispatches the runs queued here.
from checks.importers.reader import read_rules
from monitor.comparisons import schema_comparisons
from monitor.gates import gates
from monitor.insights import profiles
from monitor.models import ProjectTemplate, Rule, Source
from monitor.project_templates import project_templates
from monitor.rule_files import applying
from monitor.runs import runs
from monitor.sources import sources
from projects.models import Project, User
from weir.demo import alerts
from weir.demo.shop import build_shop

USERNAME = "demo"
_DAYS_RUN = 21


def prepare(home: Path) -> tuple[str, str]:
    """The username and a new password. What was changed on an earlier start is kept."""
    now, password = timezone.now(), secrets.token_urlsafe(9)
    user, _ = User.objects.get_or_create(username=USERNAME, defaults={"is_superuser": True})
    user.set_password(password)
    user.save()
    warehouse = home / "shop.duckdb"
    build_shop(warehouse, first_start=user.date_joined.date(), today=now.date())
    with transaction.atomic():
        project, is_new = Project.objects.get_or_create(name="shop")
        alerts.start_receiver(project, now)
        if is_new:
            _fill(project, warehouse, user, now)
            alerts.plan_maintenance(project, user, now)
        _run_missed_days(project, now)
    return USERNAME, password


def _fill(project: Project, warehouse: Path, user: User, now: datetime) -> None:
    source = Source(name="warehouse")
    sources.set_url(source, f"duckdb:///{quote(str(warehouse))}")
    sources.verify(source, may_be_down=False)
    sources.save_source(source, [project], None)
    content = files("weir.demo").joinpath("rules.yaml").read_bytes()
    file = read_rules(content, "rules.yaml")
    applying.apply_file(project, file, user, now)
    for monitored in project.monitored.all():
        profiles.request(monitored, now)
    sides = {"source": source.name, "against_source": source.name}
    schemas = {"schema": "sales", "against_schema": "lake"}
    schema_comparisons.request(project, sides | schemas, user, now)
    filled = Rule.objects.get(object__project=project, name="email filled")
    project_templates.save_template(
        ProjectTemplate(project=project), project_templates.spec_from(filled, "Mostly filled")
    )


def _run_missed_days(project: Project, now: datetime) -> None:
    done = set(project.runs.values_list("object", "date"))
    days: list[date] = [now.date() - timedelta(back) for back in range(_DAYS_RUN, 0, -1)]
    monitored = list(
        project.monitored.filter(
            rules__suspended=False, rules__task=None, rules__watched=None, source="warehouse"
        ).distinct()
    )
    tasks = list(project.tasks.all())
    for day in map(str, days):
        for task in tasks:
            with suppress(ValidationError):  # Someone's task may have no rule.
                gates.call(task, day, "1", None, now)
        for each in monitored:
            if (each.pk, day) not in done:
                with suppress(ValidationError):  # Someone's hourly rule needs more than a date.
                    runs.start_run(each, None, now, date=day)
