"""Saving, trying and granting sources."""

from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from checks.base.errors import CheckError, SourceUnavailableError, suggestion
from checks.engines import engine_class, local_files
from checks.engines.sources import Address
from monitor.jobs import reads
from monitor.jobs.warehouse import site_reader
from monitor.models import Grant, Source
from monitor.models.sources import with_secrets_read
from projects.models import Project
from projects.store import references
from projects.store.encryption import seal
from projects.web.validation import refusing

# The fields that `reach` fills in.
FOUND = ["schemas", "self_test", "self_test_failures"]


def set_url(source: Source, url: str) -> None:
    """Point the source somewhere, without saving it. A bare path means a folder."""
    if PurePath(url).is_absolute():
        url = local_files(url).as_url()
    with refusing(ValueError, CheckError, on="url"):
        address = Address.parse(url)
        engine = engine_class(address.scheme)
        named = references.among(engine.settings_model.login_in(address))
        address = with_secrets_read(address, named)
        source.kind, source.location = engine.kind, engine.settings_model.location(address)
    source.sealed_url, source.references = seal(url), named


def reach(source: Source) -> list[str]:
    """Connect, note what is FOUND, and return its schemas. Raises CheckError with the cause."""
    schemas, report = site_reader(source).read(reads.tested, source.name)
    source.schemas, source.self_test, source.self_test_failures = (
        schemas,
        report.text,
        report.failed,
    )
    return schemas


def verify(source: Source, *, may_be_down: bool) -> str:
    """Refuse a source that cannot be read. If it may be down and is, return the reason."""
    try:
        reach(source)
    except CheckError as error:
        if may_be_down and isinstance(error, SourceUnavailableError):
            return str(error)
        raise ValidationError(str(error)) from None
    return ""


@transaction.atomic
def save_source(
    source: Source, projects: list[Project], schemas: list[str] | None, *, writable: bool = False
) -> list[Grant]:
    for project in projects:
        _check_grant(source, project, schemas)
    source.save()
    return [grant(source, project, schemas, writable=writable) for project in projects]


def grant(
    source: Source, project: Project, schemas: list[str] | None = None, *, writable: bool = False
) -> Grant:
    """Let the project read these schemas, or all for None, in place of any that it had."""
    _check_grant(source, project, schemas)
    fields = {"name": source.name, "schemas": schemas, "writable": writable}
    return Grant.objects.update_or_create(source=source, project=project, defaults=fields)[0]


def _check_grant(source: Source, project: Project, schemas: list[str] | None) -> None:
    if project.grants.filter(name=source.name).exclude(source=source.pk).exists():
        problem = _("{project} has another source called {source}.")
        raise ValidationError({"name": problem.format(project=project, source=source.name)})
    for schema in schemas or []:
        if source.schemas and schema not in source.schemas:
            problem = _("{source} has no schema '{schema}'.{hint}").format(
                source=source, schema=schema, hint=suggestion(schema, source.schemas)
            )
            raise ValidationError({"schemas": problem})


def require_granted(project: Project, name: str) -> None:
    names = list(project.grants.values_list("name", flat=True))
    if name not in names:
        hint = suggestion(name, names) or " " + _("A site admin can connect or grant it.")
        problem = _("{project} has no source '{name}'.{hint}")
        raise ValidationError({"source": problem.format(project=project, name=name, hint=hint)})


def require_writable(project: Project, name: str) -> None:
    require_granted(project, name)
    if not project.grants.get(name=name).writable:
        problem = _("{project} may not write to the source '{name}'. A site admin can allow that.")
        raise ValidationError(problem.format(project=project, name=name))
