"""One thing that needs a person, and the key that it keeps from week to week."""

import hashlib
import json
import shlex
from dataclasses import dataclass
from typing import Literal

Kind = Literal["gate", "held", "correction", "roster", "model", "unresolved", "unrostered"]


@dataclass(frozen=True)
class Task:
    key: str
    kind: Kind
    what: str
    command: str


def key_of(kind: Kind, *subject: str) -> str:
    """The subject must hold no date or count, or the task would come back as a new one."""
    return hashlib.sha256(json.dumps([kind, *subject]).encode()).hexdigest()[:8]


def command(*arguments: str) -> str:
    """Quoted, since words from an answer may be pasted into a shell."""
    return shlex.join(["answerboard", *arguments])
