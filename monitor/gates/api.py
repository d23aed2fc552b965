"""Tasks, their gates, and the instances that calls to a gate make."""

import threading
import time
from typing import Any

from django.conf import settings
from django.utils import timezone
from django_filters import rest_framework as filters
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from monitor.gates import gates, pipelines
from monitor.models import Task, TaskInstance
from monitor.objects.specs import SpecSerializer, merged
from projects.api.base import ProjectViewSet, post_action
from projects.people.accounts import public_url

# Only this many of a process's threads wait for a verdict. Other callers get a Retry-After.
_waiting_room = threading.BoundedSemaphore(4)
_LONGEST_RETRY_AFTER_SECONDS = 10
_HTTP_STATUS: dict[str, int] = {
    TaskInstance.Status.OPEN: status.HTTP_200_OK,
    TaskInstance.Status.BLOCKED: status.HTTP_409_CONFLICT,
    TaskInstance.Status.RUNNING: status.HTTP_503_SERVICE_UNAVAILABLE,
}


class TaskSerializer(SpecSerializer):
    """Beside `id` stand a task's keys in a rule file: name, description, expected_by, notify."""

    id = serializers.IntegerField(read_only=True)

    def update(self, task: Task, data: dict[str, Any]) -> Task:
        pipelines.save_task(task, merged(task.spec if task.pk else {}, data), timezone.now())
        return task


class RuleStateSerializer(serializers.Serializer[Any]):
    rule = serializers.IntegerField()
    name = serializers.CharField()
    object = serializers.CharField()
    status = serializers.CharField(help_text="running, unchecked, suspended, or its result's.")
    message = serializers.CharField()
    blocks = serializers.BooleanField()
    waived = serializers.BooleanField(source="is_waived")
    run = serializers.IntegerField(allow_null=True)
    result = serializers.IntegerField(allow_null=True)


class InstanceSerializer(serializers.ModelSerializer[TaskInstance]):
    task = serializers.CharField(source="task.name")
    released = serializers.BooleanField(source="is_released", help_text="It opened unchecked.")
    waived = serializers.BooleanField(source="opened_by_waiver", help_text="A waiver opened it.")
    message = serializers.CharField(source="summary")
    url = serializers.SerializerMethodField()
    rules = RuleStateSerializer(source="rule_states", many=True, help_text="Its strong rules.")
    retry_after = serializers.SerializerMethodField(help_text="Seconds, while it is running.")

    class Meta:
        model = TaskInstance
        fields = """status id task date attempt released waived message url rules retry_after
            created_at decided_at waived_by waived_at waiver_reason""".split()

    def get_url(self, instance: TaskInstance) -> str:
        return public_url(instance.get_absolute_url())

    def get_retry_after(self, instance: TaskInstance) -> int | None:
        """The longer a gate has taken, the less often its callers need ask."""
        seconds = min(1 + int(_age_seconds(instance) / 4), _LONGEST_RETRY_AFTER_SECONDS)
        return seconds if instance.is_running else None


class CallSerializer(serializers.Serializer[Any]):
    date = serializers.CharField(
        max_length=40, help_text=f"The business date, or `{gates.LATEST}` for the last complete."
    )
    attempt = serializers.CharField(
        max_length=200, help_text="The same one joins the same instance; a new one checks again."
    )


class WaiverSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=2000)


class TaskFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter("name", "icontains", max_length=200)

    class Meta:
        model = Task
        fields = ["name"]


class Tasks(ProjectViewSet, viewsets.ModelViewSet[Task]):
    queryset = Task.objects.prefetch_related("channels")
    serializer_class = TaskSerializer
    filterset_class = TaskFilter
    lookup_field = "name"
    lookup_value_regex = "[^/]+"
    gate_actions = ("gate",)

    def get_object(self) -> Task:
        return pipelines.find_task(self.project, self.kwargs["name"])

    def perform_destroy(self, task: Task) -> None:
        pipelines.delete_task(task)

    @post_action(CallSerializer, dict.fromkeys(_HTTP_STATUS.values(), InstanceSerializer))
    def gate(self, request: Request, **path: str) -> Response:
        """Check the task's data: 200 open, 409 blocked, 503 with Retry-After while it runs."""
        task, asked = self.get_object(), self.valid(CallSerializer)
        instance = gates.call(task, asked["date"], asked["attempt"], self.user, timezone.now())
        # A web worker with one thread has none to spare.
        if request.META.get("wsgi.multithread"):
            _wait_briefly(instance)
        body = InstanceSerializer(instance).data
        response = Response(body, _HTTP_STATUS[instance.status])
        if instance.is_running:
            response["Retry-After"] = body["retry_after"]
            # Or Django would log each such answer as a failure of the server.
            response._has_been_logged = True  # type: ignore[attr-defined]
        return response


class Instances(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """Newest first."""

    queryset = TaskInstance.objects.select_related("task__project").prefetch_related("states")
    serializer_class = InstanceSerializer
    project_field = "task__project"
    filterset_fields = ["task", "task__name", "date", "status"]

    @post_action(WaiverSerializer)
    def waive(self, request: Request, **path: str) -> Response:
        """Let the next attempt for this task and date open, unless a failure is new or worse."""
        instance = self.get_object()
        gates.waive(instance, self.valid(WaiverSerializer)["reason"], self.user, timezone.now())
        return Response(InstanceSerializer(instance).data)


def _wait_briefly(instance: TaskInstance) -> None:
    """So that a quick check is answered in one call."""
    deadline = time.monotonic() + settings.WEIR_GATE_HOLD_SECONDS - _age_seconds(instance)
    if not instance.is_running or not _waiting_room.acquire(blocking=False):
        return
    try:
        undecided = TaskInstance.objects.filter(pk=instance.pk, status=TaskInstance.Status.RUNNING)
        pause_seconds = 0.01
        while time.monotonic() < deadline:
            time.sleep(pause_seconds)
            if not undecided.exists():
                instance.refresh_from_db()
                return
            pause_seconds *= 1.1
    finally:
        _waiting_room.release()


def _age_seconds(instance: TaskInstance) -> float:
    return max((timezone.now() - instance.created_at).total_seconds(), 0)
