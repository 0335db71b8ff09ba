"""What the collector asks of a provider, and what it gets back."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from evidence.packs import Prompt
from evidence.runs import Outcome, Source


@dataclass(frozen=True)
class Question:
    run_id: str
    category: str
    prompt: Prompt
    asked_at: datetime


@dataclass
class Reply:
    outcome: Outcome = "answered"
    error_code: str | None = None
    answer: str = ""
    model: str | None = None
    searched: bool | None = None
    citations: list[Source] = field(default_factory=list)
    retrieved: list[Source] = field(default_factory=list)
    raw: bytes = b""


class Provider(Protocol):
    async def ask(self, question: Question) -> Reply: ...
