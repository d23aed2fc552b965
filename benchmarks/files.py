"""Rules on one file, as whole processes: Weir against pandera and pointblank, both on Polars."""

from benchmarks.datasets import Dataset
from benchmarks.race import Outcome, race
from benchmarks.scans import Field, Peer
from benchmarks.workloads import Rule
from benchmarks.workspace import Workspace

_POLARS = "polars==2.2.0"
PEERS = [
    Peer("pandera", "pandera", (f"pandera[polars]==0.37.1 {_POLARS}",)),
    # It imports importlib_resources, and does not ask for it.
    Peer("pointblank", "pointblank", (f"pointblank==1.1.1 importlib_resources {_POLARS}",)),
]


def measure(suffix: str, dataset: Dataset, rules: list[Rule], workspace: Workspace) -> Outcome:
    """The suffix is csv or parquet."""
    path = workspace.csv(dataset) if suffix == "csv" else workspace.parquet(dataset)
    field = Field(workspace, str(path.parent), dataset, rules, PEERS, table=path.name)
    return race(field.processes(), workspace.rounds, warm_up=True)
