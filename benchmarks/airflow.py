"""Real Airflow with the manual's recipe. Each version gets an environment on first use."""

import os
import re
import subprocess
from pathlib import Path

from benchmarks.workspace import Workspace
from tests.support.sites import ROOT

_IN_AIRFLOW_2 = {"providers.standard.operators": "operators", "airflow.sdk": "airflow"}
_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    # Airflow 2 cannot encrypt with the newest cryptography.
    "AIRFLOW__CORE__FERNET_KEY": "",
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
    "SCARF_ANALYTICS": "false",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
}


def example(language: str) -> str:
    """The first on the manual's page about gates."""
    manual = (ROOT / "docs/gates.md").read_text()
    return str(re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)[0])


class Airflow:
    def __init__(self, workspace: Workspace, folder: Path, version: str) -> None:
        self._version, self._home = version, folder / f"airflow{version}"
        self._python = workspace.python(
            f"airflow{version}", f"--no-compile apache-airflow=={version}.*"
        )

    def install(self) -> None:
        subprocess.run([self._python, "-m", "pip", "install", "-q", ROOT / "weir_gate"], check=True)
        (self._home / "dags").mkdir(parents=True)
        self.write_recipe({})
        self.run("db", "migrate")

    def write_recipe(self, changes: dict[str, str]) -> None:
        recipe = example("python")
        for old, new in (changes | (_IN_AIRFLOW_2 if self._version[0] == "2" else {})).items():
            recipe = recipe.replace(old, new)
        (self._home / "dags/recipe.py").write_text(recipe)

    def run(self, *arguments: str, **variables: str) -> str:
        """All that the command prints."""
        place = {"AIRFLOW_HOME": str(self._home), "PATH": f"{self._python.parent}:{os.defpath}"}
        done = subprocess.run(
            [self._python.with_name("airflow"), *arguments],
            env=_SETTINGS | place | variables,
            cwd=self._home,
            capture_output=True,
            text=True,
        )
        return done.stdout + done.stderr
