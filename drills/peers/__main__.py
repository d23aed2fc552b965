"""Compares Weir's verdicts with those of the real tools, on one PostgreSQL. Exits with 1 if any
differs. The tools are installed on first use, each in an environment of its own."""

import json
import os
import re
import subprocess
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.dbt_project import QUIET
from benchmarks.workspace import Workspace
from drills.peers import dbt, recipe
from tests.support.imports import (
    SAMPLES,
    Verdicts,
    by_name,
    differences,
    in_order,
    results_of,
    sample_results,
    samples_of,
)

# Each tool's runner, and what pip installs for it.
_PEERS = {
    "soda3-postgres": ("soda", "soda-core-postgres==3.5.6 setuptools"),
    "gx": ("expectations", "great_expectations[postgresql]==1.25.0"),
    "gx018": ("expectations", "great_expectations[postgresql]==0.18.22"),
    "datacontract": ("contract", "datacontract-cli[postgres]==1.2.8"),
}
TOOLS = ["dbt", *_PEERS, "recipe"]
_QUIET = QUIET | dict.fromkeys(("GX_ANALYTICS_ENABLED", "GE_USAGE_STATS"), "false")
_QUIET |= {"OTEL_SDK_DISABLED": "true"}


def main() -> int:
    parser = ArgumentParser(prog="python -m drills.peers", description=__doc__)
    parser.add_argument("tools", nargs="*", default=TOOLS, help=f"any of {', '.join(TOOLS)}")
    parser.add_argument("--record", action="store_true", help="keep their verdicts for the tests")
    parser.add_argument(
        "--dbt-packages", type=Path, help="a dbt_packages folder to use in place of `dbt deps`"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.tools) - set(TOOLS):
        parser.error(f"There is no tool '{unknown.pop()}'.")
    home, all_agree = Path(os.environ.get("WEIR_BENCH_HOME", ".bench")).resolve(), True
    with ExitStack() as cleanup:
        workspace = Workspace(home, 1, cleanup)
        url = f"{workspace.server}/postgres"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute((SAMPLES / "shop.sql").read_bytes())
            connection.execute("ALTER DATABASE postgres SET search_path = shop")
        for tool in arguments.tools:
            if tool == "recipe":
                faults = recipe.faults(workspace, url)
                print(f"recipe: {len(faults)} faults", *faults, sep="\n  ")
                all_agree &= not faults
                continue
            if tool == "dbt":
                theirs = dbt.verdicts(workspace, url, arguments.dbt_packages)
                ours = by_name(results_of(dbt.manifest(workspace), url))
            else:
                theirs = _verdicts(workspace, tool, url)
                results = sample_results(tool, url, workspace.folder("peers"))
                if len(results) != len(theirs):
                    raise SystemExit(f"Weir has {len(results)} results, and {tool} has {theirs}")
                ours = in_order(theirs, results)
            if arguments.record:
                _record(workspace, tool, theirs)
            found = differences(theirs, ours)
            print(f"{tool}: {len(theirs)} checks, {len(found)} differ", *found, sep="\n  ")
            all_agree &= not found
    return 0 if all_agree else 1


def _verdicts(workspace: Workspace, tool: str, url: str) -> Verdicts:
    runner, installs = _PEERS[tool]
    program = [workspace.python(tool, installs), Path(__file__).with_name(f"run_{runner}.py")]
    verdicts: Verdicts = {}
    for table, file in samples_of(tool, workspace.folder("peers")).items():
        done = subprocess.run(
            [*program, file, url, table], env=os.environ | _QUIET, capture_output=True, check=False
        )
        if done.returncode:
            raise SystemExit(done.stderr.decode()[-4000:])
        found = enumerate(json.loads(done.stdout.splitlines()[-1]), 1)
        verdicts |= {f"{table} {number}: {label}": verdict for number, (label, verdict) in found}
    return verdicts


def _record(workspace: Workspace, tool: str, verdicts: Verdicts) -> None:
    if tool == "dbt":
        (SAMPLES / "manifest.json").write_text(dbt.recorded_manifest(workspace))
        verdicts = dict(sorted(verdicts.items()))
    else:  # The sample says what each check is.
        verdicts = {re.sub(r": (?!.*untranslatable).*", "", key): v for key, v in verdicts.items()}
    text = json.dumps(verdicts, indent=0, ensure_ascii=False)
    (SAMPLES / "verdicts").mkdir(exist_ok=True)
    (SAMPLES / f"verdicts/{tool}.json").write_text(text + "\n")


if __name__ == "__main__":
    raise SystemExit(main())
