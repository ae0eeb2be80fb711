"""Whether OCR is installed. Ingest asks this too, so it loads no reader."""

import shutil
from importlib.util import find_spec


def lacking() -> str:
    """What must be installed before scans can be read. Empty if nothing is."""
    missing = []
    if not find_spec("unstructured_pytesseract"):
        missing.append("the `ocr` extra (`pip install 'outlinevec[ocr]'`)")
    if not shutil.which("tesseract"):
        missing.append("Tesseract (`apt install tesseract-ocr` or `brew install tesseract`)")
    return f"install {' and '.join(missing)}" if missing else ""
