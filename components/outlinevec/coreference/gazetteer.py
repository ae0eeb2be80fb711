"""Known names and their aliases, from ATT&CK's data or from a list of the user's."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlinevec.coreference.learned import Learned, shipped
from outlinevec.coreference.words import ENTITY_TYPES, NOUNS, EntityType
from outlinevec.decoding import decode_text
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.limits import MAX_FILE_BYTES
from outlinevec.reading.delimited import numbered_rows
from outlinevec.reading.detection import decompress
from outlinevec.tokens import tokenize
from outlinevec.workspace import Workspace

_ATTACK_TYPES: dict[str, EntityType] = {
    "malware": "malware",
    "tool": "tool",
    "intrusion-set": "group",
}
_LIST_TYPES: dict[str, EntityType] = {name: name for name in ENTITY_TYPES}
_LIST_TYPES["organization"] = "organisation"
_MARKUP = re.compile(r"\(Citation:[^)]*\)|\(https?:[^)]*\)|<code>[^<]*</code>|`[^`]*`")
_WORD = re.compile(r"(?<![\w./\\-])[A-Za-z][a-z]+(?![\w/\\-]|\.\w)")
_REMOTE_ACCESS = re.compile(r"remote (?:access|control)|rat\b|trojan|backdoor")
LONGEST_NAME = 8  # tokens


@dataclass(frozen=True)
class Entry:
    """`names` starts with the usual one. A `trusted` name needs no support from the text."""

    type: EntityType
    names: tuple[str, ...]
    nouns: frozenset[str] = frozenset()
    trusted: bool = False


def name_key(words: Iterable[str]) -> str:
    """The same for "APT 28" and "APT28", and for "TrickBot" and "Trickbot"."""
    return "".join(words).replace("-", "").lower()


class Gazetteer:
    """`plain` has the words that ATT&CK's prose writes in lower case, for want of a dictionary.

    `learned` is what a corpus has taught; without it, what the package ships.
    """

    def __init__(self, files: Iterable[Path] = (), learned: Learned | None = None) -> None:
        self.learned = learned or shipped()
        self.listed: list[Entry] = []
        self.entries: dict[str, Entry] = {}
        self.openings: set[str] = set()  # the keys of each name's first tokens
        self.plain: set[str] = set()
        for file in files:
            self.listed += (entries := list(self._read(file)))
            # A name of its own outranks an alias, and a later file an earlier one.
            for part in (slice(1, None), slice(1)):
                for entry in entries:
                    for words in map(tokenize, entry.names[part]):
                        self.entries[name_key(words)] = entry
                        self.openings.update(name_key(words[: n + 1]) for n in range(len(words)))
                        if len(words) == 2 and (words[1].lower() in NOUNS or "." in words[1]):
                            # "Lazarus" for "Lazarus Group", and "LockBit" for "LockBit 3.0"
                            self.entries.setdefault(name_key(words[:1]), entry)

    def _read(self, file: Path) -> Iterator[Entry]:
        try:
            if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is not a file of at most {MAX_FILE_BYTES:,} bytes")
            text = decode_text(decompress(file.read_bytes()))
            yield from self._attack(json.loads(text)) if text.lstrip()[:1] == "{" else _rows(text)
        except (ValueError, csv.Error, UnreadableDocument, RecursionError) as error:
            raise OutlinevecError(f"{file} cannot be read as a list of names: {error}") from error
        except (KeyError, TypeError, AttributeError) as error:
            raise OutlinevecError(
                f"{file} is not ATT&CK data ({error!r}); give a STIX bundle or a CSV file"
            ) from error

    def _attack(self, stored: dict[str, Any]) -> Iterator[Entry]:
        """MITRE's STIX bundle, or an extract with its objects under three keys."""
        parts = ("objects",) if "objects" in stored else ("techniques", "software", "groups")
        uses: Counter[str] = Counter()
        for item in (item for part in parts for item in stored[part]):
            if any(item.get(flag) for flag in ("revoked", "deprecated", "x_mitre_deprecated")):
                continue
            if item["type"] not in (*_ATTACK_TYPES, "attack-pattern"):
                continue
            words = _MARKUP.sub("", item.get("description") or "")
            uses.update(_WORD.findall(words))
            if kind := _ATTACK_TYPES.get(item["type"]):
                aliases = item.get("aliases") or item.get("x_mitre_aliases") or ()
                definition = re.split(r"\. | that | used | by ", words, maxsplit=1)[0].lower()
                nouns = frozenset(w for w in tokenize(definition) if kind in NOUNS.get(w, ())[:1])
                if kind == "tool" and _REMOTE_ACCESS.search(words.partition(". ")[0].lower()):
                    kind, nouns = "malware", nouns | {"rat"}
                yield Entry(kind, (item["name"], *aliases), nouns)
        self.plain.update(w for w, n in uses.items() if w.islower() and 2 * n > uses[w.title()])


def _rows(text: str) -> Iterator[Entry]:
    """Lines of `type,name,alias,…`, with commas, semicolons or tabs between."""
    found = re.search(r'(?m)^"?\w+"? *([,;\t])', text)
    for line, row in numbered_rows(text, found[1] if found else ","):
        kind, *names = [cell.strip() for cell in row if cell.strip()]
        if kind.startswith("#") or kind.lower() == "type":
            continue
        if not names or (known := _LIST_TYPES.get(kind.lower())) is None:
            raise ValueError(
                f"line {line} should be `type,name,alias,…`, "
                f"where the type is one of {', '.join(ENTITY_TYPES)}"
            )
        if any(len(tokenize(name)) > LONGEST_NAME for name in names):
            raise ValueError(f"line {line} has a name of over {LONGEST_NAME} words")
        yield Entry(known, tuple(names), trusted=True)


def newest_attack(benchmarks: Path) -> list[Path]:
    """The latest release that `outlinevec data fetch` has put there, if any."""
    files = benchmarks.glob("attack/enterprise-v*.json*")
    return sorted(files, key=lambda file: [int(n) for n in re.findall(r"\d+", file.name)])[-1:]


def name_files(workspace: Workspace, names: Sequence[str | Path]) -> list[Path]:
    """ATT&CK's, the workspace's own list and then `names`: each outranks those before it."""
    own = [file for file in [workspace.configs / "names.csv"] if file.exists()]
    return [*newest_attack(workspace.benchmarks), *own, *map(Path, names)]
