"""Projects, the people in them, and their API tokens."""

import hashlib
import secrets
from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone as clock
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

    def zone_or(self, default: ZoneInfo) -> ZoneInfo:
        return ZoneInfo(self.timezone) if self.timezone else default

    def visible_projects(self) -> "models.QuerySet[Project]":
        return Project.objects.all() if self.is_superuser else self.projects.all()

    def role_in(self, project: "Project") -> Role | None:
        if self.is_superuser:
            return Role.ADMIN
        membership = self.memberships.filter(project=project).first()
        return Role(membership.role) if membership else None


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
        return reverse("overview", args=[self.name])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def parsed_calendar(self) -> Calendar:
        return Calendar.of_spec(self.calendar)

    def people(self) -> "models.QuerySet[User]":
        """Everyone who can see the project, and so can own a rule in it."""
        can_see = models.Q(pk__in=self.members.all()) | models.Q(is_superuser=True)
        return User.objects.filter(can_see, is_active=True).order_by("username")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role, default=Role.VIEWER)

    class Meta:
        ordering = ["user__username"]
        constraints = [models.UniqueConstraint("project", "user", name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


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


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
