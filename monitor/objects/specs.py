"""Objects and rules go through the API in the terms of a rule file."""

from typing import Any

from rest_framework import serializers

from monitor.rules import visibility


class SpecSerializer(serializers.Serializer[Any]):
    """Keys that are not declared pass through, for the rule model to judge. Null unsets one."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        declared: dict[str, Any] = super().to_internal_value(data)
        return declared | {key: data[key] for key in data if key not in self.fields}

    def to_representation(self, row: Any) -> dict[str, Any]:
        return super().to_representation(row) | visibility.spec(row, self.context["view"].role)

    def create(self, data: dict[str, Any]) -> Any:
        """As an update of an empty row of the view's model."""
        view = self.context["view"]
        return self.update(view.queryset.model(project=view.project), data)


def merged(stored: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in (stored | changes).items() if value is not None}
