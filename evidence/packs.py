"""A prompt pack: the questions that one category asks."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from evidence.markers import MARKER
from evidence.problems import Problem, Problems
from evidence.slugs import Label
from evidence.versions import Version, read_entries

Intent = Annotated[
    Literal["discovery", "use-case", "constraint", "comparison", "switching", "control"],
    BeforeValidator(lambda cell: re.sub(r"[\s_]+", "-", cell.lower())),
]


class Prompt(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: Label = Field(description="A short name that is part of the prompt's address.")
    text: str = Field(description="The question, sent exactly as written.")
    intent: Intent | None = Field(None, description="What the buyer wants. Controls never rank.")

    @field_validator("text")
    @classmethod
    def _is_finished(cls, text: str) -> str:
        # The markers gate would catch it too, but by then the pack is frozen.
        if marker := MARKER.search(text):
            raise ValueError(f'"{marker[0]}" is a placeholder. Finish the prompt.')
        return text


class Pack(Version):
    folder = "prompt_packs"
    setting = "prompts"

    prompts: tuple[Prompt, ...]

    @classmethod
    def read(cls, path: Path) -> Self:
        problems: list[Problem] = []
        entries = read_entries(path, Prompt, problems)
        lines: dict[str, int] = {}
        for line, _, prompt in entries:
            # Ids become folders, and some file systems ignore case.
            if (first := lines.setdefault(prompt.id.casefold(), line)) != line:
                message = f'the id "{prompt.id}" is already on line {first}. Give each its own.'
                problems.append(Problem(str(path), f"line {line}", message))
        if problems:
            raise Problems(problems)
        return cls(
            category=path.parent.name,
            version=path.stem,
            rows=tuple(cells for _, cells, _ in entries),
            prompts=tuple(prompt for _, _, prompt in entries),
        )
