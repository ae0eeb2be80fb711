"""Remembers, in state/, the text that every registered model was kept from."""

from math import nextafter

from outlinevec.corpus.held_out import HeldOut
from outlinevec.corpus.prepared import HEADER
from outlinevec.corpus.sections import read_sections
from outlinevec.corpus.splits import position
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params


def remember(workspace: Workspace) -> None:
    """Before the models that were trained on data/prepared are registered."""
    if used := HeldOut.read(workspace.prepared):
        used.within(HeldOut.read(workspace.state)).save(workspace.state)


def infer_shares(workspace: Workspace) -> list[str]:
    """A migration. Releases did not record their shares, but the held-out sentences show them."""
    if HeldOut.read(workspace.state) or not workspace.decided.exists():
        return []
    settings = read_params(workspace).prepare
    shares, sentences = (settings.dev_share, settings.test_share), None
    header = workspace.prepared / HEADER
    is_first = header.exists() and read_json(header)["format"] == 1  # it held out only documents
    if settings.dev_sentences and not is_first:
        sections = read_sections(workspace.prepared) if workspace.prepared.is_dir() else []
        places = (position(section.query) for section in sections if section.split == "dev")
        last = max((place for place in places if place < shares[0]), default=shares[0])
        sentences = (dev := min(shares[0], nextafter(last, 1))), dev * shares[1] / shares[0]
    HeldOut(shares, sentences).save(workspace.state)
    return []
