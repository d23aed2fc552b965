"""Which account belongs to a person whom the provider vouches for, and what their groups give."""

import logging
import re
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from projects.audit import audit
from projects.models import GroupRole, SecondFactor, User
from projects.people import accounts

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    """A person is their issuer and subject. The rest can change."""

    issuer: str
    subject: str
    username: str
    email: str
    is_email_verified: bool
    groups: frozenset[str]

    @property
    def is_site_admin(self) -> bool:
        return settings.WEIR_OIDC_ADMIN_GROUP in self.groups


@transaction.atomic
def account_of(identity: Identity, now: datetime, proven: User | None = None) -> User:
    """Find, connect or make it. `proven` is an account that the person has shown to be theirs."""
    user = _connected(identity)
    if proven and user not in (None, proven):
        raise ValidationError(_("At the provider you are {user}, another user.").format(user=user))
    user = user or proven or _by_email(identity) or _new_account(identity)
    if not user.is_active:
        raise ValidationError(_("Your account is disabled. Ask a site admin."))
    if not user.uses_sso:
        _connect(user, identity)
    if settings.WEIR_OIDC_ADMIN_GROUP:
        user.is_superuser = identity.is_site_admin
    user.oidc_signed_in_at = now
    user.save()
    _set_groups(user, identity.groups)
    return user


@transaction.atomic
def disconnect(user: User) -> None:
    """The account loses what the provider gave it, and can be connected again like a new one."""
    if not user.uses_sso:
        raise ValidationError(_("{user} does not use single sign-on.").format(user=user))
    user.is_superuser &= not user.is_admin_by_provider
    user.oidc_issuer, user.oidc_subject, user.oidc_signed_in_at = "", "", None
    user.end_sessions()
    user.save()
    user.tokens.all().delete()
    _set_groups(user, frozenset())


def _connected(identity: Identity) -> User | None:
    same = User.objects.filter(oidc_issuer=identity.issuer, oidc_subject=identity.subject)
    return same.select_for_update().first()


def _by_email(identity: Identity) -> User | None:
    """The account that was invited with this address, or whose password no longer works."""
    if not (identity.email and identity.is_email_verified):
        return None
    free = User.objects.filter(email__iexact=identity.email, oidc_subject="", service_of=None)
    # A store may fold letters such as the dotless i into ASCII, which makes two addresses one.
    folded = identity.email.encode().lower()
    users = [user for user in free.select_for_update() if user.email.encode().lower() == folded]
    if len(users) > 1:
        raise ValidationError(_("Several users have your email address. Ask a site admin."))
    if not users:
        return None
    (user,) = users
    if user.is_active and user.has_password:
        problem = _("A user with your email address has a password. Use it once, to connect them.")
        raise ValidationError(problem, code="has_password")
    # Weir does not verify addresses, so someone else may have typed this one into their account.
    user.tokens.all().delete()
    return user


def _new_account(identity: Identity) -> User:
    named = GroupRole.objects.values_list("group", flat=True)
    if not identity.is_site_admin and identity.groups.isdisjoint(named):
        logger.warning("A single sign-on has no role and no invitation: %.1000r", identity)
        raise ValidationError(
            _("None of your groups has a role here. Ask a project's admin for an invitation link.")
        )
    wanted = User.normalize_username(identity.username or identity.email.partition("@")[0])
    wanted = re.sub(r"[^\w.@+-]+", "-", wanted)[:140].strip("-") or "user"
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    username = next(n for n in names if not User.objects.filter(username__iexact=n).exists())
    user = User(username=username, email=identity.email)
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError:
        user.email = ""
    return user


def _connect(user: User, identity: Identity) -> None:
    """From now on only the provider lets them in, so leaving it is leaving Weir."""
    is_demoted = user.is_superuser and settings.WEIR_OIDC_ADMIN_GROUP and not identity.is_site_admin
    others = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    if is_demoted and not others.exists():
        problem = _("You are the last site admin, and would stop being one. Join {group} first.")
        raise ValidationError(problem.format(group=settings.WEIR_OIDC_ADMIN_GROUP))
    user.oidc_issuer, user.oidc_subject = identity.issuer, identity.subject
    user.set_unusable_password()  # This also ends their sessions and password links.
    SecondFactor.objects.filter(user=user.pk).delete()


def _set_groups(user: User, names: frozenset[str]) -> None:
    old = sorted(user.groups.values_list("name", flat=True))
    new = sorted(name for name in names if len(name) <= GroupRole.LONGEST_NAME)
    if old != new:
        Group.objects.bulk_create([Group(name=name) for name in new], ignore_conflicts=True)
        user.groups.set(Group.objects.filter(name__in=new))
        changes = audit.differences({"groups": old}, {"groups": new})
        accounts.note(gettext_noop("updated the groups of"), user, differences=changes)
