"""Calling a task's gate, and waiting for its verdict."""

from __future__ import annotations

import datetime
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from weir_gate.client import Client, UnreachableError, WeirError

# Both must agree, in case something other than Weir answers.
_ANSWERS = {200: "open", 409: "blocked", 503: "running"}
# A gate that was running is asked for this long more, so that a restart of Weir fails no pipeline.
_OUTAGE_SECONDS = 120
_ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Verdict:
    """It is true only if the gate is open."""

    # As the API returns it.
    instance: dict[str, Any]

    @property
    def is_open(self) -> bool:
        return bool(self.instance["status"] == "open")

    @property
    def exit_code(self) -> int:
        """0 if open, 2 if blocked by a rule that could not be measured, and otherwise 1."""
        if self.is_open:
            return 0
        blocking = {rule["status"] for rule in self.instance["rules"] if rule["blocks"]}
        return 2 if "error" in blocking else 1

    def __bool__(self) -> bool:
        return self.is_open

    def __str__(self) -> str:
        instance = self.instance
        word = "Open, unchecked" if instance["released"] else instance["status"].capitalize()
        lines = [f"{word}: {instance['task']} for {instance['date']}. {instance['message']}"]
        lines += [
            f"  {rule['status']}: {rule['name']} on {rule['object']}: {rule['message']}"
            for rule in instance["rules"]
            if rule["status"] != "pass"
        ]
        return "\n".join([*lines, instance["url"]])


def call_gate(
    client: Client,
    task: str,
    date: str | datetime.date = "latest",
    *,
    attempt: str | None = None,
    timeout_seconds: float | None = None,
    on_waiting: Callable[[str], object] = lambda url: None,
) -> Verdict:
    """Run the task's rules, and wait until the gate opens or blocks. Raises WeirError.

    Each call checks the data anew, unless it names an `attempt` that was made before.
    `on_waiting` is given the instance's page if the verdict does not come at once.
    """
    deadline = time.monotonic() + (math.inf if timeout_seconds is None else timeout_seconds)
    attempt = uuid4().hex if attempt is None else attempt
    written = date if isinstance(date, str) else date.isoformat()
    instance = _call(client, task, written, attempt, deadline)
    if instance["status"] == "running":
        on_waiting(instance["url"])
    answered_at = time.monotonic()
    while instance["status"] == "running":
        if (left := deadline - time.monotonic()) <= 0:
            raise WeirError(f"No verdict after {timeout_seconds:g} s. {instance['message']}")
        time.sleep(min(instance["retry_after"], left))
        try:
            instance = _call(client, task, instance["date"], attempt, deadline)
            answered_at = time.monotonic()
        except UnreachableError:
            if time.monotonic() > min(answered_at + _OUTAGE_SECONDS, deadline):
                raise
    return Verdict(instance)


def _call(client: Client, task: str, date: str, attempt: str, deadline: float) -> dict[str, Any]:
    path = f"tasks/{quote(task, safe='')}/gate/"
    seconds = min(max(deadline - time.monotonic(), 10), _ANSWER_SECONDS)
    status, body = client.request("POST", path, seconds, json={"date": date, "attempt": attempt})
    is_ours = body.get("task") == task and body.get("attempt") == attempt.strip()
    if not is_ours or _ANSWERS.get(status, "") != body.get("status"):
        raise UnreachableError(f"The server answered {status}, but not as Weir's gate.")
    return body
