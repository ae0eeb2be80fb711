"""The zip container of a DOCX or PPTX file, read in memory and within the limits."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from outlinevec import limits, tlp
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners

Node = etree._Element

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATIONSHIP_ID = f"{{{RELATIONSHIPS}}}id"
COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"

# "Strict Open XML" is the same markup under other namespaces.
_STRICT = {
    f"http://purl.oclc.org/ooxml/{kind}/{name}".encode(): (
        f"http://schemas.openxmlformats.org/{kind}/2006/{name}".encode()
    )
    for kind, name in (
        ("wordprocessingml", "main"),
        ("presentationml", "main"),
        ("drawingml", "main"),
        ("officeDocument", "relationships"),
    )
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)
_MARGINS = re.compile(r"word/(?:header|footer)\d*\.xml|styles\.xml")  # the second is OpenDocument's
_UNREAD = {
    "charts": re.compile(r"/charts/chart\w*\.xml$"),
    "SmartArt diagrams": re.compile(r"/diagrams/data\d*\.xml$"),
    "embedded files": re.compile(r"/embeddings/"),
    "imported pages": re.compile(r"^word/[^/]*\.(?:x?html?|mht|rtf|docx|txt|dat)$"),
}
_PROPERTIES = ("docprops/core.xml", "docprops/custom.xml")


class Relationship(NamedTuple):
    """`kind` is the last word of its type. `target` is a part's name, or an outside address."""

    kind: str
    target: str
    external: bool


class Package:
    """Nothing is written to disk, so no member can escape a folder."""

    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise UnreadableDocument("truncated", f"a damaged zip container ({error})") from error
        members = self._archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise UnreadableDocument("encrypted", "the file is locked; save it without a password")
        unpacked = sum(member.file_size for member in members)
        if unpacked > limits.MAX_PACKAGE_BYTES:
            raise UnreadableDocument(
                "too large",
                f"it unpacks to {unpacked // limits.MEGABYTE} MB, and the limit is "
                f"{limits.MAX_PACKAGE_BYTES // limits.MEGABYTE} MB",
            )
        self._members = {m.filename.replace("\\", "/").lower(): m for m in members}

    def part(self, name: str) -> Node | None:
        """A part's XML, or None where the package lacks it."""
        return _parse(self.content(name), name) if name.lower() in self._members else None

    def content(self, name: str) -> bytes:
        if (member := self._members.get(name.lower())) is None:
            return b""
        if member.file_size > limits.MAX_FILE_BYTES:
            megabytes = limits.MAX_FILE_BYTES // limits.MEGABYTE
            raise UnreadableDocument("too large", f"{name} unpacks to more than {megabytes} MB")
        try:
            # Asking for no more than the stated size holds a member that lies about it.
            with self._archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except _DAMAGE as error:
            raise UnreadableDocument("truncated", f"{name} is damaged ({error})") from error

    def relationships(self, name: str) -> dict[str, Relationship]:
        """What a part refers to, by id. The package's own are those of the name ""."""
        folder, file = posixpath.split(name)
        root = self.part(posixpath.join(folder, "_rels", f"{file}.rels"))
        found = {}
        for node in () if root is None else root:
            target, external = node.get("Target", ""), node.get("TargetMode") == "External"
            if not external:
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target)))[1:]
            kind = node.get("Type", "").rpartition("/")[2]
            found[node.get("Id", "")] = Relationship(kind, target, external)
        return found

    def related(self, name: str, kind: str) -> str | None:
        """The name of the first part of this kind that `name` refers to."""
        links = self.relationships(name).values()
        return next((link.target for link in links if link.kind == kind), None)

    def related_part(self, name: str, kind: str) -> Node | None:
        target = self.related(name, kind)
        return self.part(target) if target else None

    def main_part(self, usual_name: str) -> tuple[str, Node]:
        name = self.related("", "officeDocument") or usual_name
        root = self.part(name)
        if root is None:
            raise UnreadableDocument("damaged", f"the file lacks its main part, {name}")
        return name, root

    def title(self) -> str:
        core = self.related_part("", "core-properties")
        return "" if core is None else " ".join((core.findtext("{*}title") or "").split())

    def unread(self) -> tuple[str, ...]:
        """The kinds of part that it has, and that no reader takes text from."""
        return tuple(kind for kind, name in _UNREAD.items() if any(map(name.search, self._members)))

    def marking(self, margins: Iterable[str] = ()) -> str | None:
        """The TLP marking in these parts' text, in any header or footer, or in the properties."""
        names = [*margins, *filter(_MARGINS.fullmatch, self._members)]
        found = [banners.of_margins(_lines(self.part(name))) for name in names]
        for root in map(self.part, _PROPERTIES):
            for node in () if root is None else root:
                value = "".join(map(str, node.itertext()))
                field = {node.get("name") or etree.QName(node).localname: value}
                found += (tlp.of_fields(field), tlp.of_label(value))
        return tlp.strictest(found)


def _lines(root: Node | None) -> Iterator[str]:
    """Its paragraphs, with those of text boxes, and its watermarks."""
    for node in () if root is None else root.iter("{*}p", "{*}textpath"):
        parts = (
            one.text or "" if str(one.tag).endswith("}t") else " | "
            for one in node.iter("{*}t", "{*}tab", "{*}ptab", "{*}br")
        )
        is_open_document = "opendocument" in str(node.tag)
        yield node.get("string") or "".join(
            map(str, node.itertext()) if is_open_document else parts
        )


def _parse(xml: bytes, name: str) -> Node:
    if b"purl.oclc.org/ooxml" in xml[:4096]:
        for strict, usual in _STRICT.items():
            xml = xml.replace(strict, usual)
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        # Without its huge-tree option, libxml2 stops at a depth of 256.
        reason = "too deep" if "depth" in str(error).lower() else "damaged"
        raise UnreadableDocument(reason, f"{name} cannot be parsed ({error})") from error
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def chosen_content(alternatives: Node) -> list[Node]:
    """Of the several renderings of one drawing, the one to read."""
    return next((list(rendering) for rendering in alternatives if len(rendering)), [])


def pack(main: str, parts: Mapping[str, tuple[str, Node]]) -> bytes:
    """Zip a main part, and parts that it refers to. Each is given as (content type, XML)."""
    schemas = "http://schemas.openxmlformats.org/package/2006"
    folder, file = posixpath.split(main)
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{kind}"/>' for name, (kind, _) in parts.items()
    )

    def relationships(targets: Mapping[str, str]) -> str:
        listed = "".join(
            f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="/{name}"/>'
            for kind, name in targets.items()
        )
        return f'<Relationships xmlns="{schemas}/relationships">{listed}</Relationships>'

    others = {posixpath.basename(name)[:-4]: name for name in parts if name != main}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        types = f'<Types xmlns="{schemas}/content-types">{overrides}</Types>'
        archive.writestr("[Content_Types].xml", types)
        archive.writestr("_rels/.rels", relationships({"officeDocument": main}))
        archive.writestr(f"{folder}/_rels/{file}.rels", relationships(others))
        for name, (_, root) in parts.items():
            archive.writestr(name, etree.tostring(root))
    return buffer.getvalue()
