"""`weir apply`: make a project's objects and rules match a file."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from checks.base.errors import InputError
from checks.importers.reader import is_manifest, read_file, text_of_file
from weir.commands import client
from weir_gate.command import add_project_argument

_SIGNS = {"create": "+", "update": "~", "delete": "-"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a rule file, or another tool's checks")
    add_project_argument(parser)
    parser.add_argument("--table", help="the table, for a file that names none")
    parser.add_argument("--source", help="the source for another tool's checks (default: default)")
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument(
        "--prune", action="store_true", help="delete rules of the file's objects that it lacks"
    )
    parser.add_argument(
        "--skip-missing-uploads",
        action="store_true",
        help="leave out the objects and rules that need a file which has not been uploaded",
    )


def run(arguments: Namespace) -> int:
    file, content = str(arguments.file), read_file(arguments.file)
    text = text_of_file(content, file)
    body = {
        "file": file,
        "dry_run": arguments.dry_run,
        "prune": arguments.prune,
        **({"skip_missing_uploads": True} if arguments.skip_missing_uploads else {}),
        **{key: given for key in ("table", "source") if (given := getattr(arguments, key))},
    }
    sent: dict[str, Any] = {"json": body | {"content": text}}
    if is_manifest(content):  # It may be too large for JSON.
        sent = {"data": body, "files": {"upload": content}}
    status, plan = client.request("POST", arguments.project, "apply/", **sent)
    if status != 200 or "changes" not in plan:
        raise InputError(f"The server answered {status}, and nothing is known to have changed.")
    for change in plan["changes"]:
        print(
            _SIGNS[change["action"]], " / ".join(filter(None, [change["object"], change["rule"]]))
        )
        for key, (old, new) in change["differences"].items():
            print(f"    {key}: {old!r} -> {new!r}")
    for warning in plan["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    counts = Counter(change["action"] for change in plan["changes"])
    summary = ", ".join(f"{counts[action]} to {action}" for action in _SIGNS if counts[action])
    ending = "Nothing was changed, as this is a dry run." if arguments.dry_run else "Done."
    print(f"{summary}. {ending}" if summary else "Nothing to change.")
    return 0
