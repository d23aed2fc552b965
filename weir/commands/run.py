"""`weir run`: run an object's stored rules for a date or a range of dates, and wait."""

import sys
import time
from argparse import ArgumentParser, Namespace
from typing import Any

from checks.base.errors import InputError
from weir.commands import client
from weir_gate.command import add_project_argument

_LONGEST_PAUSE_SECONDS = 3


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("object", help="the object's name, or its id")
    add_project_argument(parser)
    parser.add_argument("--rule", action="append", help="a rule's name; default: all")
    parser.add_argument("--date", default="", help="default: the last complete period")
    parser.add_argument("--until", metavar="DATE", help="run each period from --date to this one")
    parser.add_argument("--trial", action="store_true", help="alert nobody, and keep no history")
    parser.epilog = f"Exits as `weir check` does. {parser.epilog}"


def run(arguments: Namespace) -> int:
    project = arguments.project
    asked = {"object": object_id(arguments), "date": arguments.date, "trial": arguments.trial}
    if arguments.rule:
        asked["rules"] = [_rule_id(project, asked["object"], name) for name in arguments.rule]
    if arguments.until:
        dates = _finished(project, "ranges/", asked | {"until": arguments.until})
        runs = list(client.listed(project, "runs/", range=dates["id"]))[::-1]
    else:
        runs = [_finished(project, "runs/", asked)]
    exit_code = max(_report(project, each, shows_passes=not arguments.until) for each in runs)
    if arguments.until:
        print(dates["summary"])
    return exit_code


def object_id(arguments: Namespace) -> int:
    name = arguments.object
    found = [each["id"] for each in client.listed(arguments.project, "objects/", name=name)]
    if len(found) > 1:
        raise InputError(f"Several objects are called {name}. Give the id of one: {found}.")
    if not (found or name.isdecimal()):
        raise InputError(f"{arguments.project} has no object '{name}'.")
    return int(found[0] if found else name)


def _rule_id(project: str, monitored: int, name: str) -> int:
    for rule in client.listed(project, "rules/", object=monitored, name=name):
        return int(rule["id"])
    raise InputError(f"The object has no rule '{name}'.")


def _finished(project: str, path: str, asked: dict[str, Any]) -> dict[str, Any]:
    status, job = client.request("POST", project, path, json=asked)
    if status != 202:
        raise InputError(f"The server answered {status}, and nothing is known to have started.")
    pause_seconds = 0.05
    while not job["finished_at"]:
        time.sleep(pause_seconds)
        pause_seconds = min(pause_seconds * 1.3, _LONGEST_PAUSE_SECONDS)
        job = client.get(project, f"{path}{job['id']}/")
    return job


def _report(project: str, run: dict[str, Any], *, shows_passes: bool) -> int:
    if run["status"] == "cancelled":
        print(f"Run {run['id']} was cancelled.", file=sys.stderr)
        return 2
    if run["status"] == "pass" and not shows_passes:
        return 0
    results = client.get(project, f"runs/{run['id']}/")["results"]
    for result in results:
        if shows_passes or result["status"] != "pass":
            where = result["partition"] and f" ({result['partition']})"
            print(f"{result['status']}: {result['name']}{where}: {result['message']}")
    of_strong_rules = (each for each in results if each["rule_spec"]["strength"] == "strong")
    strong = {each["status"] for each in of_strong_rules if not each["is_warning"]}
    return 2 if "error" in strong else int(bool(strong & {"alarm", "no_data"}))
