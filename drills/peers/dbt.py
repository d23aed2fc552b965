"""What `dbt test` and `dbt source freshness` say of the sample project."""

import json
import shutil
from pathlib import Path

from benchmarks.dbt_project import DbtProject
from benchmarks.workspace import Workspace
from checks.importers.dbt.manifest import read_manifest
from tests.support.imports import SAMPLES, Verdicts


def verdicts(workspace: Workspace, url: str, packages: Path | None) -> Verdicts:
    """Also leaves the manifest in the workspace."""
    folder = workspace.folder("peers") / "dbt"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(SAMPLES / "dbt", folder)
    project = DbtProject.of(workspace, folder, url)
    if packages:
        shutil.copytree(packages, folder / "dbt_packages")
    else:
        project.run("deps")
    project.run("run")
    project.run("source", "freshness")
    stale = {"error": "fail", "runtime error": "error"}
    found = {
        "source_freshness_" + "_".join(node.split(".")[2:]): stale.get(
            each["status"], each["status"]
        )
        for node, each in project.results("sources").items()
    }
    project.run("test")
    nodes = json.loads(project.manifest.read_text())["nodes"]
    return found | {nodes[node]["name"]: each["status"] for node, each in project.results().items()}


def manifest(workspace: Workspace) -> Path:
    return workspace.folder("peers") / "dbt/target/manifest.json"


def recorded_manifest(workspace: Workspace) -> str:
    """Only what Weir reads, one node to a line, and none of the SQL that packages wrote."""
    kept = json.loads(read_manifest(manifest(workspace).read_text(), "manifest").as_json())
    for node in kept["nodes"].values():
        if node.get("test_metadata", {}).get("namespace"):
            del node["compiled_code"]
    kept = {key: kept[key] for key in kept if key != "macros"}
    return json.dumps(kept).replace('}, "test.', '},\n"test.') + "\n"
