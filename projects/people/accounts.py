"""Making users and members. Nobody is given a password: each sets their own through a link."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from projects.audit import audit
from projects.models import AuditEntry, GroupRole, Membership, PasswordEmail, Project, Role, User

_SETUP_SALT = "weir.setup"


def public_url(path: str) -> str:
    return f"{settings.WEIR_PUBLIC_URL}{path}"


def needs_setup() -> bool:
    """True until some site admin can sign in."""
    admins = User.objects.filter(is_superuser=True)
    return not (
        settings.WEIR_OIDC_ADMIN_GROUP or any(each.has_password or each.uses_sso for each in admins)
    )


def setup_link() -> str:
    return public_url(reverse("setup", args=[signing.dumps("setup", salt=_SETUP_SALT)]))


def is_setup_key(key: str) -> bool:
    try:
        signing.loads(key, salt=_SETUP_SALT, max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        return False
    return settings.WEIR_PASSWORDS and needs_setup()


def password_link(user: User) -> str:
    """Works once, for three days. With single sign-on, it can connect the user instead."""
    key = urlsafe_base64_encode(str(user.pk).encode())
    return public_url(reverse("set-password", args=[key, default_token_generator.make_token(user)]))


def create_user(username: str, email: str = "", *, is_site_admin: bool = False) -> User:
    user = User(username=username, email=email, is_superuser=is_site_admin)
    user.set_unusable_password()
    user.full_clean()
    user.save()
    return user


def issue_password_link(user: User) -> str:
    """For a site admin to hand over. Making it stores nothing, so it is logged here."""
    require_active_person(user)
    if user.uses_sso:
        problem = _("{user} uses single sign-on. Disconnect them from it first.")
        raise ValidationError(problem.format(user=user))
    note(gettext_noop("made a password link for"), user)
    return password_link(user)


def note(action: str, user: User, **details: Any) -> None:
    """Put what was done to an account in the site's audit log."""
    audit.record([AuditEntry(action=action, subject=f"user:{user.pk}", name=str(user), **details)])


def require_active_person(user: User) -> None:
    _require_person(user)
    require_active(user)


def require_active(user: User) -> None:
    if not user.is_active:
        raise ValidationError(_("{user} is disabled.").format(user=user))


def _require_person(user: User) -> None:
    if user.service_of_id:
        problem = _("{user} is a service account. It has only tokens, and only its own project.")
        raise ValidationError(problem.format(user=user))


def fixed_rights(user: User, by: User) -> dict[str, str]:
    """The rights of the user that this site admin cannot change, each with the reason."""
    if user == by:  # Or the last site admin could lock everyone out.
        reason = _("Only another site admin can take away your rights.")
        return {"is_superuser": reason, "is_active": reason}
    if user.service_of_id:
        return {"is_superuser": _("A service account cannot be a site admin.")}
    if user.is_admin_by_provider:
        reason = _("This follows the group {group} at the sign-on provider.")
        return {"is_superuser": reason.format(group=settings.WEIR_OIDC_ADMIN_GROUP)}
    return {}


def other_than(admin: User, user: User) -> User:
    """A site admin's session alone must not be enough to weaken how they sign in."""
    if user == admin:
        raise ValidationError(_("Only another site admin can do this to your account."))
    return user


def email_password_link(user: User, now: datetime) -> None:
    """At most one in five minutes, so that a stranger cannot flood a mailbox."""
    is_recent = user.password_emails.filter(created_at__gt=now - timedelta(minutes=5)).exists()
    if settings.EMAIL_HOST and user.takes_password_links and not is_recent:
        PasswordEmail.enqueue(now, queue="deliveries", user=user)


def find_or_invite(username: str, email: str) -> tuple[User, str]:
    """The user and, only if they were made just now, the link that sets their password."""
    if user := User.objects.filter(username__iexact=username).first():
        _require_person(user)
        return user, ""
    if not email:
        problem = _("There is no user '{username}'. Give an email address to invite them.").format(
            username=username
        )
        raise ValidationError({"email": problem})
    user = create_user(username, email)
    email_password_link(user, timezone.now())
    return user, password_link(user)


@transaction.atomic
def add_member(
    project: Project, username: str, role: str, email: str = ""
) -> tuple[Membership, str]:
    """The membership and, only for a user made just now, the link that sets their password."""
    user, link = find_or_invite(username, email)
    if project.memberships.filter(user=user).exists():
        raise ValidationError({"username": _("{user} is a member already.").format(user=user)})
    return project.memberships.create(user=user, role=role), link


def give_group_role(project: Project, group: str, role: str = Role.VIEWER) -> GroupRole:
    if project.group_roles.filter(group=group).exists():
        raise ValidationError({"group": _("{group} has a role already.").format(group=group)})
    return project.group_roles.create(group=group, role=role)


def change_role(given: Membership | GroupRole, role: str) -> None:
    with _keeping_an_admin(given.project):
        given.role = role
        given.full_clean()
        given.save()


def remove_role(given: Membership | GroupRole) -> None:
    with _keeping_an_admin(given.project):
        given.delete()


@contextmanager
def _keeping_an_admin(project: Project) -> Iterator[None]:
    with transaction.atomic():
        had_one = project.admins().exists()
        yield
        if had_one and not project.admins().exists():
            problem = _("This is the project's last admin. Make someone else admin first.")
            raise ValidationError(problem)
