"""The readers by format. Each one's module is loaded when it is first needed."""

from pkgutil import resolve_name

from outlinevec.document import Document

READERS = {
    "html": "outlinevec.reading.html:read_html",
    "fragment": "outlinevec.reading.html:read_markup",
    "confluence": "outlinevec.reading.confluence:read_confluence",
    "markdown": "outlinevec.reading.markdown:read_markdown",
    "template": "outlinevec.reading.markdown:read_template",
    "text": "outlinevec.reading.text:read_text",
    "dialogue": "outlinevec.reading.dialogues:read_dialogue",
    "mail": "outlinevec.reading.mail:read_mail",
    "outlook": "outlinevec.reading.outlook:read_outlook",
    "pdf": "outlinevec.reading.pdf:read_pdf",
    "docx": "outlinevec.reading.docx:read_docx",
    "pptx": "outlinevec.reading.pptx:read_pptx",
    "xlsx": "outlinevec.reading.sheets:read_xlsx",
    "csv": "outlinevec.reading.sheets:read_csv",
    "json": "outlinevec.reading.structured:read_json",
    "yaml": "outlinevec.reading.rules:read_sigma",
    "yara": "outlinevec.reading.rules:read_yara",
}
PANDOC = {
    "asciidoc": "AsciiDoc",
    "epub": "EPUB",
    "latex": "LaTeX",
    "mediawiki": "MediaWiki markup",
    "odt": "OpenDocument text",
    "org": "Org",
    "rst": "reStructuredText",
    "rtf": "RTF",
    "textile": "Textile",
}
"""Those that pandoc converts, by its names for them."""


def read_as(name: str, source: bytes | str) -> Document:
    if name in PANDOC:
        from outlinevec.reading.converted import read_converted

        return read_converted(source, name, PANDOC[name])
    document: Document = resolve_name(READERS[name])(source)
    return document
