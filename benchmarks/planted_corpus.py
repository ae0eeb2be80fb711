"""Writes pages and dialogues whose truth is known, and prepares them as the pipeline does.

Each has claims, which are the sentences that are measured. Every word of a claim is fixed, or is a
copy of one cue, or is drawn anew. All draws are uniform and independent, so a model that cannot
see a cue with n values loses ln n nats for it, and no model can lose less.
"""

import math
import string
from pathlib import Path
from random import Random

from outlinevec.corpus.build import build_corpus
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.preparation.prepare import prepare
from outlinevec.corpus.preparation.scan import scan_corpus
from outlinevec.corpus.preparation.selection import select_documents
from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.ingest import Source, current_entries, ingest_source
from outlinevec.sources.store import RawStore
from outlinevec.structure.parse_cache import ParseCache

# A cue has two words, because CBOW gives one vector to words that have the same neighbours.
TOOLS = [
    *("disk wipers", "coin miners", "mail worms", "bank trojans"),
    *("chat bots", "key loggers", "port scanners", "file lockers"),
]
REGIONS = ["north america", "south asia", "east africa", "west europe"]
DAYS = ["monday morning", "friday night", "sunday noon"]
FREE = ["new", "old"]  # nothing predicts it
FIXED = "against hit by in on about and says saw it"
WORDS = " ".join([*TOOLS, *REGIONS, *DAYS, *FREE, FIXED]).split()

CUES = {"pages": [TOOLS, REGIONS, DAYS], "dialogues": [TOOLS]}
# The cues that each family cannot see.
UNSEEN: dict[str, dict[str, list[list[str]]]] = {
    "pages": {"ours": [], "ours-dep": [TOOLS, REGIONS], "skip-thought": [TOOLS, REGIONS]},
    "dialogues": {"cse2": [], "cse1": [TOOLS]},
}


def blind_loss(corpus: str) -> float:
    """The least loss of a model that uses no context."""
    return sum(math.log(len(cue)) for cue in [FREE, *CUES[corpus]])


def least_loss(corpus: str, family: str) -> float:
    """Nats for a claim's vocabulary words."""
    return sum(math.log(len(cue)) for cue in [FREE, *UNSEEN[corpus][family]])


def _name(rng: Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=9)).capitalize()


def _told(*cues: str) -> str:
    return " ".join(cue.split()[-1] for cue in cues).capitalize()


def page(rng: Random) -> str:
    """The title gives two names and the region, and `heading2` the tool.

    The sentence before a claim gives a third name and the day. `heading3` looks like `heading2`,
    and says nothing.
    """
    actor, victim, region = _name(rng), _name(rng), rng.choice(REGIONS)
    # With both voices, a name's place in the title does not tell its part in the claim.
    names = rng.choice([f"{actor} against {victim}", f"{victim} hit by {actor}"])
    body = []
    for tool in rng.choices(TOOLS, k=4):
        body.append(f"<h2>{_name(rng)} and {tool}</h2>")
        for _ in range(2):
            witness, day = _name(rng), rng.choice(DAYS)
            claim = (
                f"{_told(tool, region, day)} {actor} hit {rng.choice(FREE)} {victim} says {witness}"
            )
            body.append(f"<h3>{_name(rng)} and {rng.choice(TOOLS)}</h3>")
            body.append(f"<p>{witness} saw it on {day}</p><p>{claim}</p>")
    head = f"<head><title>{names} in {region}</title></head>"
    return f"<!DOCTYPE html><html>{head}<body>{''.join(body)}</body></html>"


def dialogue(rng: Random) -> str:
    """The first turn gives the tool. The second and the current one say nothing about it."""
    tool = rng.choice(TOOLS)
    claim = f"{_told(tool)} hit {rng.choice(FREE)} {_name(rng)}"
    turns = [f"About {tool}", f"By {_name(rng)}", f"And {_name(rng)}", claim]
    return "".join(f"{turn} __eou__ " for turn in turns).strip()


def planted(corpus: str, files: int, seed: int, home: Path) -> PreparedCorpus:
    """A file has 8 claims. A name is too rare for the vocabulary."""
    rng, folder = Random(seed), home / "documents"
    folder.mkdir(parents=True)
    for number in range(files):
        if corpus == "pages":
            (folder / f"{number}.html").write_text(page(rng))
        else:
            (folder / f"{number}.txt").write_text("\n".join(dialogue(rng) for _ in range(8)))

    store = RawStore(home / "raw")
    with open_catalog(home / "catalog.db") as session:
        ingest_source(Source(corpus, folder, formats=FORMATS), store, session)
        entries = sorted(current_entries(session, [corpus]), key=lambda entry: entry.identity)
    build_corpus(entries, store, ParseCache(home / "parsed", "1"), [-1], 1, home / "corpus")
    # Only a claim is long enough to be a target.
    settings = PrepareSettings(
        min_words=8 if corpus == "pages" else 4,
        vocabulary_size=len(WORDS),
        word_size=32,
        cbow_epochs=100,
    )
    scan = scan_corpus(home / "corpus", BenchmarkText(()))
    selection = select_documents(scan.traits, settings.near_copy_similarity, 0.1, 0.2)
    prepare(scan, selection, settings, seed, home / "prepared")
    return PreparedCorpus.open(home / "prepared")
