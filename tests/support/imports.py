"""Weir's verdicts on other tools' files, in words that all those tools share."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from weir.cli import main

SAMPLES = Path(__file__).parents[1] / "checks/importers/samples"

_FILES = {
    "soda3-postgres": "soda.yml",
    "gx": "suite-1.json",
    "gx018": "suite-0.18.json",
    "datacontract": "contract.yaml",
}

# By a check's name: pass, warn, fail, or error if the tool gave no verdict.
Verdicts = dict[str, str]
Results = dict[str, dict[str, Any]]


def results_of(file: Path, url: str, *options: str) -> list[dict[str, Any]]:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as complaint:
        main(["check", str(file), "--source", url, "--json", *options])
    assert printed.getvalue(), complaint.getvalue()
    return list(json.loads(printed.getvalue())["results"])


def samples_of(tool: str, folder: Path) -> dict[str, Path]:
    """The tool's sample for the dirty table, and a copy of it for the empty one."""
    sample = SAMPLES / _FILES[tool]
    copy = folder / sample.name
    copy.write_text(sample.read_text().replace("orders", "returns"))
    return {"orders": sample, "returns": copy}


def sample_results(tool: str, url: str, folder: Path) -> list[dict[str, Any]]:
    return [
        result
        for table, file in samples_of(tool, folder).items()
        for result in results_of(file, url, *(["--table", table] if file.suffix == ".json" else []))
    ]


def by_name(results: list[dict[str, Any]]) -> Results:
    return {result["rule"]: result for result in results}


def in_order(theirs: Verdicts, results: list[dict[str, Any]]) -> Results:
    """Raises ValueError unless there is one result for each check."""
    return dict(zip(theirs, results, strict=True))


def differences(theirs: Verdicts, ours: Results) -> list[str]:
    """A check with `untranslatable` in its name must end in an error, whatever the tool says."""
    found = [f"{name}: only Weir has it" for name in ours if name not in theirs]
    for name, verdict in theirs.items():
        if not (result := ours.get(name)):
            found.append(f"{name}: Weir has no result")
        elif ("error" if "untranslatable" in name else verdict) not in _readings(result):
            found.append(
                f"{name}: {verdict}, but Weir says {result['status']}: {result['message']}"
            )
    return found


def _readings(result: dict[str, Any]) -> set[str]:
    """With nothing to measure, some tools fail a check and others give no verdict."""
    failure = "fail" if result["strength"] == "strong" else "warn"
    return {"alarm": {failure}, "no_data": {failure, "error"}}.get(
        result["status"], {result["status"]}
    )
