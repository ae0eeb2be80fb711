"""Sentence boundaries: sentencex proposes them, and those inside names and addresses are undone."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

# sentencex pairs quotes and brackets in more than linear time, so it sees this much at once.
_CHUNK = 4000
# sentencex never cuts inside quotes or brackets. Past this length they hold whole sentences, or
# a stray inch mark has paired with the next one.
_LONG_QUOTATION = 160

# It opens with one set of characters, for which the search is fast.
_MAY_END = re.compile(r"[.!?…\]。！？।؟۔።](?:(?<=[.!?…])[^\w\s]{0,8}\s|(?<=\])\s|(?<![.!?…\]]))")
_UNSPACED_END = "。！？"
_CLOSERS = re.compile(r"""(?:["'”’»)\]]|\[\d{1,3}\]){1,12}+\s""")
_INNER_END = re.compile(r"[a-z]{2}[.!?] [A-Z]")
_OPENING_WORD = re.compile(
    r"(?:The|This|That|These|Those|It|Its|They|Their|He|She|We|I|In|On|At|As|A|An|But|And|If|"
    r"However|When|While|After|There|For|Some|Most)\b"
)
# sentencex misses an end before an opening quote, after a bracketed sentence, at "!!", and
# after a year, a version or an acronym.
_MISSED_END = re.compile(
    r"""\.(?<=[a-z]{4}\.)(?: (?=["“][A-Z])|\) (?=[A-Z]))|[!?]{2} (?=[A-Z])"""
    rf"|\.(?<=(?:\d\d|\.x|[A-Z]{{2}})\.) (?={_OPENING_WORD.pattern})"
)
_TERMINATED = re.compile(r"[.!?…。！？।؟۔።][^\w]{0,8}$|\]$")
_UNPAIRED = str.maketrans(dict.fromkeys("\"'“”‘’«»()[]`", "_"))
_NEVER_LAST = re.compile(
    r"(?<![\w.])(?:vs|cf|e\.g|i\.e|a\.k\.a|approx|incl|esp|resp|viz|Mr|Mrs|Ms|Dr|Prof)\.$"
)
_RARELY_LAST = re.compile(
    r"(?<![\w.])(?:etc|al|ver|v|Inc|Ltd|Corp|Co|Jr|Sr|pp?|(?:[A-Za-z]\.)+[A-Za-z])\.$"
)
_CITED = re.compile(r" ?(?:\[[^\[\]]{1,40}\]|\(\d{4}[a-z]?\))+$")
_TIME = re.compile(r"\b[ap]\.m\.$", re.I)
_AFTER_TIME = re.compile(
    r"\(?(?:UTC|GMT|MSK|Z(?:ulu)?|[A-Z]{1,3}T|(?:Eastern|Central|Mountain|Pacific)"
    r"|[A-Z][a-z]+(?: [A-Z][a-z]+)? [Tt]ime|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?=[,.]))\b"
)
_COUNTRY = re.compile(r"(?<![\w.])(?:U\.S|U\.K|U\.N|E\.U)\.$")
_ENUMERATOR = re.compile(
    r"(?:(?:Figure|Fig\.|Table|Listing|Step) )?"
    r"\(?(?:\d{1,3}(?:[.-]\d{1,3}){0,5}|[A-Za-z]|[ivxIVX]{1,5})[.)]{1,2}"
)
_ALPHANUMERIC = re.compile(r"[^\W_]")


def split_sentences(text: str) -> list[Span]:
    """The spans of `text`'s sentences, in order. Only white space lies between them."""
    spans: list[Span] = []
    start = len(text) - len(text.lstrip())
    stop = len(text.rstrip())
    if _MAY_END.search(text):  # most blocks are one sentence or less, and need no splitter
        missed = (match.end() for match in _MISSED_END.finditer(text))
        for cut in sorted({*_proposed_cuts(text), *missed}):
            if cut <= start or cut >= stop:
                continue
            if not text[cut - 1].isspace() and (closers := _CLOSERS.match(text, cut)):
                cut = closers.end()
            end = cut
            while text[end - 1].isspace():
                end -= 1
            while cut < stop and text[cut].isspace():
                cut += 1
            if cut < stop and _is_boundary(text, start, end, cut):
                spans.append((start, end))
                start = cut
    if start < stop:
        spans.append((start, stop))
    return spans


def _proposed_cuts(text: str) -> Iterator[int]:
    offset = 0
    while offset < len(text):
        chunk = text[offset : offset + _CHUNK]
        done = 0
        pieces = _pieces(chunk)
        is_last = offset + _CHUNK >= len(text)
        for start, end in pieces if is_last else pieces[:-1]:
            if end - start > _LONG_QUOTATION and _INNER_END.search(chunk, start, end):
                inner = _pieces(chunk[start:end].translate(_UNPAIRED))
                yield from (offset + start + cut for _, cut in inner[:-1])
            yield offset + end
            done = end
        if is_last:
            return
        offset += max(done, _CHUNK // 2)


def _pieces(text: str) -> list[Span]:
    found = sentencex.get_sentence_boundaries("en", text)
    return [(piece["start_index"], piece["end_index"]) for piece in found]


def _is_boundary(text: str, start: int, end: int, following: int) -> bool:
    """Whether the sentence from `start` ends at `end`, with the next one at `following`."""
    if end == following:  # Trojan.Win32.Agent, .NET, a.php?id=1
        return any(mark in text[max(start, end - 2) : end] for mark in _UNSPACED_END)
    if _ENUMERATOR.fullmatch(text, start, end):
        return False
    if not _ALPHANUMERIC.search(text, following, following + 20):
        return False
    tail = text[max(start, end - 12) : end]
    if _NEVER_LAST.search(tail) or not _TERMINATED.search(tail):
        return False
    if cited := _CITED.search(text, max(start, end - 60), end):  # et al. [2019] showed
        before = text[max(start, cited.start() - 12) : cited.start()]
        if _NEVER_LAST.search(before) or (
            _RARELY_LAST.search(before) and not text[following].isupper()
        ):
            return False
    if _TIME.search(tail) and _AFTER_TIME.match(text, following):
        return False
    if _COUNTRY.search(tail):
        return _OPENING_WORD.match(text, following) is not None
    return text[following].isupper() or not _RARELY_LAST.search(tail)
