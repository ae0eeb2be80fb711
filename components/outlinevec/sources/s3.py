"""Sources in S3: an object, or the objects under a prefix. The environment gives the login."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from outlinevec.errors import OutlinevecError
from outlinevec.sources.archives import is_archive
from outlinevec.sources.files import read_file
from outlinevec.sources.found import Found, Pieces, Quarantined, Split, Stored, is_hidden

_PAGE_SIZE = 1000
_MAX_OBJECT_BYTES = 2 << 30  # an archive or a dump; a document has its own, lower limit
_CONFIG = Config(connect_timeout=10, read_timeout=30, retries={"mode": "standard"})


def list_prefix(url: str, split: Split) -> Iterator[Stored]:
    """A prefix is taken as a folder: `reports` does not match `reports-old/`."""
    bucket, _, prefix = url.partition("://")[2].partition("/")
    folder = f"{prefix.rstrip('/')}/" if prefix else ""
    try:
        client = boto3.Session().client("s3", config=_CONFIG)
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=prefix, PaginationConfig={"PageSize": _PAGE_SIZE}
        )
        for item in (item for page in pages for item in page.get("Contents", ())):
            key = item["Key"]
            if key.endswith("/") or not (key == prefix or key.startswith(folder)):
                continue
            path = key.removeprefix(folder)
            if key == prefix:
                path = "" if is_archive(key) else PurePosixPath(key).name
            if not any(map(is_hidden, path.split("/"))):
                stamp = f"{item['ETag']} {item['Size']}"
                yield Stored(path, stamp, partial(_read, client, bucket, item, path, split))
    except (BotoCoreError, ClientError, ValueError) as error:
        raise OutlinevecError(f"{url}: {' '.join(str(error).split())}") from error


def _read(client: Any, bucket: str, item: Any, path: str, split: Split) -> Pieces:
    if item["Size"] > _MAX_OBJECT_BYTES:
        yield Quarantined(path, "too large", f"over {_MAX_OBJECT_BYTES:,} bytes; split it")
        return
    with tempfile.TemporaryDirectory() as scratch:
        # Only the ending of the name matters, and the whole may be too long for a file.
        copy = Path(scratch, "object" + PurePosixPath(item["Key"]).name[-10:])
        try:
            reply = client.get_object(Bucket=bucket, Key=item["Key"])
            with copy.open("wb") as stream:
                shutil.copyfileobj(reply["Body"], stream)
        except ClientError as error:
            yield Quarantined(path, "unreadable", str(error))
            return
        except BotoCoreError as error:
            raise OutlinevecError(f"s3://{bucket}/{item['Key']}: {error}") from error
        for found in read_file(copy, path, split):
            is_object = isinstance(found, Found) and found.path == path
            yield replace(found, content_type=reply.get("ContentType")) if is_object else found
