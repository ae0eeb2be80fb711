"""A Jupyter notebook: its Markdown cells and its code, without their outputs."""

from dataclasses import replace
from typing import Any

from outlinevec.document import Document
from outlinevec.reading.html import read_markup
from outlinevec.reading.markdown import render_markdown
from outlinevec.reading.writing import element


def read_notebook(notebook: dict[str, Any]) -> Document:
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
    return replace(read_markup("".join(parts)), title=title, exact_title=True)
