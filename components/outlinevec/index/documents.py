"""The index's documents: which there are, and each one whole."""

from dataclasses import dataclass
from itertools import chain

from outlinevec.errors import BadQuery
from outlinevec.index.queries import Index
from outlinevec.index.scope import Scope
from outlinevec.structure.files import Governor


@dataclass(frozen=True)
class Cited:
    """What a reader needs to cite a document, and to know who may see it."""

    document: str
    title: str
    date: str | None
    source: str
    url: str | None
    marking: str | None


@dataclass(frozen=True)
class DocumentTag:
    id: str
    name: str
    score: float


@dataclass(frozen=True)
class Listed(Cited):
    tags: list[DocumentTag]  # best first


@dataclass(frozen=True)
class ReadSentence:
    index: int
    role: str
    text: str
    governors: list[Governor]  # without the neighbouring sentences


@dataclass(frozen=True)
class Heading:
    index: int
    depth: int  # how many headings are above it
    text: str


@dataclass(frozen=True)
class Whole(Listed):
    outline: list[Heading]
    sentences: list[ReadSentence]


def list_documents(
    index: Index, scope: Scope, tag: str | None = None, limit: int | None = None
) -> list[Listed]:
    """Newest first, and the undated last. With a `tag`, those that describe it, surest first."""
    scope.check()
    found = sorted(index.rows.listed(scope), key=lambda one: one["date"] or "", reverse=True)
    if tag is not None:
        if index.tags is None:
            raise BadQuery(
                "the corpus has no tags; name a catalog under `tagging` in params.yaml, and use "
                "`outlinevec run`"
            )
        scores = index.tags.documents(tag)
        found = [one for one in found if one["document"] in scores]
        found.sort(key=lambda one: -scores[one["document"]])
    return [Listed(**one, tags=_tags(index, one["document"])) for one in found[:limit]]


def _tags(index: Index, identity: str) -> list[DocumentTag]:
    scores = index.tags.scores(identity) if index.tags else []
    return [DocumentTag(entry.id, entry.name, score) for entry, score in scores]


def own_rows(index: Index, identity: str) -> range:
    """A document that is withdrawn is refused in the same words as one that never was."""
    if not (rows := index.rows.of_document(identity)):
        raise BadQuery(f"the index has no document {identity!r:.200}")
    return rows


def read_whole(index: Index, identity: str) -> Whole:
    rows = index.rows
    passages = list(map(rows.passage, own := own_rows(index, identity)))
    texts = list(chain.from_iterable(one.sentences for one in passages))
    roles = chain.from_iterable(one.roles for one in passages)
    paths = list(chain.from_iterable(one.headings for one in passages))
    sentences = [ReadSentence(n, role, texts[n], []) for n, role in enumerate(roles)]
    for target, kind, said, linked in rows.governors(number := rows.document(own.start)):
        if isinstance(said, int):
            sentences[target].governors.append(Governor(kind, texts[said], said))
        elif linked is None:
            sentences[target].governors.append(Governor(kind, said))
        elif other := rows.of_document(linked):
            title = rows.cited(rows.document(other.start))["title"]
            sentences[target].governors.append(Governor(kind, title))
    styled = {g.index for s in sentences for g in s.governors if g.kind == "style"}
    outline = [
        Heading(s.index, len(paths[s.index]), s.text)
        for s in sentences
        if s.role in ("title", "heading") or s.index in styled
    ]
    tags = _tags(index, identity)
    return Whole(**rows.cited(number), tags=tags, outline=outline, sentences=sentences)
