"""Takes the corpus's words out of the reports that earlier releases wrote."""

import re
import tempfile
from pathlib import Path

from outlinevec.registry.store import has_store, open_store, paged
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.report.publishing import FIRST_REPORT, REPORT

# The pages escape all text, so these tags are the template's own.
_QUOTING = re.compile(
    r'<section id="(?:terms|queries)">.*?</section>|<dl>.*?</dl>'
    r"|(?<=</b> could not be read whole):[^<]*"
    r"|This page quotes the corpus[^<]*",
    re.DOTALL,
)


def remove_quotes(workspace: Workspace) -> list[str]:
    cleaned = _cleaned(workspace.report) if workspace.report.exists() else 0
    if has_store(workspace):
        client = (store := open_store(workspace)).client
        for run in (one.info.run_id for one in paged(client.search_runs, [store.experiment()])):
            for name in {file.path for file in client.list_artifacts(run)} & {REPORT, FIRST_REPORT}:
                with tempfile.TemporaryDirectory() as scratch:
                    if _cleaned(page := Path(client.download_artifacts(run, name, scratch))):
                        client.log_artifact(run, str(page))
                        cleaned += 1
    return [f"the corpus's terms and quotes were removed from {cleaned} reports"] * bool(cleaned)


def _cleaned(page: Path) -> bool:
    text = page.read_text(encoding="utf-8", errors="replace")
    if quotes := "This page quotes the corpus" in text:
        write_text(page, _QUOTING.sub("", text))
    return quotes
