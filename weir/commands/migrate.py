"""`weir migrate`: the step that a cluster takes before its processes start."""

from argparse import ArgumentParser, Namespace

from django.conf import settings

from weir.startup import open_store, warn_of_wrong_key


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "`weir serve` does this itself."


def run(arguments: Namespace) -> int:
    open_store()
    warn_of_wrong_key()
    from projects.people import accounts  # It needs Django to be set up.

    if accounts.needs_setup():
        print(
            f"Create the first admin with this one-time link:\n  {accounts.setup_link()}"
            if settings.WEIR_PASSWORDS
            else "To create the first admin, run: weir user sign-in-link NAME --admin"
        )
    return 0
