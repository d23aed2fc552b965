"""A gate with many rules, called in each way that a scheduler can."""

import yaml

from benchmarks.airflow import Airflow
from benchmarks.features.feature import SERVER, Feature, command, page, python
from benchmarks.features.user import User

_CALL = "import weir_gate as w; assert w.call_gate(w.Client('shop'), 'load_orders').is_open"


def _airflow(user: User) -> Airflow:
    return Airflow(user.workspace, user.folder, "3")


def _set_up(user: User) -> None:
    fleet = yaml.load((user.folder / "fleet.yaml").read_text(), yaml.CSafeLoader)
    linked = [each | {"task": "load_orders"} for each in fleet["objects"]]
    (user.folder / "gated.yaml").write_text(yaml.dump({"objects": linked}))
    user.weir(f"apply gated.yaml {SERVER}")
    _airflow(user).install()


def _run_dag(user: User) -> None:
    access = {name: user.site.environment[name] for name in ("WEIR_URL", "WEIR_TOKEN")}
    log = _airflow(user).run("dags", "test", "orders", "2026-01-31T06:00:00+08:00", **access)
    if "Open: load_orders" not in log:
        raise SystemExit(log)


FEATURES = [
    Feature("Call a gate", "rules", "Airflow", _run_dag, _set_up),
    command("Call a gate", "rules", f"gate load_orders {SERVER}"),
    python("Call a gate", "rules", _CALL),
    page("Its instance", "rules", "tasks/instances/1/"),
    page("The tasks", "monitored", "tasks/"),
]
