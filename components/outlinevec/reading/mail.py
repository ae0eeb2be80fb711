"""E-mail: the subject is the title, and the body is read as HTML or as plain text."""

import base64
import email
import email.policy
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from html import escape
from typing import cast

from outlinevec import tlp
from outlinevec.decoding import as_utf8, decode_text
from outlinevec.document import Block, Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners, read_document
from outlinevec.reading.concatenation import joined
from outlinevec.reading.html import read_html, read_markup
from outlinevec.reading.text import read_text

_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_MESSAGES = ("message/rfc822", "message/global")
_NO_DOCUMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|asc|p7s|sig|vcf)\W*$")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.M)
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|wg)\s*:\s*)+", re.I)


def read_mail(data: bytes) -> Document:
    """Read a message's text, and that of the messages attached to it. Other files are left out."""
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        return with_attachments(_read(message), _files(message))
    except RecursionError as error:
        raise UnreadableDocument("too deep", "the message's parts are nested too deep") from error


def read_quoted(text: str) -> Document:
    return replace(read_text(_QUOTE_MARKS.sub("", text)), title="")


def with_subject(document: Document, subject: object) -> Document:
    title = _REPLY_PREFIX.sub("", " ".join(str(subject or "").split()))
    return replace(document, title=title, exact_title=True) if title else document


def with_attachments(document: Document, files: Iterable[tuple[str, bytes]]) -> Document:
    """They are not read as its text, but their bytes are stored with it, so they mark it."""
    names, markings = [], [document.marking]
    for name, data in files:
        names += [] if _NO_DOCUMENT.search(name) else [name]
        if tlp.may_be_red(data):
            with suppress(UnreadableDocument):  # such as a picture
                markings.append(read_document(data, name).marking)
    unread = (f"attachments ({', '.join(names):.200})",) if names else ()
    return replace(document, marking=tlp.strictest(markings), unread=unread)


def _read(message: Message) -> Document:
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableDocument("encrypted", "the message is encrypted; save it decrypted")
    parts = _bodies(message)
    pages = [_text(part) for part in parts if part.get_content_subtype() == "html"]
    texts = [_text(part) for part in parts if part.get_content_subtype() == "plain"]
    if pages and "content-location" in parts[0]:  # a web page saved as MHTML
        page = read_html(pages[0])
        return replace(with_subject(page, message.get("subject")), exact_title=False)
    if pages:
        paragraphs = (f"<p>{escape(block)}</p>" for text in texts for block in text.split("\n\n"))
        document = read_markup("".join([*pages, *paragraphs]))
    else:
        document = read_quoted("\n\n".join(texts))
    document = with_subject(document, message.get("subject"))
    attached, markings = [], [document.marking, tlp.of_fields(dict(message.raw_items()))]
    for inner in (_read(one) for one in _attached(message)):
        markings.append(banners.of_document(inner))
        heading = [Block(inner.title, "heading", 2)] if inner.title != document.title else []
        attached.append(replace(inner, blocks=(*heading, *inner.blocks)))
    document = replace(document, marking=tlp.strictest(markings))
    return replace(document, blocks=joined([document, *attached])) if attached else document


def _files(message: Message) -> Iterator[tuple[str, bytes]]:
    for part in message.walk():
        name = part.get_filename() or ""
        if name and not name.lower().endswith(".eml") and not part.is_multipart():
            yield name, cast(bytes, part.get_payload(decode=True))


def _attached(part: Message) -> list[Message]:
    """Mail programs also attach a message as a plain file, or in base64."""
    children = (
        [c for c in part.get_payload() if isinstance(c, Message)] if part.is_multipart() else []
    )
    encoded = str(part.get("content-transfer-encoding", "")).lower() == "base64"
    if part.get_content_type() in _MESSAGES and children:
        content = base64.b64decode(children[0].as_bytes() + b"==") if encoded else None
    elif not children and (part.get_filename() or "").lower().endswith(".eml"):
        content = cast(bytes, part.get_payload(decode=True))
    else:
        return [message for child in children for message in _attached(child)]
    if content is not None:
        children = [email.message_from_bytes(content, policy=email.policy.default)]
    return [child for child in children if child.get_content_type() not in _ENCRYPTED]


def _bodies(part: Message) -> list[Message]:
    if part.get_content_disposition() == "attachment" or part.get_content_type() in _MESSAGES:
        return []
    if not part.is_multipart():
        return [part] if part.get_content_type() in {"text/html", "text/plain"} else []
    children = [_bodies(child) for child in part.get_payload() if isinstance(child, Message)]
    found = [bodies for bodies in children if bodies]
    if part.get_content_subtype() == "alternative":
        return found[-1] if found else []  # the last is the richest
    if part.get_content_subtype() == "related":
        return found[0] if found else []
    return [body for bodies in found for body in bodies]


def _text(part: Message) -> str:
    payload = part.get_payload(decode=True)
    if not isinstance(payload, bytes):
        return ""
    return decode_text(as_utf8(payload, part.get_content_charset()))
