"""The manual's examples, wherever in it they stand."""

import re
from pathlib import Path


def example(holding):
    """The one code block that has this text."""
    pages = (page.read_text() for page in (Path(__file__).parents[1] / "docs").glob("*.md"))
    blocks = (one for page in pages for one in re.findall(r"(?ms)^```\w+\n(.*?)^```", page))
    [block] = [one for one in blocks if holding in one]
    return block
