"""Whether a web address goes on in the next line, or the next line holds another."""

import re

from outlinevec.reading.pdf.page import Line

_DOT = r"(?:\.|[\[(]\.[\])])"
_HOST = rf"[\w-]+(?:{_DOT}[\w-]+)+"
START = re.compile(r":\]?//|^\W?www\[?\.|^\W?h[tx]{2}ps?\[?:\]?/?$")
ADDRESS = re.compile(rf"{START.pattern}|^\W?{_HOST}(?<=[a-z]{{2}})/|^[\d.]{{7,}}/|\[\.\]")
ANOTHER = re.compile(rf"\W?(?:[\w.+-]+\[?@\]?)?{_HOST}(?::\d+)?(?:/|\W*$)")
FILE = re.compile(
    r"(?i)[^/]*\.(?:[sx]?html?|php|aspx?|jspx?|cgi|pdf|docx?|xlsx?|txt|xml|js|json|exe|dll|bin|dat"
    r"|zip|rar|jar|png|jpe?g|gif|ps1|hta)\W*"
)
HALF_A_HOST = re.compile(rf"(?:(?://|^\W?(?=www))(?:www{_DOT})?[\w-]*|\[\.\])$")


def goes_on(last: str, above: Line, below: Line) -> bool:
    """`last` is the address with which the line above ends."""
    link = next((span.link for span in reversed(above.spans) if span.text.strip()), None)
    word = below.text.split()[0]
    if START.search(word) and not last.endswith(("=", "//")):
        return False
    if isinstance(link, str) and link == below.spans[0].link:
        return True
    if last.endswith("[.]") or word.startswith("[.]"):
        return True
    # A line that ends far short of the margin was not wrapped.
    needed = (below.right - below.left) * len(word) / len(below.text)
    if above.right + needed + below.font.size < above.edge:
        return False
    if last[-1] in "-_=?&%#":
        return True
    if isinstance(link, str):
        return f"{last[-8:]}{word[:8]}".rstrip(".,;)") in link
    if ANOTHER.match(word) and not FILE.fullmatch(word):
        return bool(HALF_A_HOST.search(last))
    if last[-1] == ":" or last.endswith("//"):
        return bool(START.search(last))
    if last[-1] == "/" and word == below.text.strip() and word[0].islower():
        return True
    return last[-1] not in ",;)" and bool(re.search(r"[/_=%]|\w\.\w", word))
