from email.message import EmailMessage

import pytest

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document


def message(text, **options):
    mail = EmailMessage()
    mail["From"], mail["To"] = "soc@example.org", "staff@example.org"
    mail["Subject"] = "Re: Café alert"
    mail.set_content(text, **options)
    return mail


@pytest.mark.parametrize("encoding", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-2"])
def test_plain_body(charset, encoding):
    mail = message("> Złe wieści.\n\nDo this:\n- Patch", charset=charset, cte=encoding)
    document = read_document(mail.as_bytes(), "no-suffix")
    assert document.title == "Café alert"
    assert [(block.role, block.text) for block in document.blocks] == [
        ("body", "Złe wieści."),
        ("body", "Do this:"),
        ("list_item", "Patch"),
    ]


def test_html_is_preferred_and_attachments_are_left_out():
    mail = message("Plain.")
    mail.add_alternative("<h2>Alert</h2><p>Rich.</p>", subtype="html")
    mail.add_attachment("Attached.", filename="a.txt")
    assert [b.text for b in read_document(mail.as_bytes(), "a.eml").blocks] == ["Alert", "Rich."]


def test_a_message_saved_again_as_utf16():
    data = message("Some text.").as_string().encode("utf-16")
    assert [block.text for block in read_document(data, "a.eml").blocks] == ["Some text."]


def test_an_encrypted_message_is_refused():
    mail = message(b"0123", maintype="application", subtype="pkcs7-mime")
    with pytest.raises(UnreadableDocument, match="encrypted"):
        read_document(mail.as_bytes(), "a.eml")
