"""Timing lists of features. In a list, each finds the store as those above it left it."""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import astuple, replace
from importlib import import_module

from benchmarks.features.engines import ON_DATABRICKS
from benchmarks.features.feature import Feature
from benchmarks.features.inputs import LARGE, SMALL, Size
from benchmarks.features.user import User
from benchmarks.race import Cost
from benchmarks.workspace import Workspace
from tests.support.namespace import is_isolated, isolated

_LISTS = """rules gates measures watches lineage paging importers python engines lakes
accounts""".split()
SUBJECTS: dict[str, Sequence[Feature]] = {
    name: import_module(f"benchmarks.features.{name}").FEATURES for name in _LISTS
}


def measure(features: Sequence[Feature], workspace: Workspace) -> list[str]:
    """Work that grows as its input does takes at most ten times the usual CPU time."""
    names = {each.grows_with for each in features} - {""}
    large = {n: max(workspace.sized(getattr(LARGE, n)), getattr(SMALL, n)) for n in names}
    usual = {name: max(count // 10, getattr(SMALL, name)) for name, count in large.items()}
    costs = [_costs(features, workspace, replace(SMALL, **each)) for each in ({}, usual, large)]
    lines = [
        f"{'seconds: small':>86}{'usual':>8}{'large':>8}{'its CPU':>8}{'locked':>8}  CPU, to usual"
    ]
    for each, few, some, many in zip(features, *costs, strict=True):
        name = each.grows_with
        sizes = name and f"{usual[name]:,} / {large[name]:,} {name.replace('_', ' ')}"
        times = "".join(f"{n:8.2f}" for n in (few.seconds, some.seconds, *astuple(many)))
        growth = many.cpu_seconds / max(some.cpu_seconds, 0.01)
        lines.append(f"{each.work:<38}{each.interface:<10}{sizes:<30}{times}{growth:8.1f}x")
    return lines


def on_databricks(workspace: Workspace) -> list[str]:
    """Its stand-in listens on every interface, so it runs in a network namespace of its own."""
    if is_isolated():
        return measure(ON_DATABRICKS, workspace)
    command = isolated("benchmarks", "--size", workspace.size, "features-databricks")
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [line.removeprefix("  ") for line in printed.splitlines()[1:]]


def _costs(features: Sequence[Feature], workspace: Workspace, size: Size) -> list[Cost]:
    with ExitStack() as cleanup:
        user, costs = User(Workspace(workspace.home, 1, cleanup), size), []
        for feature in features:
            feature.prepare(user)
            costs.append(user.cost(feature.use))
    return costs
