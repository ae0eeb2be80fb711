"""The paragraphs go through unstructured, which classifies them and works out their numbers.

It is given a flat copy of the document, because it skips content controls, insertions and most
text boxes, fuses a table into one element, and knows only the English names of styles.
"""

from collections.abc import Sequence
from copy import deepcopy

from lxml import etree

from outlinevec.document import Block
from outlinevec.reading.docx.styles import NAMESPACE, Format, StyleSheet, W
from outlinevec.reading.package import Node, pack
from outlinevec.reading.partitioner import Element, partition_docx
from outlinevec.reading.runs import tagged, untagged

CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"


def partition(paragraphs: Sequence[tuple[Block, Format]], sheet: StyleSheet) -> dict[int, Element]:
    """The element that each paragraph becomes, by the paragraph's index."""
    document = etree.Element(f"{W}document", nsmap={"w": NAMESPACE})
    body = _add(document, "body")
    for number, (block, paragraph_format) in enumerate(paragraphs):
        paragraph = _add(body, "p")
        properties = _add(paragraph, "pPr")
        level = paragraph_format.level
        _add(properties, "pStyle", val=f"Heading{level}" if level else "Normal")
        if paragraph_format.numbering:
            numbering = _add(properties, "numPr")
            _add(numbering, "ilvl", val=str(paragraph_format.numbering[1]))
            _add(numbering, "numId", val=paragraph_format.numbering[0])
        _add(_add(paragraph, "r"), "t").text = tagged(block.text, number)
    parts = {
        "word/document.xml": (CONTENT_TYPE.format("document.main"), document),
        "word/styles.xml": (CONTENT_TYPE.format("styles"), _styles(sheet)),
    }
    if sheet.numbering is not None:
        parts["word/numbering.xml"] = (CONTENT_TYPE.format("numbering"), sheet.numbering)
    elements = {}
    for element in partition_docx(pack("word/document.xml", parts)):
        text, numbers = untagged(element.text)
        for number in numbers:
            elements[number] = element._replace(text=text)
    return elements


def _styles(sheet: StyleSheet) -> Node:
    styles = etree.Element(f"{W}styles", nsmap={"w": NAMESPACE})
    _add(
        _add(styles, "style", type="paragraph", styleId="Normal", default="1"), "name", val="Normal"
    )
    for level in range(1, 7):
        style = _add(styles, "style", type="paragraph", styleId=f"Heading{level}")
        _add(style, "name", val=f"heading {level}")
    styles.extend(deepcopy(sheet.list_styles))
    return styles


def _add(parent: Node, tag: str, **attributes: str) -> Node:
    return etree.SubElement(parent, W + tag, {W + key: text for key, text in attributes.items()})
