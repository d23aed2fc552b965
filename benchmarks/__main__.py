"""Runs the chosen benchmarks. Exits with 1 if any contender's values differ from Weir's."""

import fnmatch
import os
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.race import Outcome, verdict
from benchmarks.registry import BENCHMARKS
from benchmarks.workspace import Workspace


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="such as duckdb or 'shape-*'")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each contender (default: 3)")
    parser.add_argument(
        "--size", type=float, default=1, help="scales scale-* and features-*, as 0.1 does"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if not fnmatch.filter(BENCHMARKS, name)]:
        parser.error(f"There is no benchmark '{unknown[0]}'. Choose from {', '.join(BENCHMARKS)}.")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    home = Path(os.environ.get("WEIR_BENCH_HOME", ".bench")).resolve()
    all_agree = True
    for name in (name for each in arguments.names for name in fnmatch.filter(BENCHMARKS, each)):
        with ExitStack() as cleanup:
            outcome = BENCHMARKS[name].measure(
                Workspace(home, arguments.rounds, cleanup, arguments.size)
            )
        if isinstance(outcome, Outcome):
            all_agree &= not outcome.disagreements
            outcome = _report(outcome, BENCHMARKS[name].target)
        print(f"{name}: {BENCHMARKS[name].work}", *outcome, sep="\n  ", flush=True)
    return 0 if all_agree else 1


def _report(outcome: Outcome, target: float) -> list[str]:
    times = [
        f"{contender:<20}{median(runs):8.3f} s  ({min(runs):.3f} to {max(runs):.3f})"
        for contender, runs in outcome.seconds.items()
    ]
    lines = [*times, *outcome.notes]
    if len(times) == 1:
        return lines
    is_met = outcome.ratio >= target
    ratio = f"{outcome.ratio:.2f}x the fastest other; target {target}x {verdict(is_met)}"
    values = [f"DIFFERENT {each}" for each in outcome.disagreements] or ["The values agree."]
    return [*lines, ratio, *values]


if __name__ == "__main__":
    raise SystemExit(main())
