"""Where the settings put a team's MLflow and its artifacts, and whether those answer."""

import os
from urllib.parse import urlsplit

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database, StoreAway
from outlinevec.telemetry import unreported
from outlinevec.workspace import Workspace

TRACKING, ARTIFACTS = "OUTLINEVEC_MLFLOW_URL", "OUTLINEVEC_ARTIFACTS_URL"
_SECONDS = 10


def team_tracking(workspace: Workspace) -> Database | str | None:
    """A database, the URL of an MLflow server, or None for the workspace's own store."""
    if (url := workspace.tracking_url) is None:
        return None
    if not url.startswith(("http://", "https://")):
        return Database.parse(TRACKING, url)
    if "@" in url:
        raise OutlinevecError(
            f"{TRACKING} holds a login; give it in MLFLOW_TRACKING_USERNAME and "
            "MLFLOW_TRACKING_PASSWORD instead"
        )
    return url.rstrip("/")


def team_artifacts() -> str | None:
    url = os.environ.get(ARTIFACTS, "").strip().rstrip("/")
    if url and (not url.startswith("s3://") or "@" in url):
        raise OutlinevecError(
            f"{ARTIFACTS} is not of the form s3://BUCKET/PREFIX; correct it, and give the keys in "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    return url or None


@unreported
def require_server(url: str) -> None:
    """One request, with MLflow's own login and TLS settings."""
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    try:
        answer = http_request(  # type: ignore[no-untyped-call]
            get_default_host_creds(url),  # type: ignore[no-untyped-call]
            "/api/2.0/mlflow/experiments/search",
            "POST",
            json={"max_results": 1},
            max_retries=0,
            timeout=_SECONDS,
            raise_on_status=False,
        )
    except MlflowException as error:
        raise StoreAway(
            f"the MLflow server {url} does not answer ({root_cause(error)}); check {TRACKING}"
        ) from error
    if not answer.ok:
        raise StoreAway(
            f"the MLflow server {url} answered {answer.status_code} {answer.reason}; check "
            f"{TRACKING}, MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        )


def require_artifacts(url: str) -> None:
    require_bucket(url, ARTIFACTS, os.environ.get("MLFLOW_S3_ENDPOINT_URL"))


def require_bucket(url: str, setting: str, endpoint: str | None, **session: str) -> None:
    """One try, where the clients that do the work would go on for minutes."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    config = Config(connect_timeout=_SECONDS, read_timeout=_SECONDS, retries={"max_attempts": 0})
    try:
        place = urlsplit(url)
        client = boto3.Session(**session).client("s3", endpoint_url=endpoint, config=config)
        # With its slash, as a policy that allows only PREFIX/* asks.
        prefix = f"{place.path.strip('/')}/".lstrip("/")
        client.list_objects_v2(Bucket=place.netloc, Prefix=prefix, MaxKeys=1)
    except (BotoCoreError, ClientError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise StoreAway(
            f"{url} cannot be used ({cause:.250}); check {setting} and the AWS_ variables"
        ) from error


def causes(error: BaseException) -> list[BaseException]:
    earlier = error.__cause__ or error.__context__
    return [error, *(causes(earlier) if earlier else [])]


def root_cause(error: BaseException) -> str:
    return str(causes(error)[-1]).strip().partition("\n")[0][:250]
