"""The tables of all this app's features."""

# Every name here is for export.
# mypy: implicit-reexport
# ruff: noqa: F401
from monitor.models.backfills import Backfill
from monitor.models.backtests import Backtest
from monitor.models.comparisons import DataExport, KeptFile, SchemaComparison
from monitor.models.gates import RuleState, TaskInstance
from monitor.models.insights import Lookup, Profile
from monitor.models.lineage import LineageNode, ViewScan
from monitor.models.objects import Inspection, MonitoredObject, Partition
from monitor.models.pipelines import Schedule, Task
from monitor.models.rules import Rule
from monitor.models.runs import Result, Run
from monitor.models.saved import ProjectTemplate
from monitor.models.scans import Increment, ObjectDay, ProjectDay, ResultsExport
from monitor.models.shares import Share
from monitor.models.sources import Grant, Source
from monitor.models.uploads import Upload
from monitor.models.watches import TableListing, Watch, WatchedTable, WatchFinding, WatchTotals
