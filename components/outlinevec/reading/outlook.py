"""Outlook's .msg files, through python-oxmsg, as unstructured reads them."""

import struct
from dataclasses import replace

from oxmsg import Message

from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.html import read_markup
from outlinevec.reading.mail import read_quoted, with_attachments, with_subject


def read_outlook(data: bytes) -> Document:
    try:
        message = Message.load(data)
        subject, html, text = message.subject, message.html_body, message.body
        kind, sent = message.message_class.lower(), message.sent_date
        files = [
            (one.file_name or "a message", one.file_bytes or b"") for one in message.attachments
        ]
    except (OSError, ValueError, LookupError, TypeError, OverflowError, struct.error) as error:
        raise UnreadableDocument(
            "damaged", f"it is no sound Outlook message ({error!s:.200})"
        ) from error
    if not (html or text):
        cause = "is encrypted or signed" if "smime" in kind else "has no body but in RTF, or none"
        raise UnreadableDocument("unsupported", f"the message {cause}; save it as .eml")
    plain = (text or "").replace("\r\n", "\n").rstrip("\0")
    document = with_subject(read_markup(html) if html else read_quoted(plain), subject.rstrip("\0"))
    date = sent.date().isoformat() if sent else None
    return replace(with_attachments(document, files), date=date)
