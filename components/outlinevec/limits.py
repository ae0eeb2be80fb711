"""What one document or archive may cost. Past a limit it is quarantined, and the run goes on."""

MEGABYTE = 1 << 20

MAX_FILE_BYTES = 100 * MEGABYTE
"""A document as stored, and again after gzip is undone."""

MAX_PACKAGE_BYTES = 500 * MEGABYTE
"""All the parts of a zipped document, such as DOCX or EPUB, unpacked."""

MAX_NESTING = 500
"""Elements inside one another."""

MAX_PAGES = 3000

MAX_CELLS = 200_000
"""Of one sheet, or of a CSV file that is read as a table."""

MAX_SECONDS = 120.0
"""Of CPU, to read and annotate one document."""

OUT_OF_CPU = "reading it takes more CPU time than the limit"

MAX_ARCHIVE_EXPANSION = 200
"""An archive's members, as a multiple of its own size. MAX_FILE_BYTES in all is always allowed."""

MAX_ARCHIVE_MEMBERS = 1_000_000

LACKING_REASONS = ("needs pandoc", "scanned")
PASSING_REASONS = ("timeout", "crashed", *LACKING_REASONS)
"""These refusals may lie with the machine, so polls try again; see `structure/parse_cache.py`."""
