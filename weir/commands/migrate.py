"""`weir migrate`: the step that a cluster takes before its processes start."""

from argparse import ArgumentParser, Namespace

from django.conf import settings

from weir.startup import open_store, require_store, warn_of_wrong_key


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "`weir serve` does this itself."
    parser.add_argument(
        "--check", action="store_true", help="Only exit with 2 if the store needs it."
    )


def run(arguments: Namespace) -> int:
    if arguments.check:
        require_store()
    else:
        prepare_store()
    return 0


def prepare_store() -> None:
    open_store()
    warn_of_wrong_key()
    from projects.people import accounts  # It needs Django to be set up.

    if accounts.needs_setup():
        print(
            f"Create the first admin with this one-time link:\n  {accounts.setup_link()}"
            if settings.WEIR_PASSWORDS
            else "To create the first admin, run: weir user sign-in-link NAME --admin"
        )
