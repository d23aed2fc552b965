"""Compares Weir's verdicts with those of the real tools, on one PostgreSQL. Exits with 1 if any
differs. The tools are installed on first use, each in an environment of its own."""

import json
import os
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.workspace import Workspace
from drills.peers import dbt
from tests.support.imports import SAMPLES, Verdicts, differences, weirs_verdicts

TOOLS = ["dbt"]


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
            theirs = dbt.verdicts(workspace, url, arguments.dbt_packages)
            ours = weirs_verdicts(dbt.manifest(workspace), url)
            if arguments.record:
                (SAMPLES / "manifest.json").write_text(dbt.recorded_manifest(workspace))
                _record(tool, theirs)
            found = differences(theirs, ours)
            print(f"{tool}: {len(theirs)} checks, {len(found)} differ", *found, sep="\n  ")
            all_agree &= not found
    return 0 if all_agree else 1


def _record(tool: str, verdicts: Verdicts) -> None:
    text = json.dumps(verdicts, indent=0, sort_keys=True, ensure_ascii=False)
    (SAMPLES / "verdicts").mkdir(exist_ok=True)
    (SAMPLES / f"verdicts/{tool}.json").write_text(text + "\n")


if __name__ == "__main__":
    raise SystemExit(main())
