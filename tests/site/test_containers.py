"""The image's recipe and the Kubernetes manifests. Compose's commands are run in test_servers."""

import re
import shlex
import tomllib

import kubernetes_validate
import pytest
import yaml

from tests.support.sites import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FILES = yaml.safe_load((ROOT / "kubernetes/kustomization.yaml").read_text())["resources"]
RESOURCES = [
    each for name in FILES for each in yaml.safe_load_all((ROOT / "kubernetes" / name).read_text())
]
PODS = {
    each["metadata"]["name"]: each["spec"]["template"]["spec"]
    for each in RESOURCES
    if "template" in each["spec"]
}


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda each: each["metadata"]["name"])
def test_a_manifest_fits_kubernetes_schema(resource):
    assert kubernetes_validate.validate(resource, "1.37", strict=True) == "1.37"


def test_the_pods_run_the_commands_that_compose_does():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    composed = {name: shlex.split(s["command"]) for name, s in services.items() if "build" in s}

    assert {c["name"]: c["args"] for pod in PODS.values() for c in pod["containers"]} == composed


@pytest.mark.parametrize("name", PODS)
def test_every_container_is_limited_and_every_server_is_probed(name):
    pod = PODS[name]
    for container in [*pod.get("initContainers", []), *pod["containers"]]:
        assert set(container["resources"]["limits"]) == {"cpu", "memory"}
        assert container["securityContext"]["readOnlyRootFilesystem"]
    assert pod["securityContext"]["runAsNonRoot"]
    assert name == "weir-migrate" or all("livenessProbe" in each for each in pod["containers"])


def test_the_image_gets_every_driver_and_all_that_the_wheel_is_built_from():
    extras, wheel = PROJECT["project"]["optional-dependencies"], PROJECT["tool"]["hatch"]
    wheel = wheel["build"]["targets"]["wheel"]
    admitted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    (drivers,) = re.findall(r"\[(.+)\]", *extras["drivers"])

    assert "/src[drivers]" in (ROOT / "Dockerfile").read_text()
    assert set(drivers.split(",")) == set(extras) - {"drivers", "dev"}
    assert {*wheel["packages"], *wheel["force-include"]} <= set(admitted)


def test_a_pod_can_wait_for_the_migration_without_making_it(site):
    before = site.weir("migrate", "--check")
    again = site.weir("migrate", "--check")
    site.weir("migrate")

    assert (before.returncode, again.returncode, "weir migrate" in before.stderr) == (2, 2, True)
    assert site.weir("migrate", "--check").returncode == 0
