"""E-mail: the subject is the title, and the body is read as HTML or as plain text."""

import email
import email.policy
import re
from dataclasses import replace
from email.message import Message
from html import escape

from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.decoding import decode_text
from outlinevec.reading.html import read_html, read_markup
from outlinevec.reading.text import read_text

_ENCRYPTED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.M)
_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?|aw|wg)\s*:\s*)+", re.I)


def read_mail(data: bytes) -> Document:
    """Read a message's text. Attachments are left out."""
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        parts = _bodies(message)
    except RecursionError as error:
        raise UnreadableDocument("too deep", "the message's parts are nested too deep") from error
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableDocument("encrypted", "the message is encrypted; save it decrypted")
    pages = [_text(part) for part in parts if part.get_content_subtype() == "html"]
    texts = [_text(part) for part in parts if part.get_content_subtype() == "plain"]
    if pages and "content-location" in parts[0]:
        document = read_html(pages[0])  # a web page saved as MHTML
    elif pages:
        paragraphs = (f"<p>{escape(block)}</p>" for text in texts for block in text.split("\n\n"))
        document = read_markup("".join([*pages, *paragraphs]))
    else:
        document = read_text(_QUOTE_MARKS.sub("", "\n\n".join(texts)))
    subject = _REPLY_PREFIX.sub("", " ".join(str(message.get("subject", "")).split()))
    return replace(document, title=subject or (document.title if pages else ""))


def _bodies(part: Message) -> list[Message]:
    if part.get_content_disposition() == "attachment":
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
    return decode_text(payload, part.get_content_charset()) if isinstance(payload, bytes) else ""
