import io
import zipfile

import boto3
import pytest
from tests.servers import new_bucket

from outlinevec.sources import s3
from outlinevec.sources.store import RawStore

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("s3_endpoint")]


def test_a_prefix_is_mirrored_and_only_changes_are_fetched(team, monkeypatch):
    fetched, read = [], s3._read
    monkeypatch.setattr(s3, "_PAGE_SIZE", 2)
    monkeypatch.setattr(s3, "_read", lambda *given: fetched.append(given[3]) or read(*given))
    client, bucket = boto3.Session().client("s3"), new_bucket()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("d.md", "Packed.")
        archive.writestr("../e.md", "Unsafe.")
    for key in ("in/a.md", "in/b.md", "in/sub/c é.md", "in/.hidden", "in/x.css", "in-old/y.md"):
        client.put_object(Bucket=bucket, Key=key, Body=key.encode())
    client.put_object(Bucket=bucket, Key="in/z.zip", Body=packed.getvalue())
    client.put_object(Bucket=bucket, Key="in/prod.env", Body=b"A=1")
    team.follow(f"s3://{bucket}/in").poll()
    assert "prod.env" not in fetched
    assert list(team.entries()) == ["s0/a.md", "s0/b.md", "s0/sub/c é.md", "s0/z.zip/d.md"]

    fetched.clear()
    typed = {"Body": "Эхо".encode("koi8_r"), "ContentType": "text/plain; charset=koi8-r"}
    client.put_object(Bucket=bucket, Key="in/a.md", **typed)
    client.delete_object(Bucket=bucket, Key="in/b.md")
    assert team.poll().documents == 3
    assert (fetched, team.content("s0/a.md")) == (["a.md"], "Эхо".encode())
    assert team.reasons() == {"e.md": "unsafe path"}

    before = team.entries()
    client.put_object(Bucket=bucket, Key="in/a.md", Body=b"")
    RawStore(team.workspace.raw).path(before["s0/sub/c é.md"].content_hash).write_bytes(b"in")
    assert "1 document is missing" in team.poll().faults[0]
    assert (team.entries(), team.content("s0/sub/c é.md")) == (before, "in/sub/c é.md".encode())

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    polled = team.poll()
    assert (polled.documents, polled.read) == (3, 0)


def test_one_object_is_a_source_and_a_wrong_place_is_named(team):
    bucket = new_bucket()
    boto3.Session().client("s3").put_object(Bucket=bucket, Key="in/a.md", Body=b"Text.")
    polled = team.follow(f"s3://{bucket}/in/a.md", f"s3://{bucket}/out", "s3://absent").poll()
    assert list(team.entries()) == ["s0/a.md"]
    assert "holds no objects" in polled.faults[0] and "NoSuchBucket" in polled.faults[1]
