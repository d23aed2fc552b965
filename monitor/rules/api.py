from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from checks.templates import template_class
from monitor.models import Rule
from monitor.objects.api import ObjectField
from monitor.objects.specs import SpecSerializer, merged
from monitor.overview.listing import RuleFilter
from monitor.rules import rules, visibility
from monitor.schedules import upcoming
from projects.api.base import ProjectViewSet, get_action, post_action
from projects.audit.api import AuditEntrySerializer


class RuleSerializer(SpecSerializer):
    """Beside these stand a rule's keys in a rule file, such as `name`, `template` and `alarm`."""

    id = serializers.IntegerField(read_only=True)
    object = ObjectField()
    status = serializers.CharField(
        read_only=True, help_text="Of its newest period; empty until it has run."
    )

    def create(self, data: dict[str, Any]) -> Rule:
        return self.update(Rule(object=data["object"]), data)

    def update(self, rule: Rule, data: dict[str, Any]) -> Rule:
        if data.pop("object", rule.object) != rule.object:
            raise serializers.ValidationError(
                {"object": _("A rule cannot move to another object.")}
            )
        stored = rule.spec if rule.pk else {}
        if stored and data.get("template", stored["template"]) != stored["template"]:
            stored |= dict.fromkeys(template_class(stored["template"]).keys())
        user, now = self.context["request"].user, timezone.now()
        spec, _unchecked = rules.validate_rule(rule, merged(stored, data), user, now)
        rules.store(rule.object.project, [(rule, spec)], now)
        return rule


class SqlCheckSerializer(SpecSerializer):
    """Beside these stand the rule's `template` and `sql`, and any other of its keys."""

    object = ObjectField()
    date = serializers.CharField(default="", allow_blank=True, max_length=40)


class RenderedSerializer(serializers.Serializer[Any]):
    sql = serializers.CharField()


class ScheduleSerializer(SpecSerializer):
    """Beside these can stand the rule's `partition` and `window`."""

    object = ObjectField()
    schedule = serializers.CharField()


class UpcomingSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    reads = serializers.CharField(help_text="Empty for the whole table.")


class SchedulePreviewSerializer(serializers.Serializer[Any]):
    words = serializers.CharField()
    upcoming = UpcomingSerializer(many=True)


class Rules(ProjectViewSet, viewsets.ModelViewSet[Rule]):
    queryset = Rule.objects.whole()
    serializer_class = RuleSerializer
    project_field = "object__project"
    filterset_class = RuleFilter

    def perform_destroy(self, rule: Rule) -> None:
        rules.delete_rules([rule], timezone.now())

    @post_action(SqlCheckSerializer, RenderedSerializer, detail=False)
    def check_sql(self, request: Request, **path: str) -> Response:
        """A rule's SQL as the source would get it, or 400 with the cause. Nothing is saved."""
        spec = self.valid(SqlCheckSerializer)
        monitored, date = spec.pop("object"), spec.pop("date")
        return Response({"sql": rules.check_sql(monitored, spec, date, timezone.now())})

    @post_action(ScheduleSerializer, SchedulePreviewSerializer, detail=False)
    def preview_schedule(self, request: Request, **path: str) -> Response:
        """A schedule in words, and its next runs with the rows that each would read."""
        spec = self.valid(ScheduleSerializer)
        found = upcoming.preview(spec.pop("object"), spec, timezone.now())
        return Response(SchedulePreviewSerializer(found).data)

    @get_action(AuditEntrySerializer(many=True), filter_backends=[])
    def changes(self, request: Request, **path: str) -> Response:
        """Its change history, newest first."""
        entries = self.project.audit_entries.filter(subject=self.get_object().subject)
        page = visibility.rule_changes(self.paginate_queryset(entries) or [], self.role)
        return self.get_paginated_response(AuditEntrySerializer(page, many=True).data)
