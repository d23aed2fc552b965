from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.bulk_actions import bulk_actions
from monitor.models import Rule
from monitor.rules.rules import delete_rules
from projects.api.base import IdField, ProjectViewSet

_NEEDS = {"notify": "notify", "copy": "objects"}
_EDITED = ("alarm", "strength", *bulk_actions.TRIGGER_KEYS)
_TRIGGER_HELP = "For edit. It replaces both their task and their schedule; null leaves neither."


def _ids(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=IdField(), max_length=20_000, **options)


class BulkSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(
        ["suspend", "resume", "run", "notify", "copy", "edit", "delete"]
    )
    rules = _ids(allow_empty=False)
    date = serializers.CharField(default="", allow_blank=True, max_length=40, help_text="For run.")
    notify = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="For notify: all their channels."
    )
    objects = _ids(required=False, help_text="For copy: where to.")
    alarm = serializers.CharField(required=False, allow_null=True, help_text="For edit.")
    strength = serializers.ChoiceField(["strong", "weak"], required=False, help_text="For edit.")
    schedule = serializers.CharField(required=False, allow_null=True, help_text=_TRIGGER_HELP)
    task = serializers.CharField(required=False, allow_null=True, help_text=_TRIGGER_HELP)

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        if (needed := _NEEDS.get(asked["action"])) and needed not in asked:
            raise serializers.ValidationError({needed: _("This field is required.")})
        if (asked["action"] == "edit") != any(key in asked for key in _EDITED):
            problem = _("The action edit, and no other, takes alarm, strength, schedule or task.")
            raise serializers.ValidationError({"action": problem})
        return asked


class Bulk(ProjectViewSet):
    serializer_class = BulkSerializer

    @extend_schema(responses={200: inline_serializer("Made", {"rules": _ids(), "runs": _ids()})})
    def create(self, request: Request, **path: str) -> Response:
        """Do one thing to many rules: to all of them or none. It gives the copies or runs made."""
        asked, project, now = self.valid(BulkSerializer), self.project, timezone.now()
        rules = _all_of(Rule.objects.whole().filter(object__project=project), asked, "rules")
        made: dict[str, list[Any]] = {"rules": [], "runs": []}
        if asked["action"] == "run":
            made["runs"] = bulk_actions.run(rules, asked["date"], self.user, now)
        elif asked["action"] == "copy":
            targets = _all_of(project.monitored.prefetch_related("partitions"), asked, "objects")
            made["rules"] = bulk_actions.copy(project, rules, targets, now)
        elif asked["action"] == "delete":
            delete_rules(rules, now)
        elif asked["action"] == "edit":
            keys = {key: asked[key] for key in _EDITED if key in asked}
            triggers = dict.fromkeys(bulk_actions.TRIGGER_KEYS)
            unset = triggers if triggers.keys() & keys else {}
            bulk_actions.edit(project, rules, now, **unset | keys)
        elif asked["action"] == "notify":
            bulk_actions.change(project, rules, now, notify=sorted(set(asked["notify"])))
        else:
            bulk_actions.change(project, rules, now, suspended=asked["action"] == "suspend")
        return Response({key: [row.pk for row in rows] for key, rows in made.items()})


def _all_of(rows: QuerySet[Any], asked: dict[str, Any], key: str) -> list[Any]:
    found = list(rows.filter(pk__in=asked[key]))
    if absent := set(asked[key]) - {row.pk for row in found}:
        raise serializers.ValidationError(
            {key: _("The project has none with the id {absent}.").format(absent=min(absent))}
        )
    return found
