import shutil

from outlinevec.corpus.pairs import Pairs
from outlinevec.storage import write_json
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.studies import _sample, is_due
from outlinevec_flows.workspace.creation import create_workspace


def test_a_study_is_due_when_it_is_missing_or_much_of_the_corpus_is_new(prepared_folder, tmp_path):
    workspace = create_workspace(tmp_path / "w", "own", [])
    shutil.copytree(prepared_folder.with_name("pairs"), workspace.pairs)
    params, pairs = read_params(workspace), Pairs.open(workspace.pairs)
    assert is_due(workspace, params, "static", 0.3)
    for kept, due in ((1, False), (0.85, False), (0.5, True)):
        del pairs.texts[int(kept * len(pairs.texts)) :]
        write_json(workspace.tuning("static"), {"study": {"corpus": _sample(pairs)}})
        assert is_due(workspace, params, "static", 0.3) == due
