"""`weir token`: make an API token, on the machine that has the store."""

from argparse import ArgumentParser, Namespace

from django.core.exceptions import ValidationError

from checks.base.errors import InputError
from weir.startup import open_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("user", help="whose rights the token has")
    parser.add_argument(
        "--create-admin", action="store_true", help="make the user, as a site admin, if absent"
    )


def run(arguments: Namespace) -> int:
    open_store()
    from projects.models import Token, User  # These need Django to be set up.
    from projects.people.accounts import create_user, require_active

    user = User.objects.filter(username=arguments.user).first()
    if user is None and not arguments.create_admin:
        raise InputError(f"There is no user '{arguments.user}'. Add --create-admin to make one.")
    if user and arguments.create_admin and not user.is_superuser:
        raise InputError(f"The user '{user}' exists already, and is not a site admin.")
    try:
        user = user or create_user(arguments.user, is_site_admin=True)
        require_active(user)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    print(Token.issue(user, "command line")[1])
    return 0
