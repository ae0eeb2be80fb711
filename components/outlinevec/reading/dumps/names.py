"""Names a dump's pieces, so that adding or moving one changes no other's identity."""

import hashlib
import re
from collections import Counter


class Names:
    def __init__(self, path: str) -> None:
        self._path, self._seen = path, Counter[str]()

    def of(self, given: object, content: str | bytes = "") -> str:
        """By its own id if it has a plain one, or else by a hash."""
        name = str(given or "")
        if not re.fullmatch(r"\w[\w.@+-]{0,100}", name):
            hashed = name or content
            data = hashed.encode(errors="replace") if isinstance(hashed, str) else hashed
            name = hashlib.sha256(data).hexdigest()[:12]
        self._seen[name] += 1
        return f"{self._path}/{name}" + (f"~{self._seen[name]}" if self._seen[name] > 1 else "")
