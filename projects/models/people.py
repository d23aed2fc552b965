"""Projects, the people in them, and their API tokens."""

import hashlib
import secrets
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone as clock
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from checks.base.fields import find_zone
from checks.time.calendars import Calendar
from projects.web.validation import refusing

# E.164.
PHONE = r"^\+[1-9][0-9]{6,14}$"


class Role(models.TextChoices):
    """Each role can do all that those before it can."""

    VIEWER = "viewer", gettext_lazy("Viewer")
    DATA_VIEWER = "data_viewer", gettext_lazy("Data viewer")
    EDITOR = "editor", gettext_lazy("Editor")
    ADMIN = "admin", gettext_lazy("Admin")

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


def validate_timezone(name: str) -> None:
    with refusing(ValueError):
        find_zone(name)


class User(AbstractUser):
    """A superuser is a site admin: they manage sources and users, and are admin everywhere."""

    phone = models.CharField(
        gettext_lazy("phone"),
        max_length=16,
        blank=True,
        validators=[
            RegexValidator(PHONE, gettext_lazy("Write it like +8613800138000, with no spaces."))
        ],
        help_text=gettext_lazy("For alerts by SMS. Start with + and the country code."),
    )

    timezone = models.CharField(
        gettext_lazy("time zone"),
        max_length=64,
        blank=True,
        validators=[validate_timezone],
        help_text=gettext_lazy("Pages show times in it. Business dates stay in the project's."),
    )

    language = models.CharField(max_length=10, choices=settings.LANGUAGES, blank=True)

    # Who they are at the sign-on provider. Their `groups` are as it gave them at that time.
    oidc_issuer = models.CharField(max_length=500, blank=True, default="")
    oidc_subject = models.CharField(max_length=255, blank=True, default="")
    oidc_signed_in_at = models.DateTimeField(null=True, blank=True)
    # Set for a service account.
    service_of = models.ForeignKey(
        "Project", models.CASCADE, null=True, blank=True, related_name="+"
    )
    # A session is good only for the version under which it began.
    session_version = models.PositiveIntegerField(default=0)

    class Meta(AbstractUser.Meta):
        constraints = [
            models.UniqueConstraint(
                fields=["oidc_issuer", "oidc_subject"],
                condition=~models.Q(oidc_subject=""),
                name="one_user_per_identity",
            )
        ]

    @transaction.atomic
    def save(self, *arguments: Any, **options: Any) -> None:
        """Disabling ends sessions and tokens for good: enabling again brings none back."""
        if self.pk and not self.is_active:
            self.end_sessions()
            self.tokens.all().delete()
        super().save(*arguments, **options)

    def end_sessions(self) -> None:
        """It takes effect when the user is saved."""
        self.session_version += 1

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}{self.session_version or ''}"

    def get_session_auth_fallback_hash(self) -> Iterator[str]:
        for each in super().get_session_auth_fallback_hash():
            yield f"{each}{self.session_version or ''}"

    @property
    def uses_sso(self) -> bool:
        return bool(self.oidc_subject)

    @property
    def is_admin_by_provider(self) -> bool:
        """Whether it is the provider that says if they are a site admin."""
        return self.uses_sso and bool(settings.WEIR_OIDC_ADMIN_GROUP)

    @property
    def has_password(self) -> bool:
        return settings.WEIR_PASSWORDS and self.has_usable_password()

    @property
    def has_second_factor(self) -> bool:
        return hasattr(self, "second_factor")

    @property
    def takes_password_links(self) -> bool:
        """A password would be a way around the provider, or into a service account."""
        return self.is_active and not (self.uses_sso or self.service_of_id)

    @property
    def service_name(self) -> str:
        """A service account's username, without its project."""
        return self.username.partition(".")[2]

    @property
    def default_owners(self) -> list[str]:
        """Of a rule that they make. A service account cannot answer an incident."""
        return [] if self.service_of_id else [self.username]

    @property
    def way_in(self) -> str:
        if self.service_of_id:
            return _("Service account")
        if self.uses_sso:
            return _("Single sign-on")
        if not self.has_password:
            return _("Not set up")
        return _("Password and code") if self.has_second_factor else _("Password")

    def zone_or(self, default: ZoneInfo) -> ZoneInfo:
        return ZoneInfo(self.timezone) if self.timezone else default

    def visible_projects(self) -> "models.QuerySet[Project]":
        if self.is_superuser:
            return Project.objects.all()
        own = models.Q(pk__in=self.memberships.values("project"))
        by_group = models.Q(pk__in=self.group_roles().values("project"))
        return Project.objects.filter(own | by_group)

    def group_roles(self) -> "models.QuerySet[GroupRole]":
        if not self.uses_sso:
            return GroupRole.objects.none()
        return GroupRole.objects.filter(group__in=self.groups.values("name"))

    def role_in(self, project: "Project") -> Role | None:
        """The highest of their own role and those of their groups."""
        if self.is_superuser:
            return Role.ADMIN
        roles = list(self.memberships.filter(project=project).values_list("role", flat=True))
        if self.uses_sso:
            roles += self.group_roles().filter(project=project).values_list("role", flat=True)
        return Role(max(roles, key=Role.values.index)) if roles else None


class Project(models.Model):
    name = models.SlugField(
        gettext_lazy("name"),
        unique=True,
        help_text=gettext_lazy("Letters, digits, - and _. It appears in links and cannot change."),
    )
    timezone = models.CharField(
        gettext_lazy("time zone"),
        max_length=64,
        default="UTC",
        validators=[validate_timezone],
        help_text=gettext_lazy("Business dates and times are in this zone."),
    )
    language = models.CharField(
        gettext_lazy("language"),
        max_length=10,
        choices=settings.LANGUAGES,
        default="en",
        help_text=gettext_lazy(
            "Of results and alerts, from the next run on. Pages follow each user."
        ),
    )
    row_contents_in_alerts = models.BooleanField(
        gettext_lazy("Alerts may hold the contents of rows"),
        default=False,
        help_text=gettext_lazy(
            "Such as the names of segments. Everyone who reads a channel will see them."
        ),
    )
    # As in a rule file.
    calendar = models.JSONField(default=dict, blank=True)
    members = models.ManyToManyField(User, through="Membership", related_name="projects")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url_of("overview")

    def lock(self) -> None:
        """So that two changes cannot take one table or name. Call it in a transaction."""
        Project.objects.select_for_update(no_key=True).get(pk=self.pk)

    def url_of(self, page: str, *arguments: object, **query: Any) -> str:
        """The path of one of its pages, by the name of that page's URL."""
        return reverse(page, args=[self.name, *arguments], query=query)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def parsed_calendar(self) -> Calendar:
        return Calendar.of_spec(self.calendar)

    def people(self) -> "models.QuerySet[User]":
        """Every person who can see the project, and so can own a rule or get its alerts."""
        can_see = self._have_a_role() | models.Q(is_superuser=True)
        return User.objects.filter(can_see, is_active=True, service_of=None).order_by("username")

    def admins(self) -> "models.QuerySet[User]":
        """The people whom the project itself makes its admins."""
        return self.people().filter(self._have_a_role(role=Role.ADMIN))

    def _have_a_role(self, **which: Role) -> models.Q:
        groups = self.group_roles.filter(**which).values("group")
        in_groups = User.groups.through.objects.filter(group__name__in=groups).values("user")
        members = self.memberships.filter(**which).values("user")
        return models.Q(pk__in=members) | models.Q(pk__in=in_groups)

    def human_memberships(self) -> "models.QuerySet[Membership]":
        return self.memberships.filter(user__service_of=None).select_related("user")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role, default=Role.VIEWER)

    class Meta:
        ordering = ["user__username"]
        constraints = [models.UniqueConstraint("project", "user", name="one_role_per_project")]

    def __str__(self) -> str:
        return str(self.user)


class GroupRole(models.Model):
    """A role for everyone whom the sign-on provider puts in a group."""

    LONGEST_NAME = 150

    project = models.ForeignKey(Project, models.CASCADE, related_name="group_roles")
    group = models.CharField(max_length=LONGEST_NAME)
    role = models.CharField(max_length=20, choices=Role, default=Role.VIEWER)

    class Meta:
        ordering = ["group"]
        constraints = [models.UniqueConstraint("project", "group", name="one_role_per_group")]

    def __str__(self) -> str:
        return self.group


class Token(models.Model):
    """Only a hash is kept. The secret is random, so a fast hash is enough."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=clock.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    gates_only = models.BooleanField(default=False, help_text="It can call gates and nothing else.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(
        cls, user: User, name: str, expires_at: datetime | None = None, *, gates_only: bool = False
    ) -> tuple["Token", str]:
        """The token and its secret, which cannot be had again."""
        secret = f"weir_{secrets.token_urlsafe(32)}"
        digest = _digest(secret)
        return cls.objects.create(
            user=user, name=name, digest=digest, expires_at=expires_at, gates_only=gates_only
        ), secret

    @classmethod
    def find(cls, secret: str, now: datetime) -> "Token | None":
        usable = cls.objects.filter(user__is_active=True).exclude(expires_at__lte=now)
        return usable.select_related("user").filter(digest=_digest(secret)).first()

    def is_paused(self, now: datetime) -> bool:
        """Weir is not told when someone leaves the provider: they only stop signing in."""
        last = self.user.oidc_signed_in_at
        return last is not None and now - last > timedelta(days=settings.WEIR_OIDC_TOKEN_DAYS)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
