"""The labels of the Traffic Light Protocol (TLP), versions 1.0 and 2.0, as people write them."""

import re
from collections.abc import Iterable, Iterator, Mapping

RED = "TLP:RED"
MARKINGS = ("TLP:WHITE", "TLP:CLEAR", "TLP:GREEN", "TLP:AMBER", "TLP:AMBER+STRICT", RED)
"""From the most open to the strictest."""

STIX_IDS = {
    f"marking-definition--{uuid}": f"TLP:{colour}"
    for uuid, colour in {
        "613f2e26-407d-48c7-9eca-b8e91df99dc9": "WHITE",
        "34098fce-860f-48ae-8e50-ebd3cc5e41da": "GREEN",
        "f88d31f6-486f-44da-b317-01333bde0b82": "AMBER",
        "5e57c739-391a-4eb3-b6be-7d15ca92d5ed": "RED",
        "94868c89-83c2-464b-929b-a1a8aa3c8487": "CLEAR",
        "bab4a63c-aed9-4cf5-a766-dfca5abac2bb": "GREEN",
        "55d920b0-5e8b-4f79-9ee9-91f868d9b421": "AMBER",
        "939a9414-2ddd-4d32-a0cd-375ea402b003": "AMBER+STRICT",
        "826578e1-40ad-459f-bc73-ede076f81f37": "AMBER+STRICT",  # OpenCTI's own
        "e828b379-4e03-4974-9ac4-e53a884c97c1": "RED",
    }.items()
}
"""The definitions that a bundle may refer to without including them."""

_COLOUR = r"(r ?e ?d|amber(?:[\W_]{0,3}strict)?|green|clear|white)(?![^\W_])"
_NAME = (
    r"(?:traffic[ _-]?light[ _-]?protocol(?: \(tlp\))?|t[. ]?l[. ]?p)(?: ?v?[12]\.0| v[12])?"
    r"(?:[ _-]?(?:level|label|marking|classification|designation|colou?r|rating|status))?"
)
LABEL = re.compile(rf"(?<![^\W_]){_NAME}[\s:：=_.*/|\"'\[(\u2010-\u2015-]{{0,6}}{_COLOUR}", re.I)
NAME = re.compile(rf"[\W_]*{_NAME}[\W_]*", re.I)
_VALUE = re.compile(rf"[\W_]*{_COLOUR}", re.I)
_NUMBERED = {"0": "TLP:CLEAR", "1": "TLP:GREEN", "2": "TLP:AMBER", "3": RED, "4": RED}  # TheHive's
_FIELDS = re.compile(
    r"(?i)marking|classification|distribution|sharing|handling|sensitivity|label|tag|keyword"
)

_GAP = rb"(?:[\s.*_]|<[^<>]{0,300}>){0,4}"
_RED_IDS = [name.encode() for name, marking in STIX_IDS.items() if marking == RED]
_TRACE = re.compile(b"|".join([b"t%bl%bp" % (_GAP, _GAP), rb"traffic.?light", *_RED_IDS]))
_ENCODED = re.compile(rb"content-transfer-encoding|=\?[\w-]+\?[bq]\?|&#(?:84|76|80|x5[04]|x4c);")
_PACKED = (b"\x1f\x8b", b"pk", b"{\\rtf")


def strictest(markings: Iterable[str | None]) -> str | None:
    return max(filter(None, markings), key=MARKINGS.index, default=None)


def named(found: re.Match[str]) -> str:
    """The marking that a match of LABEL spells."""
    return "TLP:" + re.sub(r"[\W_]", "", found[1]).upper().replace("STRICT", "+STRICT")


def of_label(text: object) -> str | None:
    """The marking of a tag or a cell that is a label and nothing else."""
    found = LABEL.fullmatch(str(text).strip(" \t\n\"'[]()*#"))
    return named(found) if found else None


def of_opening(text: object) -> str | None:
    """The marking with which a statement begins."""
    found = LABEL.match(str(text))
    return named(found) if found else None


def of_value(text: object) -> str | None:
    """The marking in a field that is named after the protocol, where the colour is enough."""
    found = _VALUE.match(str(text)) or LABEL.search(str(text))
    return named(found) if found else None


def of_fields(fields: Mapping[str, object]) -> str | None:
    """The marking in a row of a dump, in front matter or in a file's properties."""
    found: list[str | None] = []
    for key, value in fields.items():
        if any(NAME.fullmatch(part) for part in re.split(r"\.|^[xX][_-]", key)):
            found += (of_value(text) or _NUMBERED.get(text) for text in _texts(value))
        elif _FIELDS.search(key):
            parts = (part for text in _texts(value) for part in re.split(r"[,;|]|//| [-–] ", text))
            found += map(of_label, parts)
    return strictest(found)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
    else:
        yield str(value)


def may_be_red(content: bytes) -> bool:
    """False only for plain bytes with no trace of the protocol, which no reader need look at."""
    content = content.lower()
    head = content[:4096]
    packed = head.lstrip().startswith(_PACKED) or b"%pdf-" in head or b"\0" in head
    return packed or bool(_TRACE.search(content) or _ENCODED.search(content))


def labels_in(content: bytes) -> list[str]:
    """Every label in a file's bytes, be it a marking or a mention."""
    text = content.replace(b"\0", b"").decode(errors="replace")
    if not _TRACE.search(text.lower().encode()):
        return []
    found = (*LABEL.finditer(text), *LABEL.finditer(re.sub(r"<[^<>]*>|&nbsp;", " ", text)))
    return [*map(named, found), *(marking for name, marking in STIX_IDS.items() if name in text)]
