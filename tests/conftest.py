import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

import outlinevec  # noqa: F401  (switches telemetry off before any test imports a library)

# The test models are too small to gain from threads, and idle threads spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
for inherited in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
    os.environ.pop(inherited, None)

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


@pytest.fixture(scope="session")
def annotate_folder(tmp_path_factory):
    """Ingest and annotate a folder. Calls that share `home` share a catalog and a parse cache."""
    from outlinevec.corpus.build import build_corpus
    from outlinevec.corpus.parse_cache import ParseCache
    from outlinevec.sources.catalog import open_catalog
    from outlinevec.sources.ingest import Source, current_entries, ingest_source
    from outlinevec.sources.store import RawStore

    def annotate(folder, home=None):
        home = home or tmp_path_factory.mktemp("annotated")
        store = RawStore(home / "raw")
        with open_catalog(home / "catalog.db") as session:
            ingest_source(Source("posts", folder), store, session)
            entries = sorted(current_entries(session, ["posts"]), key=lambda e: e.identity)
        build_corpus(entries, store, ParseCache(home / "parsed", "1"), [-1], 1, home / "corpus")
        return home / "corpus"

    return annotate


@pytest.fixture(scope="session")
def sample_corpus(annotate_folder):
    import outlinevec_flows

    return annotate_folder(Path(outlinevec_flows.__file__).with_name("sample") / "posts")


@pytest.fixture(scope="session")
def prepare_settings():
    from outlinevec.corpus.prepare import PrepareSettings

    return PrepareSettings(
        dev_share=0.12,
        test_share=0.12,
        near_copy_similarity=0.85,
        max_repeats=50,
        min_words=3,
        max_words=16,
        vocabulary_size=400,
        min_count=2,
        oov_positions=4,
        word_size=16,
        cbow_epochs=5,
    )


@pytest.fixture(scope="session")
def prepared_folder(sample_corpus, prepare_settings, tmp_path_factory):
    from outlinevec.corpus.overlap import BenchmarkText
    from outlinevec.corpus.prepare import prepare

    folder = tmp_path_factory.mktemp("prepared") / "prepared"
    prepare(sample_corpus, BenchmarkText([]), prepare_settings, 0, folder)
    return folder


@pytest.fixture(scope="session")
def prepared(prepared_folder):
    from outlinevec.corpus.examples import PreparedCorpus

    return PreparedCorpus.open(prepared_folder)
