"""Sigma and YARA rules: what a rule says of itself is prose, and how it detects is code."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape

import plyara
from plyara.exceptions import ParseError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.writing import bullets, element, link, paragraphs, section, titled

_TECHNIQUE = re.compile(r"attack\.t(\d{4})(?:\.(\d{3}))?", re.I)
_LOGIC = re.compile(r"(?m)^(?:logsource|detection|correlation|filter) *:.*\n(?:(?:[ \t#-].*)?\n)*")
_YARA_PROSE = re.compile(r"desc(?:ription)?|comments?|info|notes?|summary|details?", re.I)

Rule = tuple[str, str, str | None]  # its name, its body as HTML, and its TLP marking


def read_sigma(text: str) -> Document:
    rules = []
    for source in re.split(r"(?m)^---[ \t]*$", text):
        try:
            rule = _fields(source)
        except (YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())
            raise UnreadableDocument(
                "damaged", f"it is not well-formed YAML ({cause:.200})"
            ) from error
        if rule and (logic := "".join(_LOGIC.findall(f"{source}\n"))):
            title = next(iter(rule["title"]), "")
            rules.append((title, _sigma(rule, logic), tlp.of_fields(rule)))
    if not any(name for name, *_ in rules):
        raise UnreadableDocument(
            "unsupported", "YAML that is no Sigma rule; convert its prose to Markdown or JSON Lines"
        )
    return _document(rules)


def _fields(source: str) -> defaultdict[str, list[str]]:
    """Each field's texts, even where it is given twice. Aliases can make deeper lists endless."""
    root, fields = YAML(typ="base", pure=True).compose(source), defaultdict[str, list[str]](list)
    for key, node in reversed(root.value) if isinstance(root, MappingNode) else ():
        for one in node.value if node.id == "sequence" else [node]:
            if key.id == one.id == "scalar" and one.value.strip():
                fields[key.value].append(one.value.strip())
    return fields


def _sigma(rule: Mapping[str, list[str]], logic: str) -> str:
    techniques = [
        ".".join(filter(None, m.groups())) for m in map(_TECHNIQUE.fullmatch, rule["tags"]) if m
    ]
    # Its tags say what its description is about.
    marks = "".join(
        link(f"https://attack.mitre.org/techniques/T{name.replace('.', '/')}", f"T{name}") + " "
        for name in techniques
    )
    said = "".join(map(paragraphs, rule["description"]))
    return "".join(
        [
            said,
            f"<p>{marks}</p>" if marks else "",
            element("pre", logic),
            section("False positives", bullets(map(escape, rule["falsepositives"])), 3),
            section("References", bullets(link(url, url) for url in rule["references"]), 3),
        ]
    )


def read_yara(text: str) -> Document:
    try:
        parsed = plyara.Plyara().parse_string(text)
    except (ParseError, ValueError, TypeError) as error:
        raise UnreadableDocument(
            "damaged", f"it is not well-formed YARA ({error!s:.200})"
        ) from error
    rules = []
    for rule in parsed:
        meta = [pair for item in rule.get("metadata", ()) for pair in item.items()]
        said = (
            str(v).replace('\\"', '"').replace("\\\\", "\\")
            for k, v in meta
            if _YARA_PROSE.fullmatch(k)
        )
        others = [f"{key} = {value}" for key, value in meta if not _YARA_PROSE.fullmatch(key)]
        logic = (rule.get(part, "").strip() for part in ("raw_strings", "raw_condition"))
        code = element("pre", "\n".join(filter(None, [*others, *logic])))
        body = "".join(map(paragraphs, said)) + code
        marking = tlp.of_fields({**dict(meta), "tags": rule.get("tags", [])})
        rules.append((rule["rule_name"].replace("_", " "), body, marking))
    return _document(rules)


def _document(rules: Sequence[Rule]) -> Document:
    if len(rules) == 1:
        document = titled(*rules[0][:2])
    else:
        document = titled("", "".join(element("h2", name) + body for name, body, _ in rules))
    return replace(document, marking=tlp.strictest(marking for *_, marking in rules))
