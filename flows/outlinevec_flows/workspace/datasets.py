"""Gets corpora and benchmarks, from their publishers or from a folder."""

import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import pooch
import requests
from lxml import etree

from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.progress import Counter, counted
from outlinevec.sources.archives import SUFFIXES, is_archive, read_archive
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.found import Found, Quarantined
from outlinevec.sources.web.fetching import Fetcher, Hosts
from outlinevec.sources.web.settings import FetchSettings
from outlinevec.storage import replacing, write_bytes
from outlinevec_flows.config.datasets import Dataset, Download

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 16
_SECONDS_BETWEEN_PAGES = 0.2
_NOT_TO_BE_HAD = ("HTTP 404", "HTTP 410", "robots.txt")  # any other fault may pass


def copy_dataset(dataset: Dataset, origin: Path, folder: Path) -> None:
    """Take `origin/<folder>`, or an archive of that name."""
    place = origin / dataset.folder
    archives = (place.with_name(place.name + suffix) for suffix in SUFFIXES)
    with replacing(folder) as draft:
        if place.is_dir():
            for file in place.rglob("*"):
                if file.is_file():  # not copytree, which would keep a read-only origin's modes
                    write_bytes(draft / file.relative_to(place), file.read_bytes())
        elif archive := next((path for path in archives if path.is_file()), None):
            for member in _members(archive, str(archive)):
                write_bytes(draft / member.path.removeprefix(f"{place.name}/"), member.content)
        if not draft.exists():
            raise OutlinevecError(f"{place} is not there, as a folder or an archive")


def download_dataset(dataset: Dataset, folder: Path) -> None:
    if not dataset.downloads:
        raise OutlinevecError(f"it has no download: {dataset.by_hand}")
    pooch.get_logger().setLevel(logging.WARNING)
    with replacing(folder) as draft, tempfile.TemporaryDirectory() as scratch:
        for number, download in enumerate(dataset.downloads):
            # A folder for each, since pooch takes a file that is there for the one that is wanted.
            file = Path(scratch, str(number), PurePosixPath(urlsplit(download.url).path).name)
            _get(download.url, file)
            if download.sitemap:
                _mirror(download, file, draft / download.into)
            elif download.members:
                _unpack(download, _opened(file, download.url), draft / download.into)
            else:
                draft.mkdir(exist_ok=True)
                shutil.move(file, draft / (download.into or file.name))


class _Meter(Counter):
    """pooch's progress bar, which also ends a download that is too large."""

    def update(self, count: int) -> None:
        self.total = max(self.total, self.done + count)
        if self.total > MAX_DOWNLOAD_BYTES:
            raise OutlinevecError(f"{self.what} is over {MAX_DOWNLOAD_BYTES:,} bytes")
        self.add(count)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """pooch calls this, and nothing is open."""


def _get(url: str, file: Path) -> None:
    downloader = pooch.HTTPDownloader(_Meter(url, 0), _CHUNK_BYTES, timeout=60)
    try:
        pooch.retrieve(url, None, file.name, file.parent, downloader=downloader)
    except requests.RequestException as error:
        if error.response is not None:
            raise OutlinevecError(f"{url} answered {error.response.status_code}") from error
        raise OutlinevecError(f"{url} could not be downloaded ({error})") from error


def _members(archive: Path, origin: str) -> Iterator[Found]:
    for member in read_archive(archive):
        if not isinstance(member, Quarantined):
            yield member
        elif member.path:
            log.warning("%s: left out %s: %s", origin, member.path, member.reason)
        else:
            raise OutlinevecError(f"{origin}: {member.reason}: {member.detail}")


def _opened(archive: Path, origin: str) -> Iterator[Found]:
    """The members, with an inner archive's own in its place."""
    for member in _members(archive, origin):
        if not is_archive(member.path):
            yield member
            continue
        path = PurePosixPath(member.path)
        write_bytes(inner := archive.with_name(f"inner-{path.name}"), member.content)
        for found in _members(inner, origin):
            yield Found(str(path.parent / found.path), found.content)


def _unpack(download: Download, members: Iterable[Found], folder: Path) -> None:
    taken = 0
    for member in members:
        path = member.path.partition("/")[2] or member.path
        if glob := next((glob for glob in download.members if fnmatchcase(path, glob)), None):
            write_bytes(folder / path.removeprefix(glob.partition("*")[0]), member.content)
            taken += 1
    if not taken:
        raise OutlinevecError(f"{download.url} holds nothing like {', '.join(download.members)}")


def _mirror(download: Download, sitemap: Path, folder: Path) -> None:
    """Save the sitemap's matching pages. They are asked of the sitemap's own host only."""
    try:
        root = etree.parse(sitemap, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise OutlinevecError(f"{download.url} is not a sitemap ({error})") from error
    site = urlsplit(download.url)
    pages: dict[PurePosixPath, str] = {}
    for location in root.iter("{*}loc"):
        address = urlsplit((location.text or "").strip()).path
        path = PurePosixPath(unquote(address).lstrip("/"))
        if ".." not in path.parts and any(fnmatchcase(str(path), g) for g in download.members):
            name = path if path.suffix == ".html" else path / "index.html"
            pages[name] = f"{site.scheme}://{site.netloc}/{address.lstrip('/')}"
    log.info("%s lists %d pages", download.url, len(pages))
    # It minds robots.txt and Retry-After. Its catalog keeps nothing but the pauses.
    with open_catalog(sitemap.with_name("pauses.db")) as session:
        pace = FetchSettings(delay_seconds=_SECONDS_BETWEEN_PAGES)
        fetcher = Fetcher(download.url, pace, Hosts(), session)
        for name, url in counted(pages.items(), len(pages), "pages mirrored"):
            try:
                write_bytes(folder / name, fetcher.get(url, {})[0].content)
            except UnreadableDocument as error:
                if error.reason not in _NOT_TO_BE_HAD:
                    raise OutlinevecError(
                        f"{url}: {error}; a part of a mirror is not kept, so try again later"
                    ) from error
                log.warning("left out %s: %s", url, error)
    if not any(folder.rglob("*.html")):
        raise OutlinevecError(f"no page of {download.url} could be downloaded")
