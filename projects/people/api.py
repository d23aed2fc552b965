"""Projects, members, users and tokens."""

from typing import Any

from django.contrib.auth.forms import PasswordChangeForm
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from checks.time.calendars import Calendar
from projects.api.base import (
    ListCreateDestroy,
    ListRetrieveUpdate,
    ProjectViewSet,
    SignedInViewSet,
    SiteAdminViewSet,
    post_action,
)
from projects.models import GroupRole, Membership, Project, Role, Token, User
from projects.people import accounts
from projects.people.access import authorise, require_site_admin
from projects.sign_in import identities, second_factors
from projects.web.validation import validated


class ProjectSerializer(serializers.ModelSerializer[Project]):
    class Meta:
        model = Project
        fields = ["name", "timezone", "language", "row_contents_in_alerts", "calendar"]
        extra_kwargs = {
            "calendar": {
                "help_text": 'As in a rule file: {"holidays": "US-IL", "dates": ["12-24"]}.'
            }
        }

    def validate_calendar(self, given: Any) -> dict[str, Any]:
        return validated(Calendar, given).spec

    def validate_name(self, name: str) -> str:
        if isinstance(self.instance, Project) and name != self.instance.name:
            raise serializers.ValidationError(_("A project's name cannot change."))
        return name


class Projects(mixins.CreateModelMixin, ListRetrieveUpdate, SignedInViewSet):
    """The projects that you can see. A site admin creates one; its admins change it."""

    queryset = Project.objects.none()
    serializer_class = ProjectSerializer
    lookup_field = "name"
    lookup_url_kwarg = "project"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[Project]:
        return self.user.visible_projects() if self.user.is_authenticated else self.queryset

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.action == "create":
            require_site_admin(self.user)
        elif self.action == "partial_update":
            authorise(self.user, self.kwargs["project"], Role.ADMIN)


def password_link_field() -> serializers.CharField:
    help_text = "Given once, when the user is new."
    return serializers.CharField(
        read_only=True, required=False, allow_null=True, help_text=help_text
    )


class MembershipSerializer(serializers.ModelSerializer[Membership]):
    def update(self, membership: Membership, data: dict[str, Any]) -> Membership:
        if "user" in data:
            raise serializers.ValidationError(_("Only a member's role can change."))
        accounts.change_role(membership, data.get("role", membership.role))
        return membership


class MemberSerializer(MembershipSerializer):
    username = serializers.CharField(source="user.username", max_length=150)
    email = serializers.EmailField(source="user.email", required=False)
    password_link = password_link_field()

    class Meta:
        model = Membership
        fields = ["id", "username", "email", "role", "password_link"]

    def create(self, data: dict[str, Any]) -> Membership:
        project, role = self.context["view"].project, data.get("role", Role.VIEWER)
        membership, link = accounts.add_member(project, role=role, **data["user"])
        vars(membership)["password_link"] = link or None
        return membership


class Members(ListCreateDestroy, mixins.UpdateModelMixin, ProjectViewSet):
    """The project's members. Adding an unknown username with an email address invites them."""

    queryset = Membership.objects.filter(user__service_of=None).select_related("user")
    serializer_class = MemberSerializer
    write_role = Role.ADMIN

    def perform_destroy(self, membership: Membership) -> None:
        accounts.remove_role(membership)


class GroupRoleSerializer(serializers.ModelSerializer[GroupRole]):
    class Meta:
        model = GroupRole
        fields = ["id", "group", "role"]

    def create(self, data: dict[str, Any]) -> GroupRole:
        return accounts.give_group_role(self.context["view"].project, **data)

    def update(self, given: GroupRole, data: dict[str, Any]) -> GroupRole:
        if data.get("group", given.group) != given.group:
            raise serializers.ValidationError(_("Only a member's role can change."))
        accounts.change_role(given, data.get("role", given.role))
        return given


class GroupRoles(ProjectViewSet, viewsets.ModelViewSet[GroupRole]):
    """The roles that the project gives to groups at the sign-on provider."""

    queryset = GroupRole.objects.all()
    serializer_class = GroupRoleSerializer
    write_role = Role.ADMIN

    def perform_destroy(self, given: GroupRole) -> None:
        accounts.remove_role(given)


class MeSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = [
            "username",
            "email",
            "phone",
            "timezone",
            "language",
            "uses_sso",
            "has_second_factor",
        ]
        read_only_fields = ["username"]


class PasswordSerializer(serializers.Serializer[Any]):
    old_password = serializers.CharField(write_only=True, trim_whitespace=False)
    new_password = serializers.CharField(write_only=True, trim_whitespace=False)


class Me(mixins.RetrieveModelMixin, mixins.UpdateModelMixin, SignedInViewSet):
    """Where alerts reach you, and how pages are shown to you."""

    serializer_class = MeSerializer

    def get_object(self) -> User:
        return self.user

    @extend_schema(request=PasswordSerializer, responses={204: None})
    def password(self, request: Request) -> Response:
        """Change your password. It signs you out of the console; your tokens stay."""
        if not self.user.has_password:
            raise ValidationError(_("You do not sign in with a password."))
        asked = self.valid(PasswordSerializer)
        twice = dict.fromkeys(["new_password1", "new_password2"], asked["new_password"])
        form = PasswordChangeForm(self.user, asked | twice)
        if not form.is_valid():
            errors = form.errors.as_data()
            raise ValidationError({key.rstrip("12"): found for key, found in errors.items()})
        form.save()
        return Response(status=status.HTTP_204_NO_CONTENT)


class TokenSerializer(serializers.ModelSerializer[Token]):
    secret = serializers.CharField(read_only=True, required=False, help_text="Given once.")

    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "expires_at", "gates_only", "secret"]
        read_only_fields = ["created_at"]

    def create(self, data: dict[str, Any]) -> Token:
        request = self.context["request"]
        if request.user.service_of_id:
            raise PermissionDenied(_("Only a person can make a token."))
        owner = self.context["view"].token_owner()
        accounts.require_active(owner)
        # A token must not be a way to outlive itself.
        ends = filter(None, [data.get("expires_at"), request.auth.expires_at])
        data["expires_at"] = min(ends, default=None)
        token, secret = Token.issue(owner, **data)
        vars(token)["secret"] = secret
        return token


class Tokens(ListCreateDestroy, SignedInViewSet):
    """Your own API tokens."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return Token.objects.filter(user=self.user.pk)

    def token_owner(self) -> User:
        return self.user


class UserSerializer(serializers.ModelSerializer[User]):
    groups: Any = serializers.SlugRelatedField("name", many=True, read_only=True)
    service_of: Any = serializers.SlugRelatedField("name", read_only=True, allow_null=True)

    class Meta:
        model = User
        fields = """id username email phone is_superuser is_active last_login uses_sso groups
            has_second_factor service_of""".split()
        read_only_fields = ["username", "last_login"]

    def update(self, user: User, changes: dict[str, Any]) -> User:
        for right, reason in accounts.fixed_rights(user, self.context["request"].user).items():
            if right in changes and changes[right] != getattr(user, right):
                raise serializers.ValidationError(reason)
        return super().update(user, changes)


class Users(ListRetrieveUpdate, SiteAdminViewSet):
    """The site's users. Setting `is_active` to false ends a user's sessions and tokens."""

    queryset = (
        User.objects.order_by("username")
        .select_related("second_factor", "service_of")
        .prefetch_related("groups")
    )
    serializer_class = UserSerializer
    filterset_fields = ["username", "is_active"]

    @post_action(responses=inline_serializer("Link", {"link": serializers.URLField()}))
    def password_link(self, request: Request, **path: str) -> Response:
        """A link with which the user sets a new password. It works once, for three days."""
        return Response({"link": accounts.issue_password_link(self.get_object())})

    @post_action(responses={204: None})
    def remove_second_factor(self, request: Request, **path: str) -> Response:
        """For a user who has lost both their authenticator app and their recovery codes."""
        second_factors.remove(accounts.other_than(self.user, self.get_object()))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @post_action(responses={204: None})
    def disconnect(self, request: Request, **path: str) -> Response:
        """Part the user from their identity at the sign-on provider. Their tokens are revoked."""
        identities.disconnect(accounts.other_than(self.user, self.get_object()))
        return Response(status=status.HTTP_204_NO_CONTENT)
