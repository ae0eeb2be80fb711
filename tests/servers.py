"""Real servers on loopback. Each starts once in a test process."""

import os
import shutil
import subprocess
import tempfile
import time
import tomllib
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from benchmarks.seaweedfs import free_ports, seaweedfs_command

from outlinevec_flows.runtime.processes import stop_tree, tool

# Made up for these servers. Tests look for them in everything that the product writes.
PASSWORD = "pg-Vx81-hush"
S3_KEY, S3_SECRET = "outlinevec-tests", "s3-Qk47-hush"

_SHARED = pytest.StashKey[dict]()


def answers(url):
    try:
        return httpx.get(url, timeout=5, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def started(command, log, ready, patience=10, **options):
    """Run `command` in the background, from when `ready()` is true."""
    with log.open("ab") as output:
        process = psutil.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        deadline = time.monotonic() + 300
        while not ready():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield process
    finally:
        stop_tree(process, patience)


def _program(name, package, *folders):
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, folders)])):
        return Path(found).resolve()
    missing = f"{package} is not installed (no `{name}` was found); .ci/run installs it"
    if os.environ.get("OUTLINEVEC_REQUIRE_SERVERS"):
        pytest.fail(missing)
    pytest.skip(missing)


@contextmanager
def postgres():
    """A server of the caller's own. Yields the URL of its database `postgres`."""
    initdb = _program("initdb", "PostgreSQL", *Path("/usr/lib/postgresql").glob("*/bin"))
    # PostgreSQL refuses root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    [port] = free_ports(1)
    with tempfile.TemporaryDirectory(prefix="outlinevec-pg-") as folder:
        home = Path(folder)
        (home / "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
        making = ["-U", "team", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"]
        subprocess.run(
            [initdb, "-D", "data", "--no-locale", *making],
            cwd=home,
            user=user,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        address = ["-h", "127.0.0.1", "-p", str(port)]

        def ready():
            return subprocess.call([initdb.with_name("pg_isready"), "-q", *address]) == 0

        command = [initdb.with_name("postgres"), "-D", "data", "-F", "-k", "", *address]
        with started(command, home / "log", ready, cwd=home, user=user):
            yield f"postgresql://team:{PASSWORD}@127.0.0.1:{port}/postgres"


@contextmanager
def seaweedfs():
    """A server of the caller's own. Yields its S3 endpoint."""
    weed = _program("weed", "SeaweedFS", "/opt/seaweedfs/bin")
    keys = {"AWS_ACCESS_KEY_ID": S3_KEY, "AWS_SECRET_ACCESS_KEY": S3_SECRET}
    with tempfile.TemporaryDirectory(prefix="outlinevec-s3-") as folder:
        home = Path(folder)
        command, endpoint = seaweedfs_command(str(weed), home)
        with started(
            command, home / "log", lambda: answers(f"{endpoint}/healthz"), 0.5, cwd=home, env=keys
        ):
            yield endpoint


def shared(config, server):
    """What `server()` yields, kept until the tests end."""
    running = config.stash.setdefault(_SHARED, {})
    if server.__name__ not in running:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        running[server.__name__] = stack.enter_context(server())
    return running[server.__name__]


def new_database(url):
    """The URL of a new, empty database on the server of `url`."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


def new_bucket():
    """The name of a new, empty bucket, for a test that uses `s3_endpoint`."""
    import boto3

    name = f"test-{uuid.uuid4().hex}"
    boto3.Session().client("s3").create_bucket(Bucket=name)
    return name


@pytest.fixture
def postgres_url(pytestconfig):
    """An empty database, as a plain postgresql:// URL that holds PASSWORD."""
    return new_database(shared(pytestconfig, postgres))


@pytest.fixture
def s3_endpoint(pytestconfig, tmp_path, monkeypatch):
    """An S3 server's URL. AWS's variables point at it, and at nothing of the user's."""
    endpoint = shared(pytestconfig, seaweedfs)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": endpoint,
        "ACCESS_KEY_ID": S3_KEY,
        "SECRET_ACCESS_KEY": S3_SECRET,
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": str(tmp_path / "no-aws-config"),
        "SHARED_CREDENTIALS_FILE": str(tmp_path / "no-aws-credentials"),
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    return endpoint


@contextmanager
def prefect_server():
    [port] = free_ports(1)
    api = f"http://127.0.0.1:{port}/api"
    command = tool("prefect", "server", "start", "--no-ui", "--no-services", "--port", str(port))
    with tempfile.TemporaryDirectory(prefix="outlinevec-prefect-") as home:
        environment = {**os.environ, "PREFECT_HOME": home}
        with started(
            command, Path(home, "log"), lambda: answers(f"{api}/health"), 2, env=environment
        ):
            yield api


def listed_by_prefect(root, what):
    """From the server of `up`, which is reached as Prefect's command in that folder reaches it."""
    from prefect.client.orchestration import SyncPrefectClient

    api = tomllib.loads((root / "prefect.toml").read_text())["api"]
    with SyncPrefectClient(api["url"], auth_string=api["auth_string"]) as client:
        return client.request("POST", f"/{what}/filter", json={}).json()


@pytest.fixture
def shared_prefect(pytestconfig, monkeypatch):
    """Spares each `run` and `retrain` the start of a temporary server."""
    monkeypatch.setenv("PREFECT_API_URL", shared(pytestconfig, prefect_server))
