"""A source belongs to the site. A grant lets one project read some or all of it."""

from collections.abc import Mapping
from dataclasses import replace

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from checks.base.errors import SourceError, SourceUnavailableError
from checks.engines import engine_class, local_files, sources
from monitor.models.uploads import local_copy
from projects.models import Project
from projects.store import references
from projects.store.encryption import WrongKeyError, unseal
from projects.web.languages import translated


def with_secrets_read(address: sources.Address, named: Mapping[str, str]) -> sources.Address:
    """With each of these references replaced by what it names now."""
    try:
        secrets = {name: references.resolve(reference) for name, reference in named.items()}
    except references.SecretUnavailableError as error:
        raise SourceUnavailableError(str(error)) from None
    except references.SecretReferenceError as error:
        raise SourceError(str(error)) from None
    options = {name: secrets.pop(name, text) for name, text in address.options.items()}
    return replace(
        address,
        username=secrets.get("username", address.username),
        password=secrets.get("password", address.password),
        options=options,
    )


class Source(models.Model):
    # Rules name it, so it never changes. Two projects may each have a source of the same name.
    name = models.SlugField()
    # Set for the folder of a project's uploads, which has no URL and is no site admin's concern.
    uploads_of = models.OneToOneField(Project, models.CASCADE, null=True, related_name="+")
    kind = models.CharField(max_length=20)
    sealed_url = models.TextField()
    # The parts of its login that name a variable or a file, each with what it names.
    references = models.JSONField(default=dict, blank=True)
    # The address without its login or options.
    location = models.TextField()
    # As they were when it was last reached.
    schemas = models.JSONField(default=list)
    # The report of its last self-test, and the topics on which it was wrong.
    self_test = models.TextField(blank=True, default="")
    self_test_failures = models.JSONField(default=list, blank=True)
    functions = models.JSONField(default=list, blank=True)
    # Null stands for the engine's own list.
    allowed_parameters = models.JSONField(null=True, blank=True)
    timeout_seconds = models.PositiveIntegerField(
        default=sources.DEFAULT_TIMEOUT_SECONDS,
        validators=[MinValueValidator(1), MaxValueValidator(sources.MAX_TIMEOUT_SECONDS)],
    )
    max_runs = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(1000)]
    )

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.pk])

    @property
    def engine_label(self) -> str:
        try:
            return capfirst(translated(engine_class(self.kind).label))
        except SourceError:  # Its driver is no longer installed.
            return self.kind

    @property
    def holds_files(self) -> bool:
        try:
            return engine_class(self.kind).names_are_paths
        except SourceError:
            return False

    @property
    def self_test_warning(self) -> str:
        if not self.self_test_failures:
            return ""
        return _(
            "The server failed the self-test on {topics}. Rules that rely on that end in an error."
        ).format(topics=", ".join(map(translated, self.self_test_failures)))

    def address(self) -> sources.Address:
        try:
            if self.uploads_of_id:
                return local_files(local_copy(self.uploads_of_id))
            return sources.Address.parse(unseal(self.sealed_url))
        except OSError as error:
            raise SourceUnavailableError(
                _("The uploads cannot be read: {error}").format(error=error)
            ) from None
        except WrongKeyError as error:
            raise SourceError(str(error)) from None

    def opened_to(self, schemas: list[str] | None, *, is_writable: bool = False) -> sources.Source:
        parameters = self.allowed_parameters
        return sources.Source(
            with_secrets_read(self.address(), self.references),
            schemas=None if schemas is None else frozenset(schemas),
            functions=frozenset(name.lower() for name in self.functions),
            timeout_seconds=self.timeout_seconds,
            allowed_parameters=None if parameters is None else frozenset(parameters),
            is_writable=is_writable,
            is_suspect=bool(self.self_test_failures),
        )


class Grant(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="grants")
    source = models.ForeignKey(Source, models.CASCADE, related_name="grants")
    # The source's, repeated so that the store can keep it unique within the project.
    name = models.SlugField()
    # Null stands for all of them.
    schemas = models.JSONField(null=True, blank=True)
    # Whether results tables, exports and comparisons' rows may be written to those schemas.
    writable = models.BooleanField(default=False)

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint("project", "name", name="one_source_per_name")]

    def __str__(self) -> str:
        return self.name
