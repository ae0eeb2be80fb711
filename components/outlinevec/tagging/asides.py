"""The parts of a report that describe no attack: advice, references, footers and authors' notes."""

import re

from outlinevec.corpus.passages import heading_paths
from outlinevec.document import Annotation

_HEADING = re.compile(
    r"""\b(?: mitigat\w+ | recommend\w+ | remediat\w+ | countermeasures? | best\ practices
      | how\ (?:to|can\ \w+)\ (?:protect|defend|prevent|detect|stay)
      | protect(?:ing)?\ your\w* | protection\ for
      | defending\ against | detection\ (?:opportunities|rules|names|guidance) | hunting\ queries
      | indicators\ of\ compromise | iocs? | yara | acknowledge?ments? | disclaimer
      | about\ (?:the\ authors?|us) | related\ (?:posts|articles|content|research)
      | further\ reading | additional\ resources | learn\ more | copyright )\b
    | ^[\W\d]*(?: (?:\w+\ )?(?:references|coverage|indicators|solutions?)
      | (?:protections?|prevention|detections?)(?:\ (?:and|&)\ \w+)? | defen[cs]es | authors?
      | bibliography | sources | contact(?:\ us)? | comments | subscribe\b.* )\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
_OF_THE_ATTACK = re.compile(r"bypass|evad|evasion|disabl|defeat|att&ck", re.IGNORECASE)
_SENTENCE = re.compile(
    r"""\b(?:we|it\ is)\ (?:\w+\ )?(?:recommend|advis|urge)
    | \b(?:organi[sz]ations|companies|defenders|users|administrators|customers)
      \ (?:should|are\ (?:advised|urged|encouraged))
    | all\ rights\ reserved | ©""",
    re.VERBOSE | re.IGNORECASE,
)


def find_asides(report: Annotation) -> list[bool]:
    """A title such as "Emotet: analysis and mitigation" makes no aside of the whole report."""
    over = [
        {*path, sentence.text} if sentence.role == "heading" else set(path)
        for sentence, path in zip(report.sentences, heading_paths(report), strict=True)
    ]
    headings = set[str]().union(*over) - {report.title, *(s.text for s in report.sentences[:1])}
    aside = {text for text in headings if _HEADING.search(text) and not _OF_THE_ATTACK.search(text)}
    return [
        s.role in ("code", "footnote") or bool(own & aside or _SENTENCE.search(s.text))
        for s, own in zip(report.sentences, over, strict=True)
    ]
