"""A tree of dbt models that are views, all of which fail for one cause."""

from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.features.feature import HERE, SERVER, Feature, call, command, form, page, python
from benchmarks.features.user import User
from benchmarks.manifests import manifest
from tests.support.receivers import listening

_FAILING = "rules/bulk/?q=accepted"


def _make_models(user: User) -> None:
    views = (f"CREATE VIEW m{n} AS SELECT * FROM m{n // 2}" for n in range(1, user.size.models))
    user.in_warehouse("CREATE TABLE m0 AS SELECT 1 AS id, 1 AS parent_id, 'lost' AS status", *views)
    (user.folder / "manifest.json").write_text(manifest(user.size.models))


def _add_channels(user: User) -> None:
    """A chat, which folds alarms and keeps to its limit, and a webhook to escalate to."""
    user.add_webhook()
    service = user.enter(listening())
    service.usually = 202, ""
    user.api("post", "channels/", name="chat", kind="teams", url=service.url)
    with user.store:
        escalate = "json_set(definition, '$.escalate_to', json_array('desk'))"
        user.store.execute(f"UPDATE monitor_rule SET definition = {escalate}")
    _bulk("notify", user, notify=["chat"])


def _bulk(action: str, user: User, **asked: Any) -> None:
    rules = user.column("SELECT id FROM monitor_rule")
    user.api("post", "bulk/", action=action, rules=rules, **asked)


def _run(user: User) -> None:
    _bulk("run", user)
    user.wait_for("alerts_incident", user.size.models)


def _escalate(user: User) -> None:
    with user.store:
        user.store.execute("UPDATE alerts_incident SET escalate_at = datetime('now')")
    user.wait_for("alerts_incident WHERE escalated_at IS NOT NULL", user.size.models)


def _recover(user: User) -> None:
    user.in_warehouse("UPDATE m0 SET status = 'paid'")
    _bulk("run", user)


FEATURES = [
    replace(command("Convert a manifest", "models", "convert manifest.json"), prepare=_make_models),
    command("Check it", "models", f"check manifest.json {HERE} --junit report.xml", 1),
    python("Check it", "models", "import weir; assert not weir.check('manifest.json', 'SOURCE')"),
    command("Apply it", "models", f"apply manifest.json {SERVER}"),
    command("Apply it again", "models", f"apply manifest.json {SERVER}"),
    form("Read views", "models", "objects/{m0}/lineage/read/"),
    Feature("Run, and fold the alarms", "models", "API", _run, _add_channels),
    page("The root's lineage", "models", "objects/{m0}/lineage/"),
    call("The root's lineage", "models", "get objects/{m0}/lineage/"),
    page("The overview", "models", ""),
    page("Folded incidents", "models", "incidents/"),
    call("Folded incidents", "models", "get incidents/"),
    page("The first incident", "models", "incidents/1/"),
    call("What it affects", "models", "get incidents/1/downstream/"),
    Feature("Escalate them all", "models", "worker", _escalate),
    Feature("Run, and recover", "models", "API", _recover),
    Feature("Edit all rules", "models", "API", partial(_bulk, "edit", schedule="0 0 1 1 *")),
    form("Edit a quarter", "models", _FAILING, action="edit", all=1, asked=1, strength="weak"),
    form("Delete a quarter", "models", _FAILING, action="delete", all=1, asked=1),
    Feature("Delete the rest", "models", "API", partial(_bulk, "delete")),
]
