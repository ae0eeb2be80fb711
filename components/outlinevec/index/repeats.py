"""Whether a document only repeats earlier ones. It needs no model."""

from collections import Counter
from collections.abc import Collection

from outlinevec.identifiers import split_identifiers, whole
from outlinevec.index.documents import own_rows
from outlinevec.index.exact import held
from outlinevec.index.matching import Matcher
from outlinevec.index.queries import Index
from outlinevec.index.scope import Scope

_LEAST_WORDS = 5
_SAME_WORDS = 0.8  # of a sentence's, in which rare ones count more
_MOST_NEW = 0.1  # of a document's sentences
_LISTED, _READ = 50, 3  # passages, of which the best earlier ones are read


def repeated(index: Index, identity: str, later: Collection[str]) -> list[str]:
    """The documents that it repeats, most used first; none if it says anything new.

    A sentence is a repeat if an earlier passage has most of its words, and all of its identifiers.
    One new identifier makes the whole document new. Every document is earlier but the `later` ones.
    """
    rows, words = index.rows, index.ranker.words
    earlier = rows.within(Scope()) & ~rows.within(Scope(documents={identity, *later}))
    passages = map(rows.passage, own_rows(index, identity))
    texts = dict.fromkeys(text for one in passages for text in one.sentences[one.body.start :])
    named = {text: split_identifiers(text)[0] for text in texts}
    claims = [text for text in texts if named[text] or len(text.split()) >= _LEAST_WORDS]
    used, new = Counter[int](), 0
    for text in claims:
        identifiers, matcher = {name: whole(name) for name in named[text]}, Matcher(text, words)
        best = [row for row in words.best(text, _LISTED, Scope()) if earlier[rows.document(row)]]
        best = [row for row in best if len(held(identifiers, rows.text(row))) == len(identifiers)]
        if identifiers and not best:
            return []
        same = [
            row
            for row in best[:_READ]
            if matcher.match(row, rows.passage(row)).words >= _SAME_WORDS
        ]
        used.update(map(rows.document, same[:1]))
        if (new := new + (not same)) > _MOST_NEW * len(claims):
            return []
    return [rows.cited(number)["document"] for number, _ in used.most_common()]
