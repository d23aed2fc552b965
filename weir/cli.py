"""The `weir` command. Only the chosen subcommand is imported, so `weir check` loads no Django."""

import atexit
import gc
import logging
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from types import ModuleType

from checks.base.errors import CheckError, InputError

# Each module has configure(parser) and run(arguments), which returns the exit code.
COMMANDS = {
    "watch": ("checks.command.watch", "Look for breaks in whole schemas, with no rules."),
    "check": ("checks.command.check", "Run a rule file once, with no server."),
    "convert": ("checks.command.convert", "Print another tool's checks as a rule file."),
    "diff": ("checks.command.diff", "Compare two tables, queries or schemas."),
    "export": ("checks.command.export", "Write a table to a file or to another source."),
    "profile": ("checks.command.profile", "Describe a table's columns, or suggest rules for it."),
    "explain": ("checks.command.explain", "Find the segment behind each alarm of a rule file."),
    "backtest": ("checks.command.backtest", "Show where rules would have alarmed in the past."),
    "test-source": ("checks.command.self_test", "Ask a source questions with known answers."),
    "serve": ("weir.commands.serve", "Run the console and its workers in one process."),
    "demo": ("weir.commands.demo", "Run the console on a made-up shop's warehouse."),
    "token": ("weir.commands.token", "Make an API token."),
    "user": ("weir.commands.user", "Disable a user, or let one back in."),
    "apply": ("weir.commands.apply", "Make a project's rules match a file."),
    "pull": ("weir.commands.pull", "Print a project's rules as a file."),
    "run": ("weir.commands.run", "Run an object's rules for a date or a range of dates."),
    "gate": ("weir_gate.command", "Check a task's data, and wait for the verdict."),
    "migrate": ("weir.commands.migrate", "Bring the store up to date."),
    "backup": ("weir.commands.backup", "Copy the store into one file."),
    "restore": ("weir.commands.restore", "Fill the store from a backup."),
    "rotate-key": ("weir.commands.rotate_key", "Put every stored secret under a new key."),
    "health": ("weir.commands.health", "Exit with 1 if the scheduler or a queue is silent."),
}
_OBJECTS_PER_COLLECTION = 100_000


def _import_at_start(name: str) -> ModuleType:
    """Importing makes many objects and no garbage, so collecting them would only cost time.

    A command with no server goes on to import its engines, and then soon exits.
    """
    if name.startswith("checks."):
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    load = _import_at_start if argv is None else import_module
    argv = sys.argv[1:] if argv is None else argv
    parser = ArgumentParser(prog="weir", description="Data-quality rules for warehouse tables.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = load(module_name)
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv or ["--help"])
    logging.getLogger("sqlglot").setLevel(logging.ERROR)  # It would echo SQL that we refuse.
    if isinstance(sys.stdout, TextIOWrapper):  # A terminal may lack the characters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(arguments.run(arguments))
    except (InputError, CheckError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
