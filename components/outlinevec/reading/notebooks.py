"""A Jupyter notebook: its Markdown cells and its code, without their outputs."""

from dataclasses import replace
from typing import Any

from outlinevec.document import Document
from outlinevec.reading.formats import read_as
from outlinevec.reading.writing import element


def is_notebook(value: object) -> bool:
    return isinstance(value, dict) and "nbformat" in value


def read_notebook(notebook: dict[str, Any]) -> Document:
    from outlinevec.reading.markdown import render_markdown

    sheets = notebook.get("worksheets") or [notebook]  # before format 4
    parts = []
    for cell in (cell for sheet in sheets for cell in sheet["cells"]):
        text = "".join(cell.get("source") or cell.get("input") or "")
        if cell["cell_type"] == "markdown":
            parts.append(render_markdown(text))
        elif cell["cell_type"] == "heading":
            parts.append(element(f"h{min(int(cell.get('level', 1)), 6)}", text))
        else:
            parts.append(element("pre", text))
    title = str(notebook.get("metadata", {}).get("title") or "")
    return replace(read_as("fragment", "".join(parts)), title=title, exact_title=True)
