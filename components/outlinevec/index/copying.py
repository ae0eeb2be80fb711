"""An edition's contents, read back from its own tables, for a rewrite that needs no corpus."""

from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np

from outlinevec.corpus.records import Record, numbers, objects
from outlinevec.corpus.shard_cache import Cached, ShardCache
from outlinevec.corpus.shards import in_shards
from outlinevec.index import editions
from outlinevec.index.contents import Listing, Shown, Texts, digests, in_runs, passage_texts
from outlinevec.index.passages import cut
from outlinevec.index.settings import Stored
from outlinevec.structure.files import AnnotatedSentence


def contents_of_edition(
    folder: Path, stored: Stored, cache: ShardCache, without: Collection[str]
) -> list[Cached]:
    """Sentences come without their subjects, so their vectors can be kept but not made anew."""
    documents, sentences = (editions.map_table(folder, name) for name in ("documents", "sentences"))
    names, sizes = documents["document"].to_pylist(), documents["rows"].to_pylist()
    starts = list(accumulate(sizes, initial=0))

    def make(places: list[int]) -> Iterator[Record]:
        listed = documents.take(places).to_pydict()
        listing = Listing(*(np.array(listed[one.name], object) for one in fields(Listing)))
        listing = replace(listing, day=numbers(listing.day), rows=numbers(listing.rows))
        rows = [row for n in places for row in sentences.slice(starts[n], sizes[n]).to_pylist()]
        return (_sentences if stored == "sentence" else _passages)(listing, rows)

    staying = (place for place, name in enumerate(names) if name not in without)
    shards = in_shards(staying, lambda place: (names[place], sizes[place]))
    return [cache.get((stored, folder.name, places), partial(make, places)) for places in shards]


def _sentences(listing: Listing, rows: list[dict[str, Any]]) -> Iterator[Record]:
    yield listing
    yield Texts(objects(row["text"] for row in rows), np.ones(len(rows), np.int32))
    above = [row["headings"] for row in rows]
    yield Shown(
        objects(row["role"] for row in rows), numbers(map(len, above)), objects(chain(*above))
    )


def _passages(listing: Listing, rows: list[dict[str, Any]]) -> Iterator[Record]:
    sentences = (AnnotatedSentence("", 0, row["role"], row["text"], ()) for row in rows)
    spans = [list(cut(run)) for run in in_runs(sentences, listing.rows)]
    texts = [[span.text for span in own] for own in spans]
    yield replace(listing, digest=digests(texts), rows=numbers(map(len, texts)))
    yield passage_texts(chain(*spans))
