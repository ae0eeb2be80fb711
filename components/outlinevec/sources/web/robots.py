"""robots.txt, with its groups chosen as RFC 9309 says."""

import re

from protego import Protego

from outlinevec.sources.web.transfer import AGENT

_LARGEST = 500 * 1024
_AGENT_LINE = re.compile(r"(?im)^[ \t]*user[- ]?agent[ \t]*:[ \t]*(\*(?!\S)|[a-z_-]*).*")


def read_robots(content: bytes) -> Protego:
    """A group is ours if its product token is our name. Protego would take any part of that."""
    text = content[:_LARGEST].decode("utf-8-sig", "replace").replace("\r", "\n")

    def named(line: re.Match[str]) -> str:
        token = line[1].lower()
        return f"User-agent: {token if token in ('*', AGENT) else 'another'}"

    return Protego.parse(_AGENT_LINE.sub(named, text))
