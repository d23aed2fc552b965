"""A service account is a user with one role in one project, and tokens as its only way in."""

from django.core.exceptions import ValidationError
from django.core.validators import slug_re
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from projects.models import Membership, Project, User
from projects.web.forms import NAME_ERRORS


def of(project: Project) -> QuerySet[Membership]:
    return project.memberships.filter(user__service_of=project).select_related("user")


def find(project: Project, name: str) -> Membership:
    return get_object_or_404(of(project), user__username=_username(project, name))


def _username(project: Project, name: str) -> str:
    """No project's name has a dot, so two projects' accounts never clash."""
    return f"{project.name}.{name}"


@transaction.atomic
def create(project: Project, name: str, role: str) -> Membership:
    """The name of one that was deleted can be used again."""
    if not slug_re.match(name):
        raise ValidationError({"name": NAME_ERRORS["invalid"]})
    username = _username(project, name)
    user = User.objects.filter(username__iexact=username).first()
    if user and (user.service_of != project or user.memberships.exists()):
        raise ValidationError({"name": _("There is a user {user} already.").format(user=user)})
    user = user or User(service_of=project)
    user.username, user.is_active = username, True
    user.set_unusable_password()
    user.full_clean()
    user.save()
    account = Membership(project=project, user=user, role=role)
    account.full_clean()
    account.save()
    return account


@transaction.atomic
def delete(account: Membership) -> None:
    """Its user stays, disabled, so that old runs still say who started them."""
    account.user.is_active = False
    account.user.save()
    account.delete()
