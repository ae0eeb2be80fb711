"""The live store, `state/judgments.db`. Each change is one SQLite transaction.

It lies outside DVC, so that no checkout loses a judgment. A workspace that has only DVC's version,
as a restored one does, starts from that.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.evaluation.judgments.records import Correction, Judged, Judgment, Question, folded
from outlinevec.evaluation.judgments.versions import FOLDER, read_version, write_version
from outlinevec.sources import erasure
from outlinevec.sources.manifest import read_manifest
from outlinevec.storage import check_format, compact_database
from outlinevec.workspace import Workspace

FORMAT = 1
MAX_QUESTION_CHARACTERS, MAX_QUOTE_CHARACTERS = 10_000, 100_000
_WAIT_SECONDS = 60
_TABLES = (
    "question (id TEXT PRIMARY KEY, text TEXT, split TEXT, trained INTEGER)",
    "judgment (question TEXT, document TEXT, quote TEXT, relevant INTEGER, words TEXT, "
    "PRIMARY KEY (question, document, words))",
    "correction (document TEXT, tag TEXT, quote TEXT, verdict TEXT, words TEXT, "
    "PRIMARY KEY (document, tag, words))",
)


def store_file(workspace: Workspace) -> Path:
    return workspace.state / "judgments.db"


def read(workspace: Workspace) -> Judged:
    """Without what is said of documents that are gone, withheld or being forgotten."""
    stored = read_whole(workspace)
    return stored.of_documents(served(workspace) if stored.judgments or stored.corrections else ())


def read_whole(workspace: Workspace) -> Judged:
    """With quotes that must not be shown. Use `read` for anything but counting."""
    if store_file(workspace).exists():
        with _transaction(workspace, "DEFERRED") as (database, is_made):
            if is_made:
                return _rows(database)
    return read_version(workspace)


def read_question(workspace: Workspace, question: Question) -> Judged:
    """As `read_whole`, of one question, and quick enough for every search."""
    if store_file(workspace).exists():
        with _transaction(workspace, "DEFERRED") as (database, is_made):
            if is_made:
                return Judged((question,), _judgments(database, "WHERE question = ?", question.id))
    return read_version(workspace).of_questions(lambda one: one.id == question.id)


def served(workspace: Workspace) -> set[str]:
    """The documents that may be judged and quoted."""
    unfinished = erasure.pending(workspace)  # first, since it is removed last
    listed = read_manifest(workspace.manifest) if workspace.manifest.exists() else ()
    return {one.identity for one in listed}.difference(unfinished.identities if unfinished else ())


def add(
    workspace: Workspace,
    questions: Iterable[Question] = (),
    judgments: Iterable[Judgment] = (),
    corrections: Iterable[Correction] = (),
) -> None:
    """All or none. A later word on the same quote replaces the earlier one."""
    given = Judged(tuple(questions), tuple(judgments), tuple(corrections))
    for question in given.questions:
        check_question(question.text)
    for quote in (*(j.quote for j in given.judgments), *(c.quote for c in given.corrections)):
        check_quote(quote)
    named = {*(j.document for j in given.judgments), *(c.document for c in given.corrections)}
    with _writing(workspace) as database:  # in which `forget` cannot pass between check and write
        if named and (absent := named - served(workspace)):
            raise BadQuery(f"the corpus has no document {min(absent)!r:.200}")
        _insert(database, given)
        known = {name for (name,) in database.execute("SELECT id FROM question")}
        if unknown := {one.question for one in given.judgments} - known:
            raise BadQuery(f"there is no question with the id {min(unknown)!r:.50}")


def check_question(text: str) -> None:
    if len(text) > MAX_QUESTION_CHARACTERS or not folded(text):
        raise BadQuery(f"a question needs a word, and at most {MAX_QUESTION_CHARACTERS} characters")


def check_quote(text: str) -> None:
    if len(text) > MAX_QUOTE_CHARACTERS or (text and not folded(text)):
        raise BadQuery(
            f"a quote needs a word, and at most {MAX_QUOTE_CHARACTERS} characters; leave it empty "
            "for the whole document"
        )


def remove_questions(workspace: Workspace, ids: Collection[str]) -> None:
    with _writing(workspace) as database:
        for name in ids:
            database.execute("DELETE FROM judgment WHERE question = ?", [name])
            # The row of one that was trained on stays without its words, in case it comes back.
            database.execute("DELETE FROM question WHERE id = ? AND NOT trained", [name])
            database.execute("UPDATE question SET text = '' WHERE id = ?", [name])


def publish(workspace: Workspace) -> None:
    """Write the version that a run trains on and is judged by.

    It names only documents of the manifest, so a snapshot quotes none that its corpus lacks.
    """
    with _writing(workspace) as database:
        documents = served(workspace)
        database.executemany(
            "UPDATE question SET trained = 1 WHERE split = 'train' AND id = ?",
            {(one.question,) for one in _rows(database).of_documents(documents).judgments},
        )
        taken = _rows(database).of_documents(documents)
    write_version(workspace, taken)


def erase(workspace: Workspace, identities: Collection[str]) -> None:
    """Leave no word of these documents in the store's file, or in the version beside it."""
    with _writing(workspace) as database:
        for table in ("judgment", "correction"):
            database.executemany(f"DELETE FROM {table} WHERE document = ?", zip(identities))
    compact_database(store_file(workspace))
    version = read_version(workspace)
    named = {*(j.document for j in version.judgments), *(c.document for c in version.corrections)}
    write_version(workspace, version.of_documents(named.difference(identities)))


def _rows(database: sqlite3.Connection) -> Judged:
    questions = database.execute("SELECT * FROM question WHERE text != '' ORDER BY rowid")
    corrections = database.execute("SELECT * FROM correction ORDER BY rowid")
    return Judged(
        tuple(Question(name, text, split, bool(used)) for name, text, split, used in questions),
        _judgments(database),
        tuple(Correction(*row[:-1]) for row in corrections),
    )


def _judgments(database: sqlite3.Connection, where: str = "", *given: str) -> tuple[Judgment, ...]:
    rows = database.execute(f"SELECT * FROM judgment {where} ORDER BY rowid", given)
    return tuple(Judgment(q, name, quote, bool(yes)) for q, name, quote, yes, _ in rows)


def _insert(database: sqlite3.Connection, given: Judged) -> None:
    database.executemany(
        "INSERT INTO question VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET text = excluded.text WHERE text = ''",
        map(astuple, given.questions),
    )
    database.executemany(
        "INSERT OR REPLACE INTO judgment VALUES (?, ?, ?, ?, ?)",
        ((*astuple(one), "".join(folded(one.quote))) for one in given.judgments),
    )
    for one in given.corrections:
        about = "DELETE FROM correction WHERE document = ? AND tag = ? AND "
        if one.verdict != "reject":  # so the report has the tag after all
            database.execute(about + "verdict = 'reject' AND words = ''", [one.document, one.tag])
        elif not one.quote:  # so none of its sentences has
            database.execute(about + "verdict != 'reject'", [one.document, one.tag])
        row = (*astuple(one), "".join(folded(one.quote)))
        database.execute("INSERT OR REPLACE INTO correction VALUES (?, ?, ?, ?, ?)", row)


@contextmanager
def _writing(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    workspace.state.mkdir(mode=0o700, exist_ok=True)
    with _transaction(workspace, "IMMEDIATE") as (database, is_made):
        if not is_made:
            for table in _TABLES:
                database.execute(f"CREATE TABLE {table}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
            _insert(database, read_version(workspace))
        yield database


@contextmanager
def _transaction(workspace: Workspace, kind: str) -> Iterator[tuple[sqlite3.Connection, bool]]:
    """With whether the store has its tables yet."""
    path = store_file(workspace)
    try:
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database:
            database.execute(f"BEGIN {kind}")
            if found := database.execute("PRAGMA user_version").fetchone()[0]:
                check_format(path, found, FORMAT)
            yield database, bool(found)
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise OutlinevecError(
            f"{path} cannot be used ({error}); check the disk and your right to write there"
        ) from error
    except sqlite3.DatabaseError as error:
        raise OutlinevecError(
            f"{path} is damaged ({error}); restore it, or move it away to go on from the "
            f"judgments of the last run, in {FOLDER}"
        ) from error
