"""`weir gate` and `weir-gate`: run a task's rules, wait, and exit 0 only if the gate opens."""

import json
import sys
from argparse import ArgumentParser, Namespace

from weir_gate.client import Client, WeirError
from weir_gate.gate import call_gate


def add_project_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--project", required=True, help="the project's name")
    parser.epilog = "WEIR_URL names the server, and WEIR_TOKEN holds an API token."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("task", help="the task's name")
    add_project_argument(parser)
    parser.add_argument(
        "--date",
        default="latest",
        help="2026-01-31 or 2026-01-31T13:00; default: the last complete period",
    )
    parser.add_argument(
        "--attempt", help="the same one joins the same instance; default: a new one each time"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="give up, and exit 2; default: never"
    )
    parser.add_argument("--json", action="store_true", help="print the instance as JSON")
    parser.epilog = f"Exits 0 if open, 1 if blocked, 2 on any error. {parser.epilog}"


def run(arguments: Namespace) -> int:
    try:
        verdict = call_gate(
            Client(arguments.project),
            arguments.task,
            arguments.date,
            attempt=arguments.attempt,
            timeout_seconds=arguments.timeout,
            on_waiting=lambda url: print(f"Waiting for {url}", file=sys.stderr, flush=True),
        )
    except WeirError as error:
        print(error, file=sys.stderr)
        return 2
    print(json.dumps(verdict.instance) if arguments.json else verdict)
    return verdict.exit_code


def main() -> int:
    parser = ArgumentParser(
        prog="weir-gate", description="Check a task's data, and wait for the verdict."
    )
    configure(parser)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    return run(parser.parse_args())
