import pytest

from outlinevec.sources.manifest import Entry, write_manifest
from outlinevec.workspace import Workspace


@pytest.fixture
def place(tmp_path):
    """A workspace with only a manifest."""
    workspace = Workspace(tmp_path)
    paths = ["worm.md", "miner.md", "2024/notes.md"]
    entries = [Entry(f"reports/{path}", "0" * 64, "reports", path) for path in paths]
    entries.append(Entry("old/worm.md", "1" * 64, "old", "worm.md"))
    entries.append(Entry("https://example.org/post", "2" * 64, "blog", "post"))
    write_manifest(workspace.manifest, entries)
    return workspace
