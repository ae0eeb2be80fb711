"""The container files, read and never run."""

import json
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from outlinevec.telemetry import SWITCHES
from outlinevec_flows.services.prefect_server import create_app

ROOT = Path(__file__).parents[2]
INFRA = ROOT / "infra"
COMPOSE = yaml.safe_load((INFRA / "compose.yaml").read_text())
SERVICES = COMPOSE["services"]
IMAGE = f"outlinevec:{version('outlinevec')}"
# A name with no value is passed on from the host.
SETTINGS = [(k, v) for s in SERVICES.values() for k, v in s.get("environment", {}).items() if v]


def instructions():
    text = (INFRA / "Dockerfile").read_text().replace("\\\n", " ")
    return [line.split(None, 1) for line in text.splitlines() if line and line[0] != "#"]


def test_the_wheel_builds_from_what_the_image_is_given(tmp_path):
    rules = [r for r in (ROOT / ".dockerignore").read_text().splitlines() if r[0] != "#"]
    assert rules[0] == "*"
    for name in (rule[1:] for rule in rules if rule[0] == "!"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    assert (tmp_path / "infra/requirements.txt").exists()
    assert [path.name for path in (tmp_path / ".dvc").iterdir()] == ["config"]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
    subprocess.run(build, cwd=tmp_path, check=True)


def test_the_image_drops_root_and_reports_to_nobody():
    last = dict(instructions())
    assert last["USER"] == "1000"
    environment = dict(word.split("=", 1) for word in shlex.split(last["ENV"]))
    servers = {k: v for k, v in SWITCHES.items() if re.match("PREFECT|DO_NOT|MLFLOW.*TELEM", k)}
    assert servers.items() <= environment.items()
    assert json.loads(last["CMD"])[0] == "outlinevec"


@pytest.mark.parametrize(("backend", "compiles"), [("", True), ("cu126", True), ("cpu", False)])
def test_an_image_for_a_gpu_has_a_compiler_for_triton(backend, compiles):
    [(before, (_, command))] = (
        pair for pair in pairwise(instructions()) if "apt-get" in pair[1][1]
    )
    assert before == ["ARG", 'TORCH_BACKEND=""']  # each stage must declare it anew
    [packages] = re.findall(r"apt-get install (.*?) &&", command)
    listed = subprocess.check_output(
        ["/bin/sh", "-c", f"echo {packages}"], env={"TORCH_BACKEND": backend}
    )
    assert ({b"gcc", b"libc6-dev"} <= set(listed.split())) == compiles


@pytest.mark.parametrize(
    ("cards", "status", "backend"),
    [
        ("580.65.06, 9.0", 0, "default"),
        ("590.44, 7.5", 0, "default"),
        ("575.57.08, 8.6", 0, "cu126"),
        ("525.60.13, 7.5", 0, "cu126"),
        ("580.65.06, 7.0\n580.65.06, 8.0", 0, "cu126"),
        ("570.86, 12.0", 0, "cu129"),
        ("515.43.04, 8.0", 0, "cpu"),
        ("Failed to initialize NVML: Driver/library version mismatch", 18, "cpu"),
    ],
)
def test_the_build_of_torch_fits_the_driver_and_the_cards(tmp_path, cards, status, backend):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{cards}'\nexit {status}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    path = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    chosen = subprocess.check_output(["sh", INFRA / "torch_backend.sh"], env=path, text=True)
    assert chosen.strip() == backend


def test_ports_are_on_loopback_and_dask_has_none():
    published = {name: service.get("ports", []) for name, service in SERVICES.items()}
    assert {name for name in published if published[name]} == {
        "postgres",
        "s3",
        "prefect",
        "mlflow",
        "serve",
    }
    assert all(port.startswith("127.0.0.1:") for ports in published.values() for port in ports)
    assert not any("network_mode" in service for service in SERVICES.values())


def test_secrets_come_from_the_environment_and_have_no_default():
    secrets = [value for name, value in SETTINGS if re.search("PASSWORD|KEY|AUTH", name)]
    assert secrets
    assert all(re.fullmatch(r"\$\{\w+:\?.+\}", value) for value in secrets)
    assert not any(urlsplit(value).password for _, value in SETTINGS if "://" in value)
    assert not any("$" in str(service.get("command")) for service in SERVICES.values())


def test_every_name_in_the_compose_file_is_there():
    databases = re.findall(r"CREATE DATABASE (\w+);", (INFRA / "databases.sql").read_text())
    for url in (urlsplit(value) for _, value in SETTINGS if re.match("http|tcp|postgres", value)):
        assert url.hostname in {*SERVICES, "127.0.0.1"}
        assert url.hostname != "postgres" or url.path[1:] in databases
    for service in SERVICES.values():
        assert service["image"] == IMAGE or re.fullmatch(r"[\w/]+:\d.+", service["image"])
        for source, *_ in (volume.split(":") for volume in service.get("volumes", [])):
            assert source in COMPOSE["volumes"] or (INFRA / source).is_file()
        needs = service.get("depends_on", {})
        assert set(needs) <= set(SERVICES)
        for name in needs if isinstance(needs, dict) else ():
            assert needs[name]["condition"] != "service_healthy" or "healthcheck" in SERVICES[name]


def test_prefects_server_is_the_closed_one_and_knows_its_name():
    server = SERVICES["prefect"]
    assert pkgutil.resolve_name(shlex.split(server["command"])[2]) is create_app
    assert urlsplit(server["environment"]["PREFECT_API_URL"]).hostname == "prefect"


def test_prefects_leases_outlast_its_container():
    server = SERVICES["prefect"]
    assert server["environment"]["PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE"].endswith(".filesystem")
    assert server["volumes"] == ["prefect:/home/outlinevec"]


def test_the_gpu_worker_has_a_gpu_and_all_settings_that_the_code_reads():
    worker = SERVICES["gpu-worker"]
    [device] = worker["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]
    sources = (path for top in ("components", "flows") for path in (ROOT / top).rglob("*.py"))
    code = "".join(path.read_text() for path in sources)
    read = set(re.findall(r'"(OUTLINEVEC_[A-Z]+_(?:URL|ADDRESS))"', code))
    own = {name for name in worker["environment"] if name.startswith("OUTLINEVEC_")}
    assert own == read


@pytest.mark.slow
def test_prefect_accepts_the_kubernetes_template_and_fills_it():
    from jsonschema import Draft202012Validator
    from prefect.server.schemas.actions import WorkPoolCreate
    from prefect.utilities.templating import apply_values

    template = json.loads((INFRA / "kubernetes-work-pool.json").read_text())
    WorkPoolCreate(name="gpu", type="kubernetes", base_job_template=template)
    Draft202012Validator.check_schema(template["variables"])
    variables = template["variables"]["properties"]
    defaults = {name: rule["default"] for name, rule in variables.items() if "default" in rule}
    Draft202012Validator(template["variables"]).validate(defaults)

    pod = apply_values(template["job_configuration"], defaults)["job_manifest"]["spec"]["template"]
    [container] = pod["spec"]["containers"]
    assert container["image"] == IMAGE
    assert container["envFrom"] == [{"secretRef": {"name": "outlinevec"}}]
    assert container["resources"]["limits"]["nvidia.com/gpu"] == "1"
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert set(mounts) == {volume["name"] for volume in pod["spec"]["volumes"]}
    assert mounts["workspace"] == dict(instructions())["WORKDIR"]
