from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.channels import setup
from alerts.channels.kinds import KINDS
from alerts.delivery.api import DeliverySerializer
from alerts.models import Channel
from projects.api.base import UNPAGED, ProjectViewSet, post_action
from projects.models import Role


class ChannelSerializer(serializers.ModelSerializer[Channel]):
    """The kind's own settings stand beside these, such as `url` for a webhook or a bot."""

    kind = serializers.ChoiceField(list(KINDS))
    signing_secret = serializers.CharField(read_only=True, required=False, help_text="Given once.")

    class Meta:
        model = Channel
        read_only_fields = ["destination", "is_failing", "problem"]
        fields = ["id", "name", "kind", *read_only_fields, "signing_secret"]

    def create(self, data: dict[str, Any]) -> Channel:
        channel = Channel(project=self.context["view"].project, **data)
        return self.update(channel, data)

    def update(self, channel: Channel, data: dict[str, Any]) -> Channel:
        if data.get("kind", channel.kind) != channel.kind:
            raise serializers.ValidationError({"kind": _("A channel's kind cannot change.")})
        channel.name = data.get("name", channel.name)
        given = {key: value for key, value in self.initial_data.items() if key not in self.fields}
        is_site_admin = self.context["request"].user.is_superuser
        new = setup.save_channel(channel, given, timezone.now(), by_site_admin=is_site_admin)
        vars(channel).update(new)
        return channel


class Channels(ProjectViewSet, viewsets.ModelViewSet[Channel]):
    """Where alerts go. The kind `webhook` is saved only once it has answered the challenge."""

    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    write_role = Role.ADMIN
    filterset_fields = ["name", "kind", "is_failing"]

    def perform_destroy(self, channel: Channel) -> None:
        setup.delete_channel(channel)

    @post_action(responses={202: DeliverySerializer(many=True)}, **UNPAGED)
    def test(self, request: Request, **path: str) -> Response:
        """Queue a test message for each of the channel's addresses."""
        deliveries = setup.send_test(self.get_object(), self.user, timezone.now())
        body = DeliverySerializer(deliveries, many=True, context=self.get_serializer_context())
        return Response(body.data, status.HTTP_202_ACCEPTED)

    @post_action(responses={204: None})
    def verify(self, request: Request, **path: str) -> Response:
        """Send a webhook its challenge."""
        setup.verify(self.get_object(), timezone.now())
        return Response(status=status.HTTP_204_NO_CONTENT)
