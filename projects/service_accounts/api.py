from typing import Any

from rest_framework import serializers, viewsets
from rest_framework.request import Request

from projects.api.base import ListCreateDestroy, ProjectViewSet
from projects.models import Membership, Role, Token, User
from projects.people.api import MembershipSerializer, TokenSerializer
from projects.service_accounts import service_accounts


class ServiceAccountSerializer(MembershipSerializer):
    name = serializers.CharField(source="user.service_name", max_length=50)
    username = serializers.CharField(source="user.username", read_only=True)
    is_active = serializers.BooleanField(source="user.is_active", read_only=True)

    class Meta:
        model = Membership
        fields = ["name", "username", "role", "is_active"]

    def create(self, data: dict[str, Any]) -> Membership:
        project, name = self.context["view"].project, data["user"]["service_name"]
        return service_accounts.create(project, name, data.get("role", Role.EDITOR))


class _AdminViewSet(ProjectViewSet):
    read_role = write_role = Role.ADMIN

    def account(self) -> Membership:
        return service_accounts.find(self.project, self.kwargs["name"])


class ServiceAccounts(_AdminViewSet, viewsets.ModelViewSet[Membership]):
    """Accounts for pipelines. A new one is an editor, unless you give another role."""

    queryset = Membership.objects.exclude(user__service_of=None).select_related("user")
    serializer_class = ServiceAccountSerializer
    lookup_field = "name"
    lookup_value_regex = r"[-\w]+"

    def get_object(self) -> Membership:
        return self.account()

    def perform_destroy(self, account: Membership) -> None:
        service_accounts.delete(account)


class ServiceTokens(ListCreateDestroy, _AdminViewSet):
    """A service account's tokens. They go on working when whoever made them leaves."""

    queryset = Token.objects.all()
    serializer_class = TokenSerializer
    project_field = "user__service_of"
    lookup_url_kwarg = "token_id"

    def get_queryset(self) -> Any:
        tokens = super().get_queryset()
        return tokens.filter(user=self.token_owner()) if hasattr(self, "project") else tokens

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        self.account()  # A 404 comes before any fault in the body.

    def token_owner(self) -> User:
        return self.account().user
