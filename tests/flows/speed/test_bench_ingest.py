import importlib.util
import json

import pytest
from typer.testing import CliRunner

from outlinevec.errors import OutlinevecError
from outlinevec_flows.cli.bench import app
from outlinevec_flows.speed.ingest import measure_ingest


@pytest.mark.slow
def test_without_the_model_the_baseline_is_skipped_with_the_reason(tmp_path):
    if importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("the spaCy model is installed")
    (tmp_path / "a.html").write_text("<h1>Title</h1><p>Some text.</p>")
    result = CliRunner().invoke(app, ["ingest", "--data", str(tmp_path), "--json"])
    rates = json.loads(result.stdout)
    assert list(rates) == ["outlinevec"] and rates["outlinevec"] > 0
    assert "en_core_web_sm" in result.stderr


def test_a_folder_without_documents_is_refused(tmp_path):
    with pytest.raises(OutlinevecError, match="holds no documents"):
        measure_ingest(tmp_path, 10)
