"""`weir backup`: copy the store into one file, while Weir runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.db import DatabaseError

from checks.base.errors import InputError, raised_as
from weir.startup import require_store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="where to write it; it must not exist")


def run(arguments: Namespace) -> int:
    if arguments.file.exists():
        raise InputError(f"{arguments.file} exists already. Choose another name.")
    require_store()
    from weir.backups import back_up  # It needs Django to be set up.

    with raised_as(InputError, OSError, DatabaseError, start="No backup was made: "):
        back_up(arguments.file)
    print(f"Wrote {arguments.file}. Its secrets open only with the secret key: keep that too.")
    return 0
