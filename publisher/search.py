"""Full-text search of a snapshot's answers."""

import re

from publisher.database import Index


def index_answers(index: Index) -> None:
    """Build the search index. Call it again after an answer is changed or nulled."""
    connection = index.connection
    if index.column("SELECT 1 FROM sqlite_master WHERE name = 'runs_fts'"):
        # VACUUM wipes the old words from the file. It may renumber rowids, so it comes first.
        connection.executescript("DROP TABLE runs_fts; VACUUM")
    # Datasette finds the index by this exact spelling of content="runs".
    connection.execute('CREATE VIRTUAL TABLE runs_fts USING FTS5 (answer, content="runs")')
    connection.execute("INSERT INTO runs_fts (runs_fts) VALUES ('rebuild')")


def match_expression(typed: str) -> str:
    """What someone typed, as words and "quoted phrases" that FTS5 cannot take for syntax."""
    terms = re.findall(r'"([^"]*)"|([^\s"]+)', typed.replace("\0", " "))
    return " ".join(f'"{phrase or word}"' for phrase, word in terms) or '""'
