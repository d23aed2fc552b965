from typing import Any

from django.db.models import prefetch_related_objects
from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.models import ProjectTemplate, Rule
from monitor.objects.api import ObjectField
from monitor.objects.specs import SpecSerializer, merged
from monitor.project_templates import project_templates
from monitor.rules.api import RuleSerializer
from projects.api.base import UNPAGED, IdField, ProjectViewSet, post_action


class TemplateSerializer(SpecSerializer):
    """Beside these stand its `description`, its `parameters` and its `rule`."""

    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=200)
    from_rule = IdField(
        write_only=True,
        required=False,
        help_text="A rule to make it from. Its columns become parameters.",
    )

    def update(self, template: ProjectTemplate, data: dict[str, Any]) -> ProjectTemplate:
        spec = template.spec if template.pk else {}
        if pk := data.pop("from_rule", None):
            rule = get_object_or_404(Rule.objects.filter(object__project=template.project), pk=pk)
            spec = project_templates.spec_from(rule, data.get("name", template.name))
        project_templates.save_template(template, merged(spec, data))
        return template


class TargetSerializer(serializers.Serializer[Any]):
    object = ObjectField()
    parameters = serializers.DictField(default=dict, help_text="Those that differ for this one.")


class ApplyTemplateSerializer(serializers.Serializer[Any]):
    objects = serializers.ListField(
        child=TargetSerializer(), max_length=project_templates.MAX_OBJECTS_AT_ONCE
    )
    parameters = serializers.DictField(default=dict, help_text="For all of the objects.")


class Templates(ProjectViewSet, viewsets.ModelViewSet[ProjectTemplate]):
    """Rules with parameters, to put on many objects."""

    queryset = ProjectTemplate.objects.all()
    serializer_class = TemplateSerializer
    filterset_fields = ["name"]

    @post_action(ApplyTemplateSerializer, {201: RuleSerializer(many=True)}, **UNPAGED)
    def apply(self, request: Request, **path: str) -> Response:
        """Make a rule from it on each of the objects: on all of them, or on none."""
        template, asked = self.get_object(), self.valid(ApplyTemplateSerializer)
        targets = [
            (each["object"], asked["parameters"] | each["parameters"]) for each in asked["objects"]
        ]
        made = project_templates.apply(template, targets, self.user, timezone.now())
        prefetch_related_objects(made, "channels")
        shown = RuleSerializer(made, many=True, context=self.get_serializer_context())
        return Response(shown.data, status.HTTP_201_CREATED)
