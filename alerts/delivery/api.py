from typing import Any

from django.utils import timezone
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.delivery import outbox
from alerts.models import Delivery, Item
from projects.api.base import ProjectViewSet, post_action
from projects.models import Role


class ItemSerializer(serializers.ModelSerializer[Item]):
    class Meta:
        model = Item
        fields = ["incident", "notice", "withheld"]

    def to_representation(self, item: Item) -> dict[str, Any]:
        notice = {key: value for key, value in item.notice.items() if key != "content_with_rows"}
        return super().to_representation(item) | {"notice": notice}


class AttemptSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    channel = serializers.CharField(required=False, help_text="The name of the one that was tried.")
    problem = serializers.CharField()
    answer = serializers.CharField(required=False, help_text="For admins only.")

    def to_representation(self, attempt: dict[str, str]) -> dict[str, Any]:
        is_admin = self.context["view"].role.includes(Role.ADMIN)
        return {key: value for key, value in attempt.items() if is_admin or key != "answer"}


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    recipient = serializers.CharField(source="addressee")
    items = ItemSerializer(many=True)
    attempts = AttemptSerializer(many=True)

    class Meta:
        model = Delivery
        fields = """id channel recipient message_id status problem items attempts created_at
            due_at finished_at""".split()


class Deliveries(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """The delivery log."""

    queryset = Delivery.objects.select_related("user").prefetch_related("items")
    serializer_class = DeliverySerializer
    project_field = "channel__project"
    write_role = Role.ADMIN
    filterset_fields = ["channel", "status"]

    @post_action(responses={202: DeliverySerializer})
    def send_again(self, request: Request, **path: str) -> Response:
        delivery = outbox.send_again(self.get_object(), timezone.now())
        return Response(self.get_serializer(delivery).data, status.HTTP_202_ACCEPTED)
