import codecs
import random

import pytest

from outlinevec.decoding import as_utf8, decode_text
from outlinevec.errors import UnreadableDocument

FRENCH = "Le café d’à côté coûte 5 € — “déjà vu”.\n"
RUSSIAN = "Вредоносная программа шифрует файлы и требует выкуп у пользователя.\n"


@pytest.mark.parametrize("text", [FRENCH, RUSSIAN, "Plain.\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
)
def test_unicode_with_or_without_a_mark(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FRENCH, "cp1252"),
        ("A naïve visitor left the café.", "cp1252"),
        ("It’s £5, señor Müller – from São Paulo.", "cp1252"),
        ("Die Größe der Datei ändert sich über Nacht.", "latin-1"),
        ("Złośliwe oprogramowanie szyfruje pliki i żąda okupu, gdy się włączy.", "cp1250"),
        ("Škodlivý kód přepíše všechny soubory a čeká na další příkaz.", "cp1250"),
        ("Kötü amaçlı yazılım dosyaları şifreler ve bağlantı kurar.", "cp1254"),
        ("Le café est déjà très chaud à Genève.", "mac_roman"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8_r"),
        ("Το κακόβουλο λογισμικό κρυπτογραφεί τα αρχεία του χρήστη.", "cp1253"),
        ("このマルウェアはファイルを暗号化し、身代金を要求します。", "cp932"),
        ("该恶意软件会加密用户的文件，并且要求受害者支付赎金。", "gb18030"),
    ],
)
def test_undeclared_legacy_code_pages(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("claim", "text", "encoding"),
    [
        ("iso-8859-1", FRENCH, "utf-8"),
        ("utf-8", FRENCH, "cp1252"),
        ("utf-16", FRENCH, "cp1252"),
        ("utf-8", FRENCH, "utf-16"),
        ("no-such-charset", FRENCH, "cp1252"),
        ("zlib", FRENCH, "cp1252"),
        ("iso-8859-5", "Да", "iso8859_5"),
        ("iso-8859-15", "5 €", "iso8859_15"),
    ],
)
def test_a_declaration_counts_only_where_the_bytes_agree(claim, text, encoding):
    page = f'<meta charset="{claim}"><p>{text}</p>'
    assert decode_text(page.encode(encoding)) == page


def test_line_ends_marks_controls_and_accents_are_normalised():
    data = b"a\r\nb\rc" + codecs.BOM_UTF8 + "\x1b[31me\u0301\x1b[0m\x1a".encode()
    assert decode_text(data) == "a\nb\ncé"


@pytest.mark.parametrize("seed", range(20))
def test_random_bytes_are_binary(seed):
    with pytest.raises(UnreadableDocument, match="binary"):
        decode_text(random.Random(seed).randbytes(2000))


@pytest.mark.parametrize(
    ("text", "encoding", "claim", "stored"),
    [
        ("Эхо", "koi8_r", "KOI8-R", "utf-8"),
        ("It’s", "cp1252", "iso-8859-1", "utf-8"),
        ("暗号化①", "cp932", "x-sjis", "utf-8"),
        ("暗号化", "iso2022_jp", "iso-2022-jp", "utf-8"),
        (FRENCH, "utf-8", "iso-8859-1", "utf-8"),
        (FRENCH, "utf-16", "iso-8859-1", "utf-16"),
        (FRENCH, "cp1252", "utf-8", "cp1252"),
        (FRENCH, "cp1252", "no-such-charset", "cp1252"),
        (f'<meta charset="windows-1251">{RUSSIAN}', "cp1251", "iso-8859-1", "cp1251"),
    ],
)
def test_a_headers_charset_is_applied_unless_the_bytes_say_otherwise(text, encoding, claim, stored):
    assert as_utf8(text.encode(encoding), claim) == text.encode(stored)
