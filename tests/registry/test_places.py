from urllib.parse import parse_qs, urlsplit

import pytest

from outlinevec.registry.team_stores import require_bucket


@pytest.mark.parametrize(("path", "prefix"), [("/a/b", "a/b/"), ("/a/", "a/"), ("", ""), ("/", "")])
def test_the_probe_lists_only_inside_its_prefix(blog, path, prefix):
    blog.pages = {"/bucket": "<ListBucketResult/>"}
    keys = {"aws_access_key_id": "made", "aws_secret_access_key": "up", "region_name": "us-east-1"}
    require_bucket(f"s3://bucket{path}", "a setting", blog.url, **keys)
    [asked] = blog.asked()
    assert parse_qs(urlsplit(asked).query, keep_blank_values=True)["prefix"] == [prefix]
