"""A self-test as text for a bug report. It names no host, account, table or secret."""

import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version

from checks.engines.engine import Engine
from checks.engines.probes import PROBES


@dataclass(frozen=True)
class Report:
    # The topics on which the server was wrong.
    failed: list[str]
    # In English, whatever the user's language.
    text: str


def self_test_report(engine: Engine) -> Report:
    """Raises SourceError."""
    outcomes = {probe: engine.self_test.outcome(probe) for probe in engine.self_test.probes}
    wrong = [each for each in outcomes.values() if each.fault]
    lines = [
        f"Engine: {engine.description}",
        f"Server: {engine.server_version() or 'unknown version'}",
        f"Client: {', '.join(_versions(engine))}",
        "",
    ]
    for probe in PROBES:
        verdict = "n/a" if probe not in outcomes else "WRONG" if outcomes[probe].fault else "ok"
        lines.append(f"{verdict:<7}{probe.topic}")
    for each in wrong:
        lines += ["", f"{each.probe.topic}: {each.fault}", each.sql]
    summary = f"{len(outcomes) - len(wrong)} of {len(outcomes)} passed."
    lines += ["", summary + " Rules that rely on the others end in an error." * bool(wrong)]
    return Report([each.probe.topic for each in wrong], "\n".join(lines))


def _versions(engine: Engine) -> list[str]:
    found = [f"Python {platform.python_version()}"]
    drivers = [package.partition("[")[0] for _module, package in engine.drivers]
    for package in dict.fromkeys(["weir-dq", "sqlglot", *drivers]):
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    return found
