"""`weir pull`: print a project's or an object's rules as a file for `weir apply`."""

import sys
from argparse import ArgumentParser, Namespace

from weir.commands import client
from weir.commands.run import object_id
from weir_gate.command import add_project_argument


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("object", nargs="?", help="an object's name or id; default: all of them")
    add_project_argument(parser)


def run(arguments: Namespace) -> int:
    only = {"object": object_id(arguments)} if arguments.object else {}
    # A rule file is UTF-8, whatever the terminal's encoding.
    sys.stdout.buffer.write(client.get(arguments.project, "export/", **only)["content"].encode())
    return 0
