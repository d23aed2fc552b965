"""A watch, as a rule file or the API describes it."""

from typing import Annotated, Any, ClassVar

from pydantic import (
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from checks.base.fields import (
    Confidential,
    Name,
    Text,
    ZoneName,
    invalid,
    problems,
    refuse_unknown_keys,
)
from checks.rules.model import DataObject, Inherited
from checks.rules.table_patterns import TablePatterns
from checks.templates import template_class


class Watch(Inherited):
    """Schemas or patterns. Each table that matches gets a `watch` rule with these settings."""

    RULE_NAME: ClassVar[str] = "watch"

    name: Name | None = None
    source: Name = "default"
    tables: TablePatterns = Field(min_length=1)
    exclude: TablePatterns = []
    timezone: ZoneName | None = None
    # Whether what is merely unusual waits for the project's daily digest.
    digest: bool = True
    # The template's parameters, by table.
    corrections: Annotated[dict[Text, dict[str, Any]], Confidential()] = {}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        """Also takes a pattern alone."""
        if isinstance(data, dict):
            known = [key for key in cls.model_fields if key not in ("partition", "window")]
            refuse_unknown_keys(data, known)
        return {"tables": data} if isinstance(data, str) else data

    @field_validator("corrections")
    @classmethod
    def _fit_the_template(cls, given: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        models = {}
        for table, keys in given.items():
            try:
                models[table] = template_class("watch").model_validate(keys | {"template": "watch"})
            except ValidationError as error:
                path, message = problems(error)[0]
                raise invalid(table, ": ".join([*map(str, path[:1]), message])) from None
        return {
            table: each.model_dump(mode="json", exclude_defaults=True, exclude={"template"})
            for table, each in models.items()
        }

    @property
    def title(self) -> str:
        return self.name or ", ".join(self.tables)[:200]

    def rule_for(self, table: str) -> dict[str, Any]:
        """As a file would hold it."""
        keys = set(Inherited.model_fields)
        settings = self.model_dump(mode="json", include=keys, exclude_defaults=True)
        own = {"name": self.RULE_NAME, "template": "watch", "strength": "weak"}
        return own | settings | self.corrections.get(table, {})

    def object_for(self, table: str) -> DataObject:
        where = {"source": self.source, "table": table, "timezone": self.timezone}
        return DataObject.model_validate({**where, "rules": [self.rule_for(table)]})
