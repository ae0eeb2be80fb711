"""Sigma and YARA rules: what a rule says of itself is prose, and how it detects is code."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import plyara
from plyara.exceptions import ParseError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from outlinevec import tlp
from outlinevec.document import Document
from outlinevec.errors import UnreadableDocument
from outlinevec.reading.writing import bullets, element, link, paragraphs, section, titled

_TECHNIQUE = re.compile(r"attack\.t(\d{4})(?:\.(\d{3}))?", re.I)
_LOGIC = re.compile(r"(?m)^(?:logsource|detection|correlation|filter) *:.*\n(?:(?:[ \t#-].*)?\n)*")
_YARA_PROSE = re.compile(r"desc(?:ription)?|comments?|info|notes?|summary|details?", re.I)

Rule = tuple[str, str, str | None]  # its name, its body as HTML, and its TLP marking


def read_sigma(text: str) -> Document:
    rules, reader = [], YAML(typ="base")  # which builds only strings, lists and maps
    reader.allow_duplicate_keys = True
    for source in re.split(r"(?m)^---[ \t]*$", text):
        try:
            rule = reader.load(source)
        except (YAMLError, RecursionError) as error:
            cause = " ".join(str(error).split())
            raise UnreadableDocument(
                "damaged", f"it is not well-formed YAML ({cause:.200})"
            ) from error
        if isinstance(rule, dict) and (logic := "".join(_LOGIC.findall(f"{source}\n"))):
            fields = {str(key): _listed(rule, key) for key in rule}
            rules.append((_text(rule.get("title")), _sigma(rule, logic), tlp.of_fields(fields)))
    if not any(name for name, *_ in rules):
        raise UnreadableDocument(
            "unsupported", "YAML that is no Sigma rule; convert its prose to Markdown or JSON Lines"
        )
    return _document(rules)


def _listed(rule: dict[str, Any], key: str) -> list[str]:
    given = rule.get(key)
    return list(filter(None, map(_text, given if isinstance(given, list) else [given])))


def _sigma(rule: dict[str, Any], logic: str) -> str:
    listed = partial(_listed, rule)
    techniques = [
        ".".join(filter(None, m.groups())) for m in map(_TECHNIQUE.fullmatch, listed("tags")) if m
    ]
    # Its tags say what its description is about.
    marks = "".join(
        link(f"https://attack.mitre.org/techniques/T{name.replace('.', '/')}", f"T{name}") + " "
        for name in techniques
    )
    said = paragraphs(_text(rule.get("description")))
    return "".join(
        [
            said,
            f"<p>{marks}</p>" if marks else "",
            element("pre", logic),
            section("False positives", bullets(map(escape, listed("falsepositives"))), 3),
            section("References", bullets(link(url, url) for url in listed("references")), 3),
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


def _text(value: object) -> str:
    """Only a string: YAML's aliases can make a small file's list endless."""
    return value.strip() if isinstance(value, str) else ""


def _document(rules: Sequence[Rule]) -> Document:
    if len(rules) == 1:
        document = titled(*rules[0][:2])
    else:
        document = titled("", "".join(element("h2", name) + body for name, body, _ in rules))
    return replace(document, marking=tlp.strictest(marking for *_, marking in rules))
