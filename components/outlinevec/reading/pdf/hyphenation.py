"""Whether a break between lines is a space, nothing, or a hyphen to take out."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from outlinevec.reading.pdf import addresses
from outlinevec.reading.pdf.markers import DANGLING
from outlinevec.reading.pdf.page import Line, Paragraph

WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
LETTERS = re.compile(r"[^\W\d_]+")
NAME = re.compile(r"[^\W\d]\w+[.\\@_]\w\w")  # of a host, a file or a mailbox
PREFIXES = frozenset({"self", "non", "anti", "cross", "well", "third"})


class Hyphenation:
    """The document is its own dictionary: a broken word is mended as it is spelt elsewhere."""

    def __init__(self, paragraphs: Iterable[Paragraph]) -> None:
        self.words: Counter[str] = Counter()
        broken = []
        for paragraph in paragraphs:
            texts = [line.text.strip().lower() for line in paragraph.lines]
            for above, text in pairwise(["", *texts]):
                words = WORD.findall(text)
                if above.endswith("-") and (parts := _parts(above, text)):
                    broken.append(parts)
                for word in words[above.endswith("-") : len(words) - text.endswith("-")]:
                    pieces = word.split("-")
                    self.words.update([*pieces, *map("-".join, pairwise(pieces))])
        closed = sum(self.words[head + tail] > 0 for head, tail in broken)
        kept = sum(self.words[f"{head}-{tail}"] > 0 for head, tail in broken)
        # Word processors seldom hyphenate, and then a hyphen at a line's end is the author's.
        self.hyphenates = closed >= kept / 4
        self.habitual = len(broken) < 5 or closed > len(broken) / 2

    def joint(self, so_far: str, above: Line, below: Line) -> tuple[int, str]:
        """How many characters to take off the text so far, and what to put before the next line."""
        last = so_far[-300:].rpartition(" ")[2]
        following = below.text.strip()
        if not last or not following:
            return 0, " "
        if addresses.ADDRESS.search(last) or following.startswith("[.]"):
            link = below.spans[0].link
            if last[-1] == "-" and isinstance(link, str) and last[-5:-1] + following[:3] in link:
                return 1, ""
            return 0, "" if addresses.goes_on(last, above, below) else " "
        if len(last) > 1 and last[-1] == "-":
            if following.partition(" ")[0] in ("and", "or", "to") and self.words[last[:-1].lower()]:
                return 0, " "
            parts = _parts(last, following)
            if parts and NAME.search(f"{last} {following.split()[0]}"):
                return int(self.words["".join(parts).lower()] > 0), ""
            return int(bool(parts and self._is_one_word(*parts, last))), ""
        ideographs = "\u2e80" <= last[-1] <= "\u9fff" and "\u2e80" <= following[0] <= "\u9fff"
        return 0, "" if ideographs or (len(last) > 1 and last[-1] in "/—") else " "

    def _is_one_word(self, head: str, tail: str, last: str) -> bool:
        cased = tail[0].islower() and not (head.isupper() and len(head) > 1)
        head, tail = head.lower(), tail.lower()
        closed, kept = self.words[head + tail], self.words[f"{head}-{tail}"]
        if closed or kept:
            return closed > kept
        if not cased or not self.hyphenates or head in PREFIXES or len(head) < 2:
            return False
        known = bool(self.words[head]) + bool(self.words[tail])
        both_words = min(len(head), len(tail)) > 3 and known > self.habitual
        in_compound = last.count("-") > 1 and (head in DANGLING or self.words[head])
        return not both_words and not in_compound


def _parts(above: str, below: str) -> tuple[str, str] | None:
    head, tail = LETTERS.match(above[-2:-60:-1]), LETTERS.match(below)
    return (head[0][::-1], tail[0]) if head and tail else None
