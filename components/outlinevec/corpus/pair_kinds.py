"""The kinds of training pair. Reading this imports no library."""

from typing import Literal, get_args

Kind = Literal[
    "passage",  # a sentence finds the rest of its passage
    "title",  # a sentence finds its own page
    "link",  # a sentence finds the page that it links to
    "table",  # a sentence finds the page that its row's key links to
    "window",  # a sentence finds the one before it
    "label",  # a user's query finds its answer
    "subject",  # a title finds each of its passages
    "heading",  # these five find the sentences that they govern
    "list",
    "key",
    "anchor",
    "footnote",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

CURATED = ("link", "table", "label")
"""The pairs that someone chose, unlike those that every text has."""
STRUCTURE = ("heading", "list", "key", "anchor", "footnote")
