import gc
import os
import shutil
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from tests.tiny_base import write_tiny_base

from outlinevec.telemetry import NO_INSTANCE_ROLE, switch_off

switch_off()  # before any test imports a library
os.environ.update(NO_INSTANCE_ROLE)
_ASSETS = tempfile.TemporaryDirectory()  # what is made of a base stays out of the user's cache
os.environ["HF_ASSETS_CACHE"] = _ASSETS.name
gc.set_threshold(50_000)  # as the command sets it

# The test models are too small to gain from threads, and idle threads spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A developer's own servers and webhook stay out of the tests.
for inherited in list(os.environ):
    if inherited.startswith(
        ("MLFLOW_TRACKING_", "OUTLINEVEC_", "PREFECT_API_")
    ) and inherited.endswith(("_URI", "_URL", "_ADDRESS")):
        del os.environ[inherited]

pytest_plugins = [
    "tests.cards",
    "tests.released.unpacking",
    "tests.servers",
    "tests.small_corpus",
    "tests.sources.fixtures",
    "tests.team",
    "tests.workspaces",
]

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
    from outlinevec.reading.ingestion import FORMATS
    from outlinevec.sources.catalog import open_catalog
    from outlinevec.sources.ingest import Source, current_entries, ingest_source
    from outlinevec.sources.store import RawStore
    from outlinevec.structure.parse_cache import ParseCache

    def annotate(folder, home=None):
        home = home or tmp_path_factory.mktemp("annotated")
        store = RawStore(home / "raw")
        with open_catalog(home / "catalog.db") as session:
            ingest_source(Source("posts", folder, formats=FORMATS), store, session)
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
    from outlinevec.corpus.preparation.settings import PrepareSettings

    return PrepareSettings(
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
def prepare_into(prepare_settings):
    """Prepare a corpus as the stage does, into folder/prepared and folder/pairs."""
    from outlinevec.corpus.overlap import BenchmarkText
    from outlinevec.corpus.preparation.pairing import write_pairs
    from outlinevec.corpus.preparation.prepare import prepare
    from outlinevec.corpus.preparation.scan import scan_corpus
    from outlinevec.corpus.preparation.selection import select_documents

    def run(corpus, folder, held_out=(), **changes):
        settings = replace(prepare_settings, **changes)
        scan = scan_corpus(corpus, BenchmarkText(held_out))
        selection = select_documents(scan.traits, 0.85, 0.12, 0.12)
        summary = prepare(scan, selection, settings, 0, folder / "prepared")
        write_pairs(scan, selection, folder / "pairs")
        return summary

    return run


@pytest.fixture(scope="session")
def prepared_folder(sample_corpus, prepare_into, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    prepare_into(sample_corpus, folder)
    return folder / "prepared"


@pytest.fixture(scope="session")
def pairs(prepared_folder):
    from outlinevec.corpus.pairs import Pairs

    return Pairs.open(prepared_folder.with_name("pairs"))


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    from outlinevec.models.bases import find_base

    home = tmp_path_factory.mktemp("base")
    write_tiny_base(home / "tiny")
    return find_base(str(home / "tiny"), home)


@pytest.fixture(scope="session")
def prepared(prepared_folder):
    from outlinevec.corpus.recurrent.examples import PreparedCorpus

    return PreparedCorpus.open(prepared_folder)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("no Chromium on PATH")
    quiet = ("background-networking", "component-update", "sync", "quic")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable, args=[f"--disable-{feature}" for feature in quiet]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_page() as opened:
        yield opened


def pytest_collection_finish():
    """The imported libraries are millions of objects, which no garbage collection need visit."""
    gc.freeze()


def pytest_make_parametrize_id(val):
    """Packed bytes hold the time, and xdist's workers must all give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None
