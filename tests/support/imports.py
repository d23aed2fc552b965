"""Weir's verdicts on other tools' files, in words that all those tools share."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from weir.cli import main

SAMPLES = Path(__file__).parents[1] / "checks/importers/samples"

# By a check's name: pass, warn, fail, or error if the tool gave no verdict.
Verdicts = dict[str, str]
Results = dict[str, dict[str, Any]]


def results_of(file: Path, url: str, *options: str) -> list[dict[str, Any]]:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as complaint:
        main(["check", str(file), "--source", url, "--json", *options])
    assert printed.getvalue(), complaint.getvalue()
    return list(json.loads(printed.getvalue())["results"])


def weirs_verdicts(file: Path, url: str, *options: str) -> Results:
    return {result["rule"]: result for result in results_of(file, url, *options)}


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
