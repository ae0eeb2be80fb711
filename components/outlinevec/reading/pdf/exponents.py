"""Raised text after a number becomes a power, `2^32`, where it is not the mark of a note."""

import re
from itertools import groupby

from outlinevec.reading.pdf.page import Line

# A power is a number or a usual variable, which leaves out the endings of "1st" and "2e".
EXPONENT = re.compile(r"[-−–+]?(?:\d+(?:\.\d+)?|[bdikmnxN])((?:[-−–+/]\w{1,3})*)")
MARK_RANGE = re.compile(r"\d+(?:[-–]\d+)?")
USUAL_BASE = re.compile(r"(?<![\w.,-])(?:2|10)$")
ANY_BASE = re.compile(r"\d$")


def write_exponents(line: Line, base: re.Pattern[str] | None = None) -> None:
    """A bare number may be a note's mark, so it counts as a power only after `base`."""
    before = ""
    for raised, group in groupby(line.spans, lambda span: span.raised):
        spans = list(group)
        text = "".join(span.text for span in spans)
        power = raised and not any(span.link for span in spans) and EXPONENT.fullmatch(text)
        needed = base if power and MARK_RANGE.fullmatch(text) else ANY_BASE
        if power and needed and needed.search(before[-3:]):
            opening, closing = ("^(", ")") if power[1] else ("^", "")
            spans[0].text = opening + spans[0].text
            spans[-1].text += closing
            for span in spans:
                span.raised = False
        before = text
