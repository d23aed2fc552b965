"""`weir user`: manage accounts on the machine that has the store, even if nobody can sign in."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError

from checks.base.errors import InputError
from weir.startup import require_store

if TYPE_CHECKING:  # The functions import the rest, once Django is set up.
    from projects.models import User


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", required=True, metavar="ACTION")
    parsers = {}
    for name, act, summary in [
        ("list", _list, "Show each user, and how they sign in."),
        (
            "sign-in-link",
            _sign_in_link,
            "Print a link that signs a user in once, within 15 minutes.",
        ),
        ("password-link", _password_link, "Print a link with which a user sets up their sign-in."),
        ("disable", _disable, "End a user's sessions and tokens, and keep them out."),
        ("enable", _enable, "Let a disabled user sign in again."),
        ("remove-second-factor", _remove_second_factor, "For a user who has lost theirs."),
        ("disconnect", _disconnect, "Part a user from their identity at the sign-on provider."),
        ("add-service-account", _add_service_account, "Make an account for a pipeline."),
    ]:
        parsers[name] = actions.add_parser(name, help=summary, description=summary)
        parsers[name].set_defaults(act=act)
        if name != "list":
            parsers[name].add_argument("name")
    parsers["sign-in-link"].add_argument(
        "--admin", action="store_true", help="first make the user a site admin, even if absent"
    )
    parsers["add-service-account"].add_argument("--project", required=True)
    parsers["add-service-account"].add_argument("--role", default="editor", help="default: editor")


def run(arguments: Namespace) -> int:
    require_store()
    try:
        print(arguments.act(arguments))
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    return 0


def _find(arguments: Namespace) -> "User":
    from projects.models import User

    if user := User.objects.filter(username=arguments.name).first():
        return user
    raise InputError(f"There is no user '{arguments.name}'. `weir user list` shows them all.")


def _list(arguments: Namespace) -> str:
    from projects.models import User

    def line(user: User) -> str:
        marks = ["site admin"] * user.is_superuser + ["disabled"] * (not user.is_active)
        return "\t".join([user.username, user.email, user.way_in, ", ".join(marks)]).rstrip()

    return "\n".join(map(line, User.objects.select_related("second_factor").order_by("username")))


def _sign_in_link(arguments: Namespace) -> str:
    from projects.models import User
    from projects.people import accounts
    from projects.sign_in import recovery

    if arguments.admin and not User.objects.filter(username=arguments.name).exists():
        accounts.create_user(arguments.name)
    user = _find(arguments)
    accounts.require_active_person(user)
    user.is_superuser |= arguments.admin
    user.save()
    return recovery.issue_link(user)


def _password_link(arguments: Namespace) -> str:
    from projects.people import accounts

    return accounts.issue_password_link(_find(arguments))


def _disable(arguments: Namespace) -> str:
    user = _find(arguments)
    user.is_active = False
    user.save()
    return f"{user} is disabled, and their sessions and tokens have ended."


def _enable(arguments: Namespace) -> str:
    user = _find(arguments)
    user.is_active = True
    user.save()
    return f"{user} is enabled."


def _remove_second_factor(arguments: Namespace) -> str:
    from projects.sign_in import second_factors

    second_factors.remove(user := _find(arguments))
    return f"{user} can now sign in with their password alone."


def _disconnect(arguments: Namespace) -> str:
    from projects.sign_in import identities

    identities.disconnect(user := _find(arguments))
    return f"{user} is disconnected. To let them in again: weir user password-link {user}"


def _add_service_account(arguments: Namespace) -> str:
    from projects.models import Project
    from projects.service_accounts import service_accounts

    if not (project := Project.objects.filter(name=arguments.project).first()):
        raise InputError(f"There is no project '{arguments.project}'.")
    user = service_accounts.create(project, arguments.name, arguments.role).user
    return f"{user} is made. To give it a token: weir token {user}"
