"""A MISP feed: a folder with `manifest.json`, `hashes.csv` and a file for each event."""

import hashlib
import json
import re
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from outlinevec.sources.dates import published_day
from outlinevec.sources.found import Listed

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_MANIFEST = re.compile(rf'\s*\{{\s*"{_UUID}"\s*:\s*\{{.*?"(?:Orgc|Tag|threat_level_id)"\s*:', re.S)
_HASH = re.compile(rf'\s*"?[0-9a-fA-F]{{32}}"?[,;]"?{_UUID}"?(?:\s|$)')
_FOLDER_LINK = re.compile(rb"""(?i)<a\s[^<>]*href=["']?(?:[^"'<>\s]*/)?manifest\.json["'\s>]""")


def is_manifest(head: str) -> bool:
    return bool(_MANIFEST.match(head))


def is_own_file(name: str, head: str) -> bool:
    """Whether it only lists the events, or holds hashes of their values for MISP's own use."""
    if name.endswith("hashes.csv"):
        return bool(_HASH.match(head))
    return is_manifest(head) and '"Attribute"' not in head


def events(text: str, base: str) -> Iterator[Listed]:
    """Any change of an entry counts, since a new TLP tag need not move its timestamp."""
    for uuid, entry in json.loads(text).items():
        if re.fullmatch(_UUID, uuid):
            stamp = hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()
            yield Listed(
                urljoin(base, f"{uuid}.json"), stamp, published_day(str(entry.get("date")))
            )


def manifest_in(folder: str) -> str | None:
    """MISP names a feed by its folder. None for the address of a file."""
    parts = urlsplit(folder)
    if re.search(r"\.[a-z]{2,5}$", parts.path):
        return None
    return parts._replace(path=f"{parts.path.rstrip('/')}/manifest.json", fragment="").geturl()


def lists_a_feed(page: bytes) -> bool:
    """Whether it is a server's index of such a folder."""
    return bool(_FOLDER_LINK.search(page) and re.search(rf"{_UUID}\.json".encode(), page))
