import json

import pytest

from outlinevec.coreference.discourse import WINDOWS, Discourse
from outlinevec.coreference.gazetteer import Gazetteer
from outlinevec.document import Block, Document
from outlinevec.structure import annotate_document


@pytest.fixture(scope="session")
def attack_file(tmp_path_factory):
    """A STIX bundle in ATT&CK's form, with invented malware and groups."""

    def item(kind, name, description="", **more):
        return {"type": kind, "name": name, "description": description, **more}

    objects = [
        item("malware", "Fernwick", "Fernwick is a wiper.", x_mitre_aliases=["Fernwick", "Moss9"]),
        item("malware", "Lantern", "Lantern is a backdoor."),
        item("malware", "Oldcrow", revoked=True),
        item("intrusion-set", "Tarn Group", aliases=["Tarn Group", "APT 77", "COPPER"]),
        *(item("tool", name, x_mitre_aliases=[name, f"{name}.exe"]) for name in ("at", "Net")),
        item("attack-pattern", "Signals", "One lantern or another lantern may be lit."),
        {"type": "relationship"},
    ]
    file = tmp_path_factory.mktemp("attack") / "enterprise-v1.0.json"
    file.write_text(json.dumps({"type": "bundle", "objects": objects}))
    return file


@pytest.fixture(scope="session")
def read():
    def discourse(*blocks, names=(), title="Notes"):
        document = Document(tuple(Block(b) if isinstance(b, str) else b for b in blocks), title)
        return Discourse(annotate_document(document, "notes", WINDOWS), Gazetteer(names))

    return discourse


@pytest.fixture(scope="session")
def ours(prepared):
    """Untrained, but with weights of a size at which every governor shows in the loss."""
    import torch

    from outlinevec.models.recurrent.embedder import RecurrentEmbedder
    from outlinevec.models.recurrent.learner import new_network
    from outlinevec.models.recurrent.settings import RecurrentSettings

    torch.manual_seed(0)
    network = new_network("ours", prepared, RecurrentSettings(12, "adam", 0.01))
    torch.nn.init.normal_(network.softmax.weight.weight)
    return RecurrentEmbedder(network, prepared.vocabulary)
