from typing import Any

from django.db import models

from checks.rules.saved import SavedTemplate
from checks.templates import template_class
from projects.models import Project
from projects.web.languages import translated


class ProjectTemplate(models.Model):
    """A rule with parameters. The rules that are made from it do not follow its later changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="templates")
    name = models.CharField(max_length=200)
    # Its `description`, `parameters` and `rule`.
    definition = models.JSONField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("project", "name", name="one_template_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> dict[str, Any]:
        return {"name": self.name, **self.definition}

    @property
    def described(self) -> SavedTemplate:
        return SavedTemplate.model_validate(self.spec)

    @property
    def template_label(self) -> str:
        return translated(template_class(self.definition["rule"]["template"]).label)
