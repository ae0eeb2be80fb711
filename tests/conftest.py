import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

import outlinevec  # noqa: F401  (switches telemetry off before any test imports a library)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The real corpora and benchmarks, which are not part of the project."""
    folder = os.environ.get("OUTLINEVEC_DATA_DIR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("OUTLINEVEC_DATA_DIR does not name a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real_documents(data_dir, tmp_path_factory):
    """Real articles, PDF and DOCX reports, unpacked."""
    folder = tmp_path_factory.mktemp("real")
    with tarfile.open(data_dir / "documents.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "documents"
