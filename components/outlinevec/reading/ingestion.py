"""What ingest asks of a file before any reader sees it. None of it loads a reader."""

import gzip
import io
import zipfile
import zlib

from outlinevec import limits
from outlinevec.reading.dumps import read_collection
from outlinevec.reading.records import text_of
from outlinevec.reading.wanted import by_name, wanted_documents
from outlinevec.sources.found import Formats


def lacks_its_end(content: bytes) -> bool:
    if content.startswith(b"%PDF-"):
        return content.rfind(b"%%EOF") <= content.rfind(b"endobj")
    if content.startswith(b"PK\x03\x04"):
        return not zipfile.is_zipfile(io.BytesIO(content))
    if content.startswith(b"\x1f\x8b"):
        try:
            gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.MAX_FILE_BYTES)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return True
    return False


FORMATS = Formats(read_collection, wanted_documents, by_name, text_of, lacks_its_end)
