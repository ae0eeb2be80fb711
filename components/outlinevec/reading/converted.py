"""The formats that pandoc turns into HTML, as unstructured's own partitioners have it do."""

import os
import re
import shutil
import signal
import subprocess
import sysconfig
from dataclasses import replace
from html import unescape
from importlib.resources import as_file, files

from outlinevec import limits, tlp
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.html import read_markup
from outlinevec.reading.package import Package

INSTALL = "install pandoc 3.9 or later (`conda install -c conda-forge pandoc`, or see pandoc.org)"
_UNKNOWN_FORMAT = 21  # its exit status
_MEMORY = "2048m"
_SPHINX_ROLE = re.compile(r":(ref|doc|term|any):`([^`<>]+?)(?:\s*<([^`<>]+)>)?`")
_SPHINX_CODE = re.compile(r"(?<!\w):(?:\w+:)+`[~!]?([^`<>]+?)(?:\s*<[^`<>]+>)?`")
_SPHINX_LISTS = re.compile(r"(?m)^( *)\.\. (?:toctree|index|auto\w+|currentmodule|module)::")
_CATEGORY = re.compile(r"(?i)\[\[\s*Category:[^\[\]]*\]\]|__[A-Z]+__")
_RTF_MARGIN = re.compile(  # a group, with up to three levels of groups in it
    r"\{\\(?:header|footer)[lrf]?\b" + r"(?:[^{}]|\{" * 3 + "[^{}]*+" + r"\})*+" * 3
)
_RTF_GAP = re.compile(r"\\(?:par|tab|line|cell)\b")
_RTF_CODE = re.compile(r"\\[a-z]+-?\d* ?|[{}\r\n]")


def find_pandoc() -> str | None:
    places = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    return shutil.which("pandoc", path=os.pathsep.join(places))


def read_converted(source: bytes | str, name: str, label: str) -> Document:
    stored, marking = "", None
    if isinstance(source, bytes) and source.startswith(b"PK"):
        # Opening it refuses one that is locked or too large. pandoc leaves ODT's title out.
        package = Package(source)
        meta, marking = package.part("meta.xml"), package.marking()
        stored = "" if meta is None else meta.findtext(".//{*}title", "")
    elif isinstance(source, str):
        source = _prepared(source, name)
    data = source.encode() if isinstance(source, str) else source
    if name == "rtf":  # pandoc leaves its headers and footers out
        margins = _RTF_MARGIN.findall(data.decode("latin-1"))
        marking = banners.of_margins(_RTF_CODE.sub("", _RTF_GAP.sub(" | ", m)) for m in margins)
    html = _convert(data, name, label)
    title, _, body = html.partition("</title>")
    title = " ".join(unescape(re.sub(r"<[^<>]*>", "", title)).split()) or stored
    document = read_markup(body)
    marking = tlp.strictest([marking, document.marking])
    return replace(document, title=title, exact_title=True, marking=marking)


def _prepared(text: str, name: str) -> str:
    """Without what Sphinx and MediaWiki add, and pandoc would leave in the text."""
    if name == "mediawiki":
        return _CATEGORY.sub("", text)
    if name != "rst":
        return text

    def linked(role: re.Match[str]) -> str:
        target = (role[3] or role[2]).replace(" ", "%20")
        return f"`{role[2]} <{'' if role[1] == 'doc' else '#'}{target}>`__"

    return _SPHINX_LISTS.sub(r"\1..", _SPHINX_CODE.sub(r"``\1``", _SPHINX_ROLE.sub(linked, text)))


def _convert(source: bytes, name: str, label: str) -> str:
    missing = UnreadableDocument("needs pandoc", f"{label}: {INSTALL}, or convert it to HTML")
    if (program := find_pandoc()) is None:
        raise missing
    with as_file(files("outlinevec.reading") / "assets" / "pandoc.html") as template:
        # In its sandbox, a document can include no file and fetch no address.
        options = ["--sandbox", f"--from={name}", "--to=html", "--wrap=none", "--quiet"]
        command = [program, "+RTS", f"-M{_MEMORY}", "-RTS", *options, f"--template={template}"]
        limited = f'ulimit -c 0; ulimit -S -t {limits.MAX_SECONDS:.0f}; exec "$@"'
        done = subprocess.run(
            ["/bin/sh", "-c", limited, "sh", *command], input=source, capture_output=True
        )
    if done.returncode == -signal.SIGXCPU:
        raise UnreadableDocument("timeout", f"{limits.OUT_OF_CPU} ({limits.MAX_SECONDS:g} s)")
    if done.returncode < 0:
        raise UnreadableDocument(
            "crashed", f"pandoc stopped ({signal.strsignal(-done.returncode)})"
        )
    if done.returncode == _UNKNOWN_FORMAT:
        raise missing
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())
        raise UnreadableDocument("damaged", f"pandoc cannot read it as {label} ({cause:.200})")
    return done.stdout.decode(errors="replace")
